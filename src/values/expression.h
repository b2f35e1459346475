// C expressions over a stopped thread's variables. docs/expressions.md has the language.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "values/stopped_thread.h"
#include "values/value.h"

namespace warpsan::values {

struct Syntax;

/// With both ends.
struct Interval {
  int64_t low = 0, high = 0;
};

/// The values that an integer can have, given a name such as "i" or "blockIdx.x". Nothing for any other type.
using Bounds = std::function<std::optional<Interval>(std::string_view name)>;

/// Parsed once, and then evaluated in any scope, from any number of threads. Every failure is an Error.
class Expression {
 public:
  static constexpr size_t kMaxLength = 4096;
  static constexpr unsigned kMaxNesting = 100;

  explicit Expression(std::string_view text);

  const std::string& text() const;
  /// Whether it holds `=`, `+=` or the like. In a condition, that is most likely a slip for `==`.
  bool assigns() const;

  /// A reference gives what it refers to.
  Value evaluate(StoppedThread& thread) const;
  /// With no side effects. The text may also be a type.
  ptx::TypeRef type(StoppedThread& thread) const;
  /// As the condition of an `if`. Uninitialised bits count as what they happen to hold.
  bool holds(StoppedThread& thread) const;
  /// False only if it cannot hold within `bounds`, so that whole blocks need not be watched.
  bool may_hold(const Bounds& bounds) const;

 private:
  std::shared_ptr<const Syntax> syntax_in(const StoppedThread& thread) const;

  std::shared_ptr<const Syntax> syntax_;
};

}  // namespace warpsan::values
