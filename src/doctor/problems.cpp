// What does not fit on a machine.
#include <cuda.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "doctor/survey.h"
#include "support/cuda_version.h"

namespace warpsan::doctor {
namespace {

using Problems = std::vector<Problem>;

std::optional<Problem> problem_of_driver(const Survey& survey) {
  const DriverAnswer& answer = survey.answer;
  switch (answer.error) {
    case CUDA_SUCCESS:
      return std::nullopt;
    case DriverAnswer::kNoLibrary:
      if (!survey.module.empty()) {
        return Problem{
            fmt::format("the kernel module of driver {} is loaded, but libcuda.so.1 cannot be", survey.module),
            "install the driver's compute libraries; start a container with `--gpus all`"};
      }
      if (survey.cards.empty()) return std::nullopt;
      return Problem{"there is an NVIDIA GPU, but no NVIDIA driver", "install the driver, and restart"};
    case DriverAnswer::kCrashed:
      return Problem{
          answer.has_hung ? "the driver does not answer" : "the driver crashes when it is asked for its GPUs",
          "look for NVRM in the kernel's log, and restart or install the driver again"};
    case CUDA_ERROR_STUB_LIBRARY:
      return Problem{"libcuda.so.1 is the toolkit's stub, which is only for linking",
                     "take the `stubs` folder out of LD_LIBRARY_PATH"};
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
      return Problem{
          fmt::format("libcuda.so.1 is not of the same version as the kernel module {}", survey.module),
          "restart if the driver has just been updated; else look for another libcuda.so.1 on LD_LIBRARY_PATH"};
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return Problem{"libcuda.so.1 is from a forward-compatibility package, which this GPU cannot use",
                     "take the `compat` folder out of the library path, or update the driver"};
    case CUDA_ERROR_SYSTEM_NOT_READY:
      return Problem{"the driver is waiting for a service that it needs",
                     "on a machine with NVSwitch, start nvidia-fabricmanager"};
    case CUDA_ERROR_NO_DEVICE:
      return Problem{"the driver finds no GPU",
                     survey.module.empty()
                         ? "the kernel module is not loaded: restart, and check that Secure Boot accepts it"
                         : "check that this user, job or container may open /dev/nvidia*"};
    default:
      return Problem{fmt::format("the driver cannot start: it gives error {}", answer.error),
                     fmt::format("`warpsan explain {}` describes it; after a suspend, load the module nvidia_uvm again",
                                 answer.error)};
  }
}

void check_cards(const Survey& survey, Problems& problems) {
  for (const Card& card : survey.cards) {
    if (card.kernel_driver.empty() || card.kernel_driver == "nvidia") continue;
    problems.push_back(
        {fmt::format("the GPU at {} is held by `{}`, so CUDA cannot use it", card.address, card.kernel_driver),
         "if that is not meant, keep that module from loading, and restart"});
  }
}

void check_gpus(const device::Machine& machine, Problems& problems) {
  for (const device::Profile& gpu : machine.gpus) {
    const device::Architecture& architecture = device::architecture_of(gpu.capability);
    if (!machine.driver.drives(architecture)) {
      problems.push_back(
          {fmt::format("driver {} does not support the {}", machine.driver.name, gpu.name),
           machine.driver.has_dropped(architecture)
               ? fmt::format("the last that does is {}", architecture.last_driver)
               : fmt::format("install driver {} or later", device::driver_for(architecture.first_cuda))});
    }
    if (gpu.attribute("ComputeMode") == CU_COMPUTEMODE_PROHIBITED)
      problems.push_back(
          {fmt::format("the {} is set to refuse all CUDA programs", gpu.name), "run `nvidia-smi -c DEFAULT` as root"});
  }
}

void check_numbering(const Survey& survey, Problems& problems) {
  const device::Numbering& numbering = survey.numbering;
  if (numbering.on_bus.empty()) return;
  if (!numbering.is_in_pci_order) {
    problems.push_back(
        {"CUDA numbers the GPUs fastest first, and nvidia-smi by PCI address, so the same number means different "
         "GPUs to them. The indices in CUDA_VISIBLE_DEVICES are CUDA's",
         "set `CUDA_DEVICE_ORDER=PCI_BUS_ID`, or name GPUs by their UUIDs"});
  }
  if (numbering.bad_order)
    problems.push_back({fmt::format("CUDA_DEVICE_ORDER is `{}`, so the driver does not start", *numbering.bad_order),
                        "set it to FASTEST_FIRST or PCI_BUS_ID"});
  if (numbering.has_repeat)
    problems.push_back({"CUDA_VISIBLE_DEVICES names a GPU twice, so the driver does not start", "name each once"});
  if (numbering.is_refused()) return;
  if (numbering.bad_entry) {
    problems.push_back({fmt::format("CUDA_VISIBLE_DEVICES ends at `{}`, which names no GPU or more than one{}",
                                    *numbering.bad_entry, numbering.visible.empty() ? ", so programs see none" : ""),
                        fmt::format("list indices below {}, or UUIDs", numbering.on_bus.size())});
  } else if (numbering.visible.empty()) {
    problems.push_back({"CUDA_VISIBLE_DEVICES is empty, so programs see no GPU", "unset it"});
  }
}

void check_against_gpus(int cuda, const device::Machine& machine, Problems& problems) {
  const std::string version = cuda_version_name(cuda);
  const device::Driver& driver = machine.driver;
  if (!driver.runs_runtime(cuda)) {
    problems.push_back(
        {fmt::format("driver {} is too old for CUDA {}, so every call of a program that this nvcc builds fails with "
                     "cudaErrorInsufficientDriver",
                     driver.name, version),
         fmt::format("install driver {} or later, or use CUDA {}", device::driver_for(cuda / 1000 * 1000),
                     cuda_version_name(driver.cuda))});
  } else if (!driver.supports(cuda)) {
    problems.push_back(
        {fmt::format("driver {} cannot compile the PTX of CUDA {}, so a program with no machine code for the GPU "
                     "fails with cudaErrorUnsupportedPtxVersion",
                     driver.name, version),
         fmt::format("build with `-arch=native`, or install driver {} or later", device::driver_for(cuda))});
  }
  std::set<unsigned> seen;
  for (const device::Profile& gpu : machine.gpus) {
    const device::Architecture& architecture = device::architecture_of(gpu.capability);
    if (architecture.can_be_built_with(cuda) || !seen.insert(gpu.capability).second) continue;
    problems.push_back({fmt::format("CUDA {} cannot build machine code for the {}", version, gpu.name),
                        cuda < architecture.first_cuda
                            ? fmt::format("use CUDA {} or later, or keep PTX in the program",
                                          cuda_version_name(architecture.first_cuda))
                            : fmt::format("use CUDA {} or earlier", cuda_version_name(architecture.last_cuda))});
  }
}

void check_toolkits(const Survey& survey, Problems& problems) {
  if (survey.toolkits.empty()) return;
  const Toolkit& first = survey.toolkits.front();
  if (first.cuda != 0) check_against_gpus(first.cuda, survey.machine, problems);
  if (!first.is_on_path) return;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    const auto variable = survey.variables.find(name);
    std::error_code missing;
    if (variable == survey.variables.end() || variable->second.empty() ||
        std::filesystem::equivalent(variable->second, first.folder, missing))
      continue;
    problems.push_back({fmt::format("{} is {}, but the nvcc on PATH is in {}, so a build may mix two toolkits", name,
                                    variable->second, first.folder.string()),
                        "make them name the same one"});
  }
}

}  // namespace

std::vector<Problem> problems_of(const Survey& survey) {
  Problems problems;
  if (std::optional<Problem> problem = problem_of_driver(survey)) problems.push_back(std::move(*problem));
  check_cards(survey, problems);
  check_gpus(survey.machine, problems);
  check_numbering(survey, problems);
  check_toolkits(survey, problems);
  return problems;
}

}  // namespace warpsan::doctor
