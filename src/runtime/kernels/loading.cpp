#include "runtime/kernels/loading.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "device/compatibility.h"
#include "engine/system_call.h"
#include "runtime/host/startup.h"
#include "runtime/kernels/grid_barrier.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pointers.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using fatbin::Image;
using findings::BadLifecycle;
using findings::UnsupportedUse;

/// Where a binary holds no machine code to count them in. It limits no block's size.
constexpr uint32_t kAssumedRegisters = 32;

[[noreturn]] void fail_for_no_ptx(Call& call, const Binary& binary, const char* needed) {
  call.fail(cudaErrorNotSupported,
            UnsupportedUse{
                .what = UnsupportedUse::What::no_ptx, .detail = needed, .targets = device::target_names(binary.code)});
}

[[noreturn]] void fail_for_malformed(Call& call, const ptx::ParseError& error) {
  call.fail_unsupported(UnsupportedUse::What::malformed_ptx, fmt::format("line {}: {}", error.line, error.what()));
}

void add_module(Call& call, const Device& device, std::span<const Image> images, LoadedBinary& loaded) {
  const Image* image = device::image_warpsan_runs(device.profile.capability, images);
  std::optional<std::string> text = image != nullptr ? fatbin::extract_ptx(*image) : std::nullopt;
  if (!text) return;
  auto module = std::make_shared<const ptx::Module>(std::move(*text));
  // This is libcudadevrt, whose functions lead into the driver. The folder in_kernel stands in for them.
  const ptx::Function* launch = module->find_function("__cudaCDP2LaunchDeviceV2");
  if (launch != nullptr && launch->is_defined) return;
  loaded.modules.push_back(std::move(module));

  const Image* real = device::image_a_gpu_runs(device.profile.capability, images);
  const bool is_the_users = loaded.modules.size() == 1;
  if (is_the_users && image->kind == Image::Kind::cubin) {
    call.runtime().channel.note(
        fmt::format("the only PTX in the binary is a copy inside its machine code, which has no source lines; to see "
                    "them, add `-gencode arch=compute_{0},code=compute_{0}`",
                    image->target));
  }
  if (is_the_users && real != nullptr && real->target != image->target) {
    call.runtime().channel.note(fmt::format(
        "a GPU would run the {0} machine code, but the binary has no PTX for that target, so warpsan ran {1}; "
        "code that depends on `__CUDA_ARCH__` may differ: add `-gencode arch=compute_{2},code=compute_{2}`",
        real->target_name(), image->target_name(), real->target));
  }
}

LoadedBinary read_code(Call& call, const Device& device, const fatbin::Fatbin& code) {
  LoadedBinary loaded{.machine_target = device.profile.capability};
  try {
    if (code.objects.empty()) add_module(call, device, code.images, loaded);
    for (const std::vector<Image>& images : code.objects) add_module(call, device, images, loaded);
    add_grid_barrier(loaded.modules);
    const Image* real = device::image_a_gpu_runs(device.profile.capability, code.images);
    if (real != nullptr && real->kind == Image::Kind::cubin) {
      loaded.machine_target = real->target;
      loaded.registers = fatbin::register_counts(*real);
    }
  } catch (const fatbin::DamagedFatbin& error) {
    call.fail_unsupported(UnsupportedUse::What::damaged_fatbin, error.what());
  } catch (const ptx::ParseError& error) {
    fail_for_malformed(call, error);
  }
  return loaded;
}

void require_loadable(Call& call, const Device& device, const Binary& binary, const char* needed) {
  if (!binary.damage.empty()) call.fail_unsupported(UnsupportedUse::What::damaged_fatbin, binary.damage);
  if (!device::can_load(device.profile.capability, binary.code)) {
    const device::Architecture& architecture = device::architecture_of(device.profile.capability);
    call.fail(cudaErrorNoKernelImageForDevice,
              findings::NoKernelImage{.symbol = needed,
                                      .device = device.profile.name,
                                      .capability = device.profile.capability,
                                      .targets = device::target_names(binary.code),
                                      .generation = std::string(architecture.generation),
                                      .cuda = call.runtime().version,
                                      .first_cuda = architecture.first_cuda,
                                      .last_cuda = architecture.last_cuda});
  }
  require_compilable(call, device, binary.code);
}

/// All devices share one copy.
void place_managed_variables(const Runtime& runtime, const Binary& binary, engine::Program& program) {
  for (const auto& [name, host_pointer] : binary.managed_pointers) {
    if (auto known = find_live(runtime, address_of(*host_pointer))) program.share_variable(name, std::move(known));
  }
  for (const auto& [name, host_pointer] : binary.managed_pointers) {
    const auto variable = program.find_variable(name);
    if (!variable) continue;
    *host_pointer = as_pointer(variable->address);
    runtime.schedule->races.exclusion.add(*variable, cudaMemAttachGlobal);
  }
}

[[noreturn]] void fail_before_registration(Call& call, cudaError_t error) {
  call.fail(error, BadLifecycle{.problem = BadLifecycle::Problem::before_registration});
}

