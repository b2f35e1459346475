#pragma once

#include <algorithm>
#include <string_view>

namespace warpsan {

/// Whether the path names one of NVIDIA's libraries that launch kernels of their own.
inline bool is_vendor_library(std::string_view path) {
  constexpr std::string_view kPrefixes[] = {
      "libcublas",   "libcudnn",    "libcudss", "libcufft", "libcufile", "libcupti",   "libcurand", "libcusolver",
      "libcusparse", "libcutensor", "libnccl",  "libnpp",   "libnvblas", "libnvinfer", "libnvjpeg", "libnvshmem"};
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace warpsan
