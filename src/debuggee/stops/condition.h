#pragma once

#include <optional>
#include <string>

#include "debuggee/threads/thread_view.h"
#include "remote/messages.h"
#include "values/expression.h"

namespace warpsan::debuggee {

/// What a thread must be for a breakpoint or watch point to stop it.
class Condition {
 public:
  explicit Condition(const remote::Trigger& trigger) : block(trigger.block), thread(trigger.thread) {
    if (!trigger.condition.empty()) expression.emplace(trigger.condition);
  }

  bool picks_threads() const { return thread || expression; }

  /// One that cannot be evaluated holds, and sets `error`.
  bool holds(const Lane& lane, uint32_t frame, std::string& error) const {
    const findings::ThreadId id = lane.thread();
    if ((block && *block != id.block) || (thread && *thread != id.thread)) return false;
    if (!expression) return true;
    try {
      ThreadView view(lane, frame);
      return expression->holds(view);
    } catch (const values::Error& failure) {
      error = std::string("its condition cannot be evaluated: ") + failure.what();
      return true;
    }
  }

  std::optional<Dim3> block, thread;
  std::optional<values::Expression> expression;
};

}  // namespace warpsan::debuggee
