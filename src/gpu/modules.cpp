#include "gpu/modules.h"

#include <map>
#include <mutex>
#include <unordered_map>

#include "device/compatibility.h"
#include "fatbin/linking.h"
#include "gpu/driver.h"
#include "gpu/patterns.h"
#include "gpu/process.h"
#include "replay/obstacle.h"
#include "support/files.h"

namespace warpsan::gpu {
namespace {

using findings::Obstacle;

struct Table {
  std::mutex mutex;
  std::unordered_map<void*, std::shared_ptr<Module>> modules;
  std::unordered_map<void*, Kernel> kernels;
  std::map<std::string, KernelName, std::less<>> names;
  std::unordered_map<const KernelName*, std::weak_ptr<Module>> latest_modules;

  KernelName& name(std::string_view symbol) {
    const auto [entry, is_new] = names.try_emplace(std::string(symbol));
    if (is_new) {
      entry->second.symbol = symbol;
      entry->second.checked_by = patterns_naming(entry->first, process().options.checked);
      entry->second.kept_by = patterns_naming(entry->first, process().options.kept);
    }
    return entry->second;
  }
};

Table& table() {
  static Table& only = *new Table;
  return only;
}

struct Loading {
  void** handle;
  const char* source;
};

void add_module(const Call& call, bool is_library, const char* image) {
  void* handle = *call.arguments<Loading>().handle;
  auto module = std::make_shared<Module>(handle, is_library, image);
  const std::scoped_lock lock(table().mutex);
  table().modules[handle] = std::move(module);
}

template <bool kIsLibrary>
void loaded(const Call& call) {
  add_module(call, kIsLibrary, call.arguments<Loading>().source);
}

template <bool kIsLibrary>
void loaded_from_file(const Call& call) {
  add_module(call, kIsLibrary, contents_of_file(call.arguments<Loading>().source).c_str());
}

void unloaded(const Call& call) {
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  const auto module = all.modules.extract(call.arguments<void*>());
  if (module) std::erase_if(all.kernels, [&](const auto& entry) { return entry.second.module == module.mapped(); });
}

struct Finding {
  void** found;
  void* within;
  const char* name;
};

void found_module(const Call& call) {
  const auto& arguments = call.arguments<Finding>();
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  if (all.modules.contains(arguments.within)) all.modules[*arguments.found] = all.modules[arguments.within];
}

template <bool kNeedsFunction>
void found_kernel(const Call& call) {
  const auto& [handle, within, symbol] = call.arguments<Finding>();
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  const auto module = all.modules.find(within);
  const Kernel& kernel = all.kernels[*handle] = {
      &all.name(symbol), module != all.modules.end() ? module->second : nullptr, kNeedsFunction};
  all.latest_modules[kernel.name] = kernel.module;
}

void found_function_of_kernel(const Call& call) {
  const auto& arguments = call.arguments<Finding>();
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  if (const auto kernel = all.kernels.find(arguments.within); kernel != all.kernels.end())
    all.kernels[*arguments.found] = Kernel{kernel->second.name, kernel->second.module};
}

constexpr Hook kHooks[] = {
    {"cuModuleLoad", loaded_from_file<false>},
    {"cuModuleLoadData", loaded<false>},
    {"cuModuleLoadDataEx", loaded<false>},
    {"cuModuleLoadFatBinary", loaded<false>},
    {"cuLibraryLoadFromFile", loaded_from_file<true>},
    {"cuLibraryLoadData", loaded<true>},
    {"cuModuleUnload", nullptr, unloaded},
    {"cuLibraryUnload", nullptr, unloaded},
    {"cuLibraryGetModule", found_module},
    {"cuModuleGetFunction", found_kernel<false>},
    {"cuLibraryGetKernel", found_kernel<true>},
    {"cuKernelGetFunction", found_function_of_kernel},
};

std::vector<std::string> ptx_in(const fatbin::Fatbin& code) {
  const unsigned capability = 10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                              device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  std::vector<std::string> units;
  for (const std::vector<fatbin::Image>& images : code.objects.empty() ? std::vector(1, code.images) : code.objects) {
    const fatbin::Image* image = device::image_warpsan_runs(capability, images);
    std::optional<std::string> text = image != nullptr ? fatbin::extract_ptx(*image) : std::nullopt;
    if (text) units.push_back(std::move(*text));
  }
  return units;
}

}  // namespace

Module::Module(void* handle, bool is_library, const char* image) : handle_(handle), is_library_(is_library) {
  try {
    const std::string_view code = fatbin::loose_code_at(image);
    Dl_info file{};
    if (code.data() != image && dladdr(image, &file) != 0) {
      wrapper_ = image;
    } else {
      image_ = code;
    }
  } catch (const fatbin::DamagedFatbin&) {  // NOLINT(bugprone-empty-catch): the driver took it, and it has no PTX.
  }
}

const capture::Code& Module::code() {
  try {
    if (!code_) {
      code_ = std::make_shared<const std::vector<std::string>>(
          ptx_in(wrapper_ != nullptr ? fatbin::read_wrapper(wrapper_) : fatbin::read_loose_code(image_)));
    }
  } catch (const fatbin::DamagedFatbin& error) {
    throw replay::Obstructed{Obstacle::unreadable_code, error.what()};
  }
  if (code_->empty()) throw replay::Obstructed{Obstacle::no_ptx};
  return code_;
}

uint64_t Module::address_of(const std::string& variable, uint64_t size) const {
  CUdeviceptr address = 0;
  size_t bytes = 0;
  if (!is_library_) {
    driver<"cuModuleGetGlobal_v2">(&address, &bytes, handle_, variable.c_str());
  } else if (driver<"cuLibraryGetGlobal">(&address, &bytes, handle_, variable.c_str()) != CUDA_SUCCESS) {
    driver<"cuLibraryGetManaged">(&address, &bytes, handle_, variable.c_str());
  }
  return bytes == size ? address : 0;
}

Hooks module_hooks() { return kHooks; }

Kernel kernel_for(void* handle, const char* symbol) {
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  if (const auto known = all.kernels.find(handle); known != all.kernels.end()) [[likely]]
    return known->second;
  const char* found = nullptr;
  void* library = nullptr;
  const bool is_function = handle == nullptr || driver<"cuFuncGetName">(&found, handle) == CUDA_SUCCESS;
  if (!is_function && driver<"cuKernelGetLibrary">(&library, handle) == CUDA_SUCCESS)
    driver<"cuKernelGetName">(&found, handle);
  if (found == nullptr) found = symbol != nullptr ? symbol : "an unknown kernel";
  KernelName& name = all.name(found);
  if (all.modules.contains(library)) return all.kernels[handle] = {&name, all.modules[library], true};
  return {&name, all.latest_modules[&name].lock(), !is_function};
}

KernelName& name_of_graphs() {
  const std::scoped_lock lock(table().mutex);
  return table().name(findings::LaunchPattern::kAnyGraph);
}

}  // namespace warpsan::gpu
