#include "doctor/reach.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "device/compatibility.h"
#include "device/numbering.h"
#include "support/cuda_version.h"

namespace warpsan::doctor {
namespace {

using fatbin::Image;

/// The targets of a build, as CMake counts them.
class Targets {
 public:
  explicit Targets(const Binary& binary) {
    for (const fatbin::Fatbin& part : binary.parts) {
      for (const Image& image : own_images(part)) add(image);
    }
  }

  void add(const Image& image) {
    const std::string name = image.target_name();
    Kinds& kinds = kinds_[{image.target, name.substr(name.find('_') + 1)}];
    (image.kind == Image::Kind::ptx ? kinds.has_ptx : kinds.has_machine_code) = true;
  }

  /// 0 if there is none.
  unsigned newest_up_to(unsigned capability) const {
    const auto later = kinds_.lower_bound({capability + 1, ""});
    return later == kinds_.begin() ? 0 : std::prev(later)->first.first;
  }

  /// Without those that this version of CUDA does not know.
  std::string for_cmake(int cuda) const {
    std::vector<std::string> names;
    for (const auto& [target, kinds] : kinds_) {
      if (cuda != 0 && !device::architecture_of(target.first).can_be_built_with(cuda)) continue;
      names.push_back(target.second);
      if (kinds.has_ptx != kinds.has_machine_code) names.back() += kinds.has_ptx ? "-virtual" : "-real";
    }
    return fmt::to_string(fmt::join(names, ";"));
  }

 private:
  struct Kinds {
    bool has_machine_code = false, has_ptx = false;
  };