const Symbol& find_kernel_symbol(Call& call, const void* host_stub) {
  const auto& kernels = call.runtime().registry.kernels;
  if (const auto found = kernels.find(host_stub); found != kernels.end()) return found->second;
  library_of(call, host_stub);
  if (may_yet_be_registered(host_stub)) fail_before_registration(call, cudaErrorInvalidResourceHandle);
  const cudaError_t error = host_stub == nullptr ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle;
  if (const auto unsupported = call.runtime().history.unsupported) call.fail_because(unsupported, error);
  call.fail(error, findings::FailedCall{.problem = findings::FailedCall::Problem::not_a_kernel});
}

}  // namespace

LoadedBinary& load_binary(Call& call, Device& device, const Binary& binary, const char* needed) {
  if (const auto found = device.binaries.find(&binary); found != device.binaries.end()) return found->second;
  require_loadable(call, device, binary, needed);
  LoadedBinary loaded = read_code(call, device, binary.code);
  if (loaded.modules.empty()) fail_for_no_ptx(call, binary, needed);
  loaded.program = std::make_unique<engine::Program>(loaded.modules, call.runtime().memory, device.ordinal());
  place_managed_variables(call.runtime(), binary, *loaded.program);
  return device.binaries[&binary] = std::move(loaded);
}

const std::shared_ptr<Function>& find_function(Call& call, Device& device, const void* host_stub) {
  if (const auto found = device.functions.find(host_stub); found != device.functions.end()) return found->second;
  const Symbol& symbol = find_kernel_symbol(call, host_stub);
  LoadedBinary& loaded = load_binary(call, device, *symbol.binary, symbol.name);
  Function function{.binary = symbol.binary};
  try {
    function.kernel = loaded.program->find_kernel(symbol.name);
  } catch (const ptx::ParseError& error) {
    fail_for_malformed(call, error);
  }
  if (function.kernel == nullptr) fail_for_no_ptx(call, *symbol.binary, symbol.name);

  function.runtime_calls = engine::runtime_calls(*function.kernel);
  if (device.profile.capability >= 90 && std::ranges::count(function.runtime_calls, "DeviceSynchronize") != 0) {
    constexpr auto kUnsupportedDevSideSync = static_cast<cudaError_t>(225);  // Added in CUDA 12.1.
    call.fail(
        kUnsupportedDevSideSync,
        findings::FailedCall{.problem = findings::FailedCall::Problem::wait_not_available, .argument = symbol.name});
  }
  const auto registers = loaded.registers.find(symbol.name);
  function.registers_per_thread = registers != loaded.registers.end() ? registers->second : kAssumedRegisters;
  const uint64_t limit = device.profile.limits.shared_per_block;
  function.max_dynamic_shared_bytes = limit - std::min(limit, info(*function.kernel).static_shared_bytes);
  return device.functions[host_stub] = std::make_shared<Function>(function);
}

std::shared_ptr<memory::Allocation> find_variable(Call& call, Device& device, const void* host_symbol) {
  Runtime& runtime = call.runtime();
  const auto found = runtime.registry.variables.find(address_of(host_symbol));
  if (found != runtime.registry.variables.end()) {
    const Symbol& symbol = found->second;
    auto variable = load_binary(call, device, *symbol.binary, symbol.name).program->find_variable(symbol.name);
    if (!variable) fail_for_no_ptx(call, *symbol.binary, symbol.name);
    return variable;
  }
  // Host code knows a __managed__ variable by its real address.
  auto managed = find_live(runtime, address_of(host_symbol));
  if (managed && managed->object.kind == findings::ObjectKind::managed && !managed->object.name.empty() &&
      managed->address == address_of(host_symbol)) {
    return managed;
  }
  if (may_yet_be_registered(host_symbol)) fail_before_registration(call, cudaErrorInvalidSymbol);
  call.fail(cudaErrorInvalidSymbol, findings::BadCopy{.problem = findings::BadCopy::Problem::not_a_symbol,
                                                      .pointer = describe_pointer(call, address_of(host_symbol))});
}

void retire_binary(Device& device, const Binary* binary) {
  struct Retired {
    LoadedBinary code;
    std::vector<std::weak_ptr<Function>> users;
  };
  static auto& kept = *new std::list<Retired>;
  Retired& retired = kept.emplace_back(Retired{std::move(device.binaries.extract(binary).mapped())});
  std::erase_if(device.functions, [&](const auto& entry) {
    if (entry.second->binary != binary) return false;
    entry.second->binary = nullptr;
    retired.users.push_back(entry.second);
    return true;
  });
  kept.remove_if(
      [](const Retired& each) { return std::ranges::all_of(each.users, &std::weak_ptr<Function>::expired); });
}

void unload_binary(Runtime& runtime, const Binary& binary, const findings::Origin& origin) {
  for (const auto& device : runtime.devices) {
    const auto loaded = device->binaries.find(&binary);
    if (loaded == device->binaries.end()) continue;
    for (const auto& module : loaded->second.modules) {
      for (const ptx::Variable& declared : module->variables()) {
        const auto variable = loaded->second.program->find_variable(declared.name);
        if (variable) release(runtime, *variable, origin);
      }
    }
    retire_binary(*device, &binary);
  }
  const auto is_its_symbol = [&](const auto& entry) { return entry.second.binary == &binary; };
  std::erase_if(runtime.registry.kernels, is_its_symbol);
  std::erase_if(runtime.registry.variables, is_its_symbol);
  runtime.registry.binaries.remove_if([&](const Binary& other) { return &other == &binary; });
}

}  // namespace warpsan::runtime
