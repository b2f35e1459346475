// What there is to look at in a frame, and inside a value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "values/value.h"

namespace warpsan::values {

/// Without -G these are the PTX parameters, as `param_0` and so on.
std::vector<NamedValue> parameters(const StoppedThread& thread);
/// Those of the innermost block first, with the function's own __shared__ and static variables. Empty without -G.
std::vector<NamedValue> locals(const StoppedThread& thread);
/// The module's other __device__, __constant__ and __shared__ variables.
std::vector<NamedValue> globals(const StoppedThread& thread);
/// threadIdx and the rest.
std::vector<NamedValue> built_ins(const StoppedThread& thread);
/// The PTX registers that hold a value, as `$r1` and so on.
std::vector<NamedValue> registers(const StoppedThread& thread);

/// A struct's members, an array's elements, or what a pointer points to.
uint64_t count_children(const Value& value, const StoppedThread& thread);
/// Up to `count` of them. Elements are named `[0]` and so on, and the target of a pointer `*`.
std::vector<NamedValue> children(const Value& value, const StoppedThread& thread, uint64_t first, uint64_t count);

/// What the scope's function returned, given the bytes of its PTX result. Nothing for `void`, or without -G.
std::optional<Value> result_of(const Scope& scope, const Bytes& bytes);

/// The names that the last word of a partly typed expression may become. After `.` or `->` they are members.
std::vector<std::string> completions(std::string_view text, StoppedThread& thread);

}  // namespace warpsan::values
