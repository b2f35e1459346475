// All that the workloads need of CUDA or OpenCL, so that host code is written once.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace warpsan::bench {

/// Lives as long as its device.
struct Buffer {
  size_t index = 0;
  size_t bytes = 0;
};

struct Shape {
  int x = 1, y = 1;
};

using Argument = std::variant<Buffer, int, float>;

/// Members throw if a call fails.
class Device {
 public:
  virtual ~Device() = default;

  virtual Buffer allocate(size_t bytes) = 0;
  virtual void write(Buffer buffer, const void* from) = 0;
  virtual void read(Buffer buffer, void* to) = 0;
  /// `grid` counts blocks. Launches run in order, and may still be running on return.
  virtual void launch(const std::string& kernel, Shape grid, Shape block, std::vector<Argument> arguments) = 0;
  virtual void finish() = 0;
};

/// A device with the kernels of `workload`. Each back end defines this, and a program links one of them.
std::unique_ptr<Device> open_device(const std::string& workload);

}  // namespace warpsan::bench
