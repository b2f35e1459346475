// One launch on a real GPU, with all that it takes to run it again: its code, and the memory that it could reach.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "findings/places.h"

namespace warpsan::capture {

/// The PTX of each translation unit in a module. Captures of the same module share it.
using Code = std::shared_ptr<const std::vector<std::string>>;

struct Buffer {
  uint64_t address = 0;     ///< On the GPU.
  findings::Object object;  ///< A variable has its name. One that was freed has no bytes.
  uint32_t code = 0;        ///< Which code a variable belongs to.
  std::string before;
  std::optional<std::string> after;  ///< As the GPU left it, for a comparison.

  uint64_t end() const { return address + object.size; }
};

struct Kernel {
  findings::LaunchInfo launch;
  uint32_t code = 0;
  Dim3 cluster;  ///< Zeros if it names none.
  bool cooperative = false;
  uint64_t resident_blocks = 1;
  std::string parameters;
};

struct Copy {
  uint64_t to = 0, from = 0, bytes = 0;
};

struct Fill {
  uint64_t to = 0, bytes = 0;
  uint32_t word = 0;  ///< It is repeated from `to` on.
};

using Step = std::variant<Kernel, Copy, Fill>;

struct Gpu {
  std::string name;
  uint32_t multiprocessors = 1;
  uint64_t stack_limit = 1024, heap_limit = 8 << 20;
};

struct AddressRange {
  uint64_t begin = 0, end = 0;
};

struct Capture {
  Gpu gpu;
  std::vector<Code> codes;
  std::vector<Buffer> buffers;  ///< In rising order of their addresses, and apart.
  std::vector<Step> steps;      ///< One kernel, or the nodes of a graph in an order that it allows.
  findings::Origin call;        ///< The one that launched it.
  uint64_t number = 0;          ///< Among the launches of its process, from 1.
  std::string error;            ///< With which it ended, if it faulted.
  /// New allocations were filled with memory::kFreshWord, so a word that holds it was never written.
  bool shows_unwritten = false;
  std::vector<AddressRange> host_memory;  ///< The program's own, if it faulted.

  // In a file, what the program and its folders told at the time.
  std::map<findings::StackId, std::vector<findings::DeviceFrame>> stacks;
  std::map<std::string, std::string> sources;
};

/// Calls `visit(id)` for each stack that it names.
void for_each_stack(Capture& capture, const auto& visit) {
  visit(capture.call.stack);
  for (Step& step : capture.steps) {
    if (auto* kernel = std::get_if<Kernel>(&step)) visit(kernel->launch.stack);
  }
  for (Buffer& buffer : capture.buffers) {
    if (buffer.object.allocated) visit(buffer.object.allocated->stack);
    if (buffer.object.freed) visit(buffer.object.freed->stack);
  }
}

/// The most memory that a capture may hold: a quarter of this machine's, since a replay has it three times over.
uint64_t largest_capture();

}  // namespace warpsan::capture
