#include "runtime/machine.h"

#include <algorithm>
#include <cstdlib>

#include "device/compatibility.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using findings::FailedCall;
using findings::UnfitMachine;
using Problem = UnfitMachine::Problem;

const char* local_profile(const Runtime& runtime) {
  return runtime.options.devices.empty() ? std::getenv(device::kLocalMachineVariable) : nullptr;
}

device::Machine choose_machine(const Runtime& runtime) {
  if (const char* local = local_profile(runtime)) return device::load_machine(std::vector<std::string>{local});
  if (!runtime.options.devices.empty()) return device::load_machine(runtime.options.devices);
  std::vector<const fatbin::Fatbin*> codes;
  for (const Binary& binary : runtime.registry.binaries) {
    if (binary.is_programs()) codes.push_back(&binary.code);
  }
  return device::machine_of({device::default_profile(codes)});
}

findings::MachineInfo describe(const Runtime& runtime) {
  const auto& [model, numbering, failure] = *runtime.machine;
  findings::MachineInfo info{.driver = model.driver.name,
                             .is_windows = model.is_windows(),
                             .is_local = local_profile(runtime) != nullptr,
                             .is_in_pci_order = numbering.is_in_pci_order,
                             .bad_entry = numbering.bad_entry,
                             .bad_order = numbering.bad_order};
  for (size_t gpu = 0; gpu < model.gpus.size(); ++gpu) {
    const device::Profile& profile = model.gpus[gpu];
    info.gpus.push_back({profile.name, profile.address.text(), numbering.ordinal_of(gpu), numbering.bus_index_of(gpu)});
  }
  return info;
}

UnfitMachine unfit(const Call& call, const device::Profile& gpu, Problem problem, int needed_cuda = 0) {
  const device::Machine& model = call.runtime().machine->model;
  const device::Architecture& architecture = device::architecture_of(gpu.capability);
  return {.problem = problem,
          .device = gpu.name,
          .generation = std::string(architecture.generation),
          .capability = gpu.capability,
          .driver = model.driver.name,
          .driver_cuda = model.driver.cuda,
          .needed_driver = device::driver_for(needed_cuda),
          .needed_cuda = needed_cuda,
          .last_driver = architecture.last_driver,
          .is_windows = model.is_windows()};
}

UnfitMachine driver_before_runtime(const Call& call) {
  const device::Profile& gpu = call.runtime().machine->model.gpus.front();
  const int version = call.runtime().version;
  const int needed = std::max(version / 1000 * 1000, device::architecture_of(gpu.capability).first_cuda);
  UnfitMachine evidence = unfit(call, gpu, Problem::driver_before_runtime, needed);
  evidence.needed_cuda = version;
  const auto last = device::parse_driver(std::to_string(evidence.last_driver));
  if (last && last->runs_runtime(version)) evidence.last_driver = 0;
  return evidence;
}

UnfitMachine driver_without_gpu(const Call& call) {
  const device::Machine& model = call.runtime().machine->model;
  const device::Architecture& architecture = device::architecture_of(model.gpus.front().capability);
  const bool is_dropped = model.driver.has_dropped(architecture);
  return unfit(call, model.gpus.front(), is_dropped ? Problem::driver_after_gpu : Problem::driver_before_gpu,
               architecture.first_cuda);
}

}  // namespace

device::Machine machine_for(const Runtime& runtime) {
  if (runtime.machine) return runtime.machine->model;
  device::Machine chosen = choose_machine(runtime);
  chosen.change(runtime.options.driver, runtime.options.system);
  chosen.take_variables_from_environment();
  return chosen;
}

int driver_version(const Runtime& runtime, const device::Machine& machine) {
  if (machine.driver.cuda != 0) return machine.driver.cuda;
  return runtime.version != 0 ? runtime.version.load() : kCuda13;
}

void install_machine(Runtime& runtime) {
  runtime.machine = std::make_shared<Machine>(Machine{machine_for(runtime)});
  auto& [model, numbering, failure] = *runtime.machine;
  numbering = device::number_gpus(model);

  findings::Platform platform{.machine = describe(runtime)};
  for (const size_t gpu : numbering.visible) {
    const device::Profile& profile = model.gpus[gpu];
    platform.devices.push_back(profile.name);
    if (!model.driver.runs_runtime(runtime.version)) continue;
    runtime.devices.push_back(std::make_unique<Device>(static_cast<int>(runtime.devices.size()), profile));
    if (profile.attribute("ConcurrentManagedAccess") == 0) runtime.schedule->races.exclusion.turn_on();
  }
  runtime.channel.describe(platform);
}

void fail_for_lack_of_device(Call& call) {
  if (call.name() == "cudaDriverGetVersion" || call.name() == "cudaRuntimeGetVersion") return;
  auto& [model, numbering, failure] = *call.runtime().machine;
  const bool is_too_old = !model.driver.runs_runtime(call.runtime().version);
  cudaError_t error = numbering.is_refused() ? cudaErrorInvalidDevice : cudaErrorNoDevice;
  if (is_too_old) error = cudaErrorInsufficientDriver;
  if (failure != 0) call.fail_because(failure, error);
  if (is_too_old || numbering.on_bus.empty()) {
    failure = call.report(error, is_too_old ? driver_before_runtime(call) : driver_without_gpu(call));
  } else if (numbering.is_refused()) {
    failure =
        call.report(error, FailedCall{.problem = FailedCall::Problem::no_visible_device,
                                      .argument = numbering.bad_order ? "CUDA_DEVICE_ORDER" : "CUDA_VISIBLE_DEVICES"});
  } else {
    const bool is_probe = call.name() == "cudaGetDeviceCount" || call.name() == "cuInit";
    const auto id =
        call.report(error, FailedCall{.problem = FailedCall::Problem::no_visible_device, .is_probe = is_probe});
    if (!is_probe) failure = id;
  }
  Call::fail_as_reported(error);
}

void require_compilable(Call& call, const Device& device, const fatbin::Fatbin& code) {
  for (const fatbin::Image* image : device::images_a_gpu_runs(device.profile.capability, code)) {
    const int needed = device::cuda_to_compile(*image);
    if (call.runtime().machine->model.driver.supports(needed)) continue;
    UnfitMachine evidence = unfit(call, device.profile, Problem::driver_before_ptx, needed);
    evidence.subject = image->target_name();
    call.fail(cudaErrorUnsupportedPtxVersion, std::move(evidence));
  }
}

void require_feature(Call& call, const Device& device, std::string_view attribute, cudaError_t error) {
  if (device.profile.attribute(attribute) != 0) return;
  UnfitMachine evidence = unfit(call, device.profile, Problem::missing_feature);
  evidence.subject = attribute;
  const findings::FindingId id = call.report(error, std::move(evidence));
  if (attribute == "MemoryPoolsSupported") call.runtime().history.failed_allocation = id;
  Call::fail_as_reported(error);
}

}  // namespace warpsan::runtime
