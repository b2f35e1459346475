#include "cli/commands/gpu/cupti.h"

#include <dlfcn.h>
#include <glob.h>

#include <vector>

#include "cli/failure.h"
#include "cli/run/programs.h"
#include "support/environment.h"

namespace warpsan::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajor = 12;

/// This call does not start the driver.
int drivers_cuda() {
  int version = 0;
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL), "cuDriverGetVersion");
  if (function != nullptr) reinterpret_cast<int (*)(int*)>(function)(&version);
  return version;
}

bool can_be_loaded(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  return handle != nullptr && dlsym(handle, "cuptiSubscribe") != nullptr;
}

/// Toolkits, and the environments of Python into which pip or conda may have put it.
std::vector<fs::path> roots_for(const fs::path& program) {
  std::vector<fs::path> roots = {fs::absolute(program).parent_path().parent_path()};
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"}) {
    if (!variable(name).empty()) roots.emplace_back(variable(name));
  }
  if (const auto nvcc = search_path("nvcc")) roots.push_back(fs::canonical(*nvcc).parent_path().parent_path());
  roots.emplace_back("/usr/local/cuda");
  return roots;
}

std::vector<std::string> matches_of(const fs::path& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace

std::string find_cupti(const fs::path& program) {
  if (const std::string chosen(variable("WARPSAN_CUPTI")); !chosen.empty()) {
    if (!can_be_loaded(chosen)) throw Failure("WARPSAN_CUPTI names `{}`, which cannot be loaded as CUPTI", chosen);
    return fs::exists(chosen) ? fs::absolute(chosen).string() : chosen;
  }
  for (int major = drivers_cuda() / 1000; major >= kOldestMajor; --major) {
    std::string name = fmt::format("libcupti.so.{}", major);
    for (const fs::path& root : roots_for(program)) {
      for (const std::string& path :
           matches_of(root / "{lib/python*/site-packages/nvidia/*/lib,lib64,lib,extras/CUPTI/lib64}" / name)) {
        if (can_be_loaded(path)) return path;
      }
    }
    if (can_be_loaded(name)) return name;
  }
  throw Failure(
      "`warpsan gpu` needs NVIDIA's CUPTI library, and finds none that this driver supports. Install the toolkit's "
      "(`pip install nvidia-cuda-cupti` has it too), or name it in WARPSAN_CUPTI; or leave out `gpu`, and the emulator "
      "checks the program");
}

}  // namespace warpsan::cli
