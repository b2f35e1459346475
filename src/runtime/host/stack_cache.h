#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "findings/transport/channel.h"

namespace warpsan::runtime {

/// Identifies the caller's stack without unwinding it, which takes microseconds, when it has been seen before.
///
/// A stack pointer and a return address fix where the next return address is stored. So the known stacks form a tree,
/// and following it takes one read of the live stack for each frame.
class StackCache {
 public:
  struct Stack {
    findings::StackId id = 0;
    std::vector<uintptr_t> return_slots;  ///< Where its return addresses are stored, in rising order.
  };

  explicit StackCache(findings::Channel& channel) : channel_(channel) {}

  /// Valid until the next call.
  const Stack& current();

 private:
  struct Node {
    uintptr_t slot = 0;
    std::map<uintptr_t, Node*> by_return_address;
    std::pair<uintptr_t, Node*> last_taken;
    const Stack* stack = nullptr;  ///< In a leaf.
  };

  const Stack& remember(uintptr_t first_slot);

  findings::Channel& channel_;
  std::map<uintptr_t, Node*> by_first_slot_;
  std::deque<Node> nodes_;
  std::deque<Stack> stacks_;
};

}  // namespace warpsan::runtime
