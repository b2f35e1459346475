#include "report/python/frameworks.h"

#include <algorithm>
#include <vector>

#include "support/frameworks.h"
#include "support/text.h"

namespace warpsan::report::python {
namespace {

/// Other installed packages may be the code under test.
constexpr std::string_view kPackages[] = {"_pytest", "cuda",     "cupy",   "cupy_backends", "cupyx",
                                          "execnet", "llvmlite", "numba",  "numba_cuda",    "numpy",
                                          "nvidia",  "pluggy",   "pycuda", "pytest",        "pytest_warpsan.py",
                                          "pytools", "torch",    "warp",   "xdist"};

}  // namespace

bool is_framework_file(std::string_view path) {
  if (path.starts_with("<frozen") || path == "<warpsan>" || path.ends_with("/bin/pytest")) return true;
  const std::vector<std::string_view> parts = split(path, '/');
  const auto packages = std::ranges::find_if(
      parts, [](std::string_view part) { return part == "site-packages" || part == "dist-packages"; });
  if (parts.end() - packages > 1) return std::ranges::count(kPackages, packages[1]) != 0;
  const auto is_standard_library = [](std::string_view folder, std::string_view inner) {
    return (folder == "lib" || folder == "lib64") && inner.starts_with("python3");
  };
  return std::ranges::adjacent_find(parts, is_standard_library) != parts.end();
}

bool is_saved_source(std::string_view path) {
  const std::vector<std::string_view> parts = split(path, '/');
  return parts.size() > 4 && parts.end()[-4] == kFrameworksFolder && parts.end()[-3] == kSavedSourcesFolder;
}

}  // namespace warpsan::report::python