  std::map<std::pair<unsigned, std::string>, Kinds> kinds_;
};

Remedy adding(const Binary& binary, unsigned target, std::initializer_list<Image::Kind> kinds, int toolkit = 0) {
  Targets targets(binary);
  std::vector<std::string> flags;
  for (const Image::Kind kind : kinds) {
    const Image image{.kind = kind, .target = target};
    targets.add(image);
    flags.push_back(fmt::format("-gencode arch=compute_{},code={}", target, image.target_name()));
  }
  return {.toolkit = toolkit, .nvcc = fmt::to_string(fmt::join(flags, " ")), .cmake = targets.for_cmake(toolkit)};
}

/// The toolkit to go back to for this GPU; 0 if the binary's own will do.
int older_toolkit_for(const Binary& binary, unsigned capability) {
  const int last = device::architecture_of(capability).last_cuda;
  return last != 0 && binary.cuda > last ? last : 0;
}

/// It holds PTX, so it serves every later GPU too. PTX of a target that the code is known to compile for is safest.
Remedy remedy_from(const Binary& binary, unsigned capability) {
  const int toolkit = older_toolkit_for(binary, capability);
  const unsigned built = Targets(binary).newest_up_to(capability);
  if (toolkit == 0 && built != 0 && built != capability) return adding(binary, built, {Image::Kind::ptx});
  return adding(binary, capability, {Image::Kind::cubin, Image::Kind::ptx}, toolkit);
}

Verdict verdict_on(const Binary& binary, const device::Profile& gpu, const device::Driver& driver) {
  const Reach reach = reach_of(binary, gpu.capability);
  const device::Architecture& architecture = device::architecture_of(gpu.capability);
  const std::string newer_driver = fmt::format("install driver {} or later", device::driver_for(reach.needed_cuda()));
  const std::string older_toolkit = "build with CUDA " + cuda_version_name(driver.cuda);
  if (!driver.runs_runtime(binary.cuda)) {
    return {gpu.name, "cudaErrorInsufficientDriver",
            fmt::format("driver {} is too old for CUDA {}", driver.name, cuda_version_name(binary.cuda)),
            reach.has_driver() ? fmt::format("{}, or {}", newer_driver, older_toolkit) : older_toolkit};
  }
  if (!driver.drives(architecture)) {
    return {
        gpu.name, "cudaErrorNoDevice", fmt::format("driver {} does not support it", driver.name),
        driver.has_dropped(architecture) ? fmt::format("install driver {}", architecture.last_driver) : newer_driver};
  }
  if (reach.parts_without_code != 0) {
    const bool is_buildable = architecture.can_be_built_with(binary.cuda);
    const bool is_whole = reach.parts_without_code == binary.parts.size();
    const std::string which =
        is_whole ? "it has" : fmt::format("{} of its {} parts have", reach.parts_without_code, binary.parts.size());
    return {gpu.name, "cudaErrorNoKernelImageForDevice", fmt::format("{} no code for sm_{}", which, gpu.capability),
            is_whole ? "" : "use none of their kernels on that GPU",
            is_buildable ? adding(binary, gpu.capability, {Image::Kind::cubin, Image::Kind::ptx})
                         : remedy_from(binary, gpu.capability)};
  }
  if (!driver.supports(reach.cuda_to_compile)) {
    return {gpu.name, "cudaErrorUnsupportedPtxVersion",
            fmt::format("it has no machine code for sm_{}, and driver {} cannot compile the PTX of CUDA {}",
                        gpu.capability, driver.name, cuda_version_name(reach.cuda_to_compile)),
            newer_driver, adding(binary, gpu.capability, {Image::Kind::cubin})};
  }
  if (reach.ptx.empty())
    return {.device = gpu.name, .reason = fmt::format("as {} machine code", fmt::join(reach.machine_code, " and "))};
  return {.device = gpu.name,
          .reason = fmt::format("once the driver has compiled its {} PTX", fmt::join(reach.ptx, " and "))};
}

}  // namespace

bool Reach::has_driver() const {
  return last_driver == 0 || device::parse_driver(std::to_string(last_driver))->supports(needed_cuda());
}

Reach reach_of(const Binary& binary, unsigned capability) {
  const device::Architecture& architecture = device::architecture_of(capability);
  Reach reach{.capability = capability,
              .cuda_to_start = std::max(architecture.first_cuda, binary.cuda / 1000 * 1000),
              .last_driver = architecture.last_driver};
  for (const fatbin::Fatbin& part : binary.parts) {
    const std::vector<const Image*> images = device::images_a_gpu_runs(capability, part);
    if (images.empty()) {
      ++reach.parts_without_code;
      continue;
    }
    (images.front()->kind == Image::Kind::ptx ? reach.ptx : reach.machine_code).insert(images.front()->target_name());
    for (const Image* image : images)
      reach.cuda_to_compile = std::max(reach.cuda_to_compile, device::cuda_to_compile(*image));
  }
  return reach;
}

std::vector<Reach> reach_of(const Binary& binary) {
  std::vector<Reach> table;
  for (const device::Profile& gpu : device::built_in_profiles()) {
    if (table.empty() || table.back().capability != gpu.capability) table.push_back(reach_of(binary, gpu.capability));
    table.back().devices.push_back(gpu.name);
  }
  return table;
}

std::vector<Remedy> remedies_for(const Binary& binary, const std::vector<Reach>& table) {
  std::vector<Remedy> remedies;
  for (const Reach& reach : table) {
    if (reach.runs()) continue;
    if (remedies.empty() || remedies.back().toolkit != older_toolkit_for(binary, reach.capability))
      remedies.push_back(remedy_from(binary, reach.capability));
    remedies.back().capabilities.push_back(reach.capability);
  }
  std::ranges::reverse(remedies);
  return remedies;
}

std::vector<Verdict> verdicts_on(const Binary& binary, const device::Machine& machine) {
  const device::Numbering numbering = device::number_gpus(machine);
  std::vector<Verdict> verdicts;
  for (size_t index = 0; index < machine.gpus.size() && !binary.parts.empty(); ++index) {
    const device::Profile& gpu = machine.gpus[index];
    const bool is_hidden = numbering.ordinal_of(index) < 0 && numbering.bus_index_of(index) >= 0;
    if ((is_hidden && !numbering.visible.empty()) || std::ranges::count(verdicts, gpu.name, &Verdict::device) != 0)
      continue;
    const Verdict hidden =
        numbering.is_refused()
            ? Verdict{gpu.name, "cudaErrorInvalidDevice", "the driver refuses a variable's value", "mend or unset it"}
            : Verdict{gpu.name, "cudaErrorNoDevice", "CUDA_VISIBLE_DEVICES hides it", "unset the variable"};
    verdicts.push_back(is_hidden ? hidden : verdict_on(binary, gpu, machine.driver));
  }
  return verdicts;
}

}  // namespace warpsan::doctor
