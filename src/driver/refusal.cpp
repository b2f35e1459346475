#include "driver/refusal.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <string_view>

#include "driver/entry_points.h"
#include "runtime/call.h"
#include "runtime/host/elf_file.h"
#include "runtime/host/python_lines.h"
#include "runtime/observe/trace.h"
#include "support/vendor_libraries.h"

namespace warpsan::driver {
namespace {

using findings::UnsupportedUse;

bool holds_stripped_runtime(const runtime::ElfFile& file) {
  const auto is_runtime_function = [&](const Elf64_Sym& symbol) {
    return std::string_view(file.name_of(symbol)) == "__cudaRegisterFatBinary";
  };
  return std::ranges::none_of(file.symbols(), is_runtime_function) &&
         file.contents().find("cudaErrorCudartUnloading") != std::string_view::npos;
}

UnsupportedUse classify(const char* loaded_name) {
  const std::string path = runtime::path_of_loaded(loaded_name);
  if (is_vendor_library(path)) return {.what = UnsupportedUse::What::vendor_library, .detail = path};
  if (holds_stripped_runtime(runtime::ElfFile(loaded_name))) {
    return {.what = UnsupportedUse::What::stripped_runtime, .detail = path};
  }
  return {.what = UnsupportedUse::What::driver_call};
}

const char* module_at(void* code) {
  dl_find_object found;
  return _dl_find_object(code, &found) == 0 ? found.dlfo_link_map->l_name : "";
}

}  // namespace

bool is_from_compiler(void* caller) {
  const std::string_view path = module_at(caller);
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(std::array{"libnvrtc", "libnvJitLink", "libnvvm", "libnvptxcompiler"},
                             [&](const char* name) { return file.starts_with(name); });
}

/// CUDA_ERROR_NOT_SUPPORTED has the same number as the runtime's error.
int refuse(const char* name, bool is_outdated, void* caller) {
  static auto& by_module = *new std::map<std::string, UnsupportedUse>;
  const char* module = module_at(caller);
  const runtime::PythonLines lines(runtime::this_thread().is_within_call() ? nullptr : name);
  runtime::Call call(name, runtime::DefaultStream::legacy);
  if (!by_module.contains(module)) by_module.emplace(module, classify(module));
  call.runtime().channel.mark_used();
  runtime::trace_simple_call(name, cudaErrorNotSupported);
  UnsupportedUse use = by_module.at(module);
  if (is_outdated && use.what == UnsupportedUse::What::driver_call) use.detail = symbol_for(name, INT_MAX);
  call.report(cudaErrorNotSupported, std::move(use));
  return cudaErrorNotSupported;
}

}  // namespace warpsan::driver
