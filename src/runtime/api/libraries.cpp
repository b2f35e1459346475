// Device code that the program loads as it runs: PTX, a fatbin, or a cubin that carries its PTX.
// A kernel's handle is the address of its name, which stands in the registry where a stub's address would.
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "fatbin/linking.h"
#include "runtime/api/entry.h"
#include "runtime/contexts.h"
#include "runtime/kernels/loading.h"
#include "runtime/work.h"

namespace warpsan::runtime {
namespace {

struct Library : Resource {
  static constexpr std::string_view kNoun = "library";
  static constexpr uint64_t kFirstHandle = 0x11b4'0000'0000'0000;

  uint64_t context = 0;  ///< A module is a library that belongs to one.
  std::string bytes;
  Binary* binary = nullptr;
  std::set<std::string, std::less<>> kernels;
  std::map<std::string, void*, std::less<>> managed;
};

}  // namespace

struct Libraries : HandleTable<Library> {
  std::map<uint64_t, std::set<uint64_t>> modules;   ///< By context.
  std::unordered_map<const void*, uint64_t> homes;  ///< By kernel, whether or not it is still loaded.
};

namespace {

using findings::FailedCall;

Libraries& libraries_of(const Call& call) {
  std::shared_ptr<Libraries>& libraries = call.runtime().libraries;
  if (!libraries) libraries = std::make_shared<Libraries>();
  return *libraries;
}

Library& find_library(Call& call, void* handle) { return *call.find<Library>(libraries_of(call), handle); }

[[noreturn]] void fail_to_find(Call& call, cudaError_t error, const char* name) {
  // Frameworks ask a module for kernels and variables that it may not have.
  const bool is_probe = error == cudaErrorSymbolNotFound && is_driver_function(call.name());
  call.fail(error, FailedCall{.problem = FailedCall::Problem::not_found, .argument = name, .is_probe = is_probe});
}

void register_symbols(Call& call, Library& library, const LoadedBinary& loaded) {
  for (const auto& module : loaded.modules) {
    for (const ptx::Function& function : module->functions()) {
      if (!function.is_kernel || !function.is_defined) continue;
      const char* name = library.kernels.emplace(function.name).first->c_str();
      call.runtime().registry.kernels[name] = {library.binary, name};
      libraries_of(call).homes[name] = library.handle;
    }
    for (const ptx::Variable& variable : module->variables()) {
      if (!variable.managed) continue;
      const std::string name(variable.name);
      library.managed[name] = as_pointer(loaded.program->find_variable(name)->address);
      library.binary->managed_pointers[name] = &library.managed[name];
    }
  }
}

void* load(Call& call, std::string bytes) {
  Device& device = call.device();
  Library& library = *libraries_of(call).create(device.ordinal(), call.origin());
  library.bytes = std::move(bytes);
  library.binary = &call.runtime().registry.binaries.emplace_back();
  try {
    library.binary->code = fatbin::read_loose_code(library.bytes);
  } catch (const fatbin::DamagedFatbin& error) {
    library.binary->damage = error.what();
  }
  const bool is_module = call.name().starts_with("cuModule");
  register_symbols(call, library, load_binary(call, device, *library.binary, is_module ? "the module" : "the library"));
  if (is_module) {
    library.context = require_context(call).handle;
    libraries_of(call).modules[library.context].insert(library.handle);
  }
  return as_pointer(library.handle);
}

// The options only tune a compiler, or say where its log goes.
void cudaLibraryLoadData(Call& call, void** library, const char* code, const int* options, void** values,
                         unsigned count) {
  void*& result = call.deref(library, "library");
  answer_compiler_options(call, count, options, values);
  result = load(call, std::string(fatbin::loose_code_at(&call.deref(code, "code"))));
}

void cudaLibraryLoadFromFile(Call& call, void** library, const char* path, const int* options, void** values,
                             unsigned count) {
  void*& result = call.deref(library, "library");
  answer_compiler_options(call, count, options, values);
  result = load(call, read_code_file(call, path));
}

void unload(Call& call, Library& library) {
  unload_binary(call.runtime(), *library.binary, call.origin());
  library.bytes = {};
  libraries_of(call).modules[library.context].erase(library.handle);
  libraries_of(call).destroy(library, call.origin());
}

void cudaLibraryUnload(Call& call, void* handle) {
  Library& library = find_library(call, handle);
  if (call.name() == "cuModuleUnload" && library.context == 0)
    fail_for_driver_rule(call, cudaErrorNotPermitted, "module_of_library");
  wait(call, &call.device());
  unload(call, library);
}

void cudaLibraryGetKernel(Call& call, const char** kernel, void* handle, const char* name) {
  const Library& library = find_library(call, handle);
  const auto found = library.kernels.find(&call.deref(name, "name"));
  if (found == library.kernels.end()) fail_to_find(call, cudaErrorSymbolNotFound, name);
  call.deref(kernel, "pKernel") = found->c_str();
}

void cudaLibraryGetKernelCount(Call& call, unsigned* count, void* library) {
  call.deref(count, "count") = find_library(call, library).kernels.size();
}

void cudaLibraryEnumerateKernels(Call& call, const char** kernels, unsigned room, void* library) {
  call.deref(kernels, "kernels");
  for (const std::string& name : find_library(call, library).kernels) {
    if (room-- == 0) return;
    *kernels++ = name.c_str();
  }
}

template <bool Managed>
void get_variable(Call& call, void** pointer, size_t* bytes, void* handle, const char* name) {
  const Library& library = find_library(call, handle);
  if (bytes == nullptr) call.deref(pointer, "dptr");
  const LoadedBinary& loaded = load_binary(call, call.device(), *library.binary, &call.deref(name, "name"));
  const auto variable = loaded.program->find_variable(name);
  if (!variable || (Managed && !library.managed.contains(name))) fail_to_find(call, cudaErrorSymbolNotFound, name);
  if (pointer != nullptr) *pointer = as_pointer(variable->address);
  if (bytes != nullptr) *bytes = variable->size();
}

}  // namespace

void answer_compiler_options(Call& call, unsigned count, const int* options, void** values) {
  constexpr int kWallTime = 2, kInfoLog = 3, kErrorLog = 5;  // The option after a log is its size.
  if (count == 0) return;
  call.deref(options, "options");
  call.deref(values, "optionValues");
  const auto value_of = [&](int option) {
    const auto index = std::find(options, options + count, option) - options;
    return index < count ? &values[index] : nullptr;
  };
  for (const int option : {kInfoLog, kErrorLog}) {
    void** const log = value_of(option);
    void** const size = value_of(option + 1);
    const bool has_room = size != nullptr && static_cast<uint32_t>(address_of(std::exchange(*size, nullptr))) != 0;
    if (has_room && log != nullptr && *log != nullptr) *static_cast<char*>(*log) = '\0';
  }
  if (void** const time = value_of(kWallTime)) *time = nullptr;
}

std::string read_code_file(Call& call, const char* path) {
  std::error_code unreadable;
  std::ifstream file(&call.deref(path, "the path"), std::ios::binary);
  if (!file || std::filesystem::is_directory(path, unreadable)) fail_to_find(call, cudaErrorFileNotFound, path);
  return {std::istreambuf_iterator(file), {}};
}

uint64_t context_of_kernel(Call& call, const void* kernel) {
  const void* library = library_of(call, kernel);
  return library != nullptr ? libraries_of(call).find(address_of(library))->context : 0;
}

void unload_modules(Call& call, uint64_t context) {
  Libraries& libraries = libraries_of(call);
  for (const uint64_t module : std::exchange(libraries.modules[context], {})) unload(call, *libraries.find(module));
}

void* library_of(Call& call, const void* kernel) {
  const Libraries& libraries = libraries_of(call);
  const auto home = libraries.homes.find(kernel);
  const auto library = home != libraries.homes.end() ? libraries.find(home->second) : nullptr;
  if (!library) return nullptr;
  if (!library->destroyed) return as_pointer(library->handle);
  call.fail(cudaErrorInvalidResourceHandle,
            findings::BadLifecycle{.problem = findings::BadLifecycle::Problem::destroyed_handle,
                                   .noun = "kernel",
                                   .created = library->created,
                                   .destroyed = library->destroyed});
}

EntryPoints library_entry_points() {
  return {
      WARPSAN_ENTRY(cudaLibraryLoadData),
      WARPSAN_ENTRY(cudaLibraryLoadFromFile),
      WARPSAN_ENTRY(cudaLibraryUnload),
      WARPSAN_ENTRY(cudaLibraryGetKernel),
      WARPSAN_ENTRY(cudaLibraryGetKernelCount),
      WARPSAN_ENTRY(cudaLibraryEnumerateKernels),
      entry<"cudaLibraryGetGlobal", get_variable<false>>(),
      entry<"cudaLibraryGetManaged", get_variable<true>>(),
  };
}

}  // namespace warpsan::runtime
