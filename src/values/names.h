// What a name means in a stopped thread.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "values/scope.h"
#include "values/syntax.h"
#include "values/types.h"
#include "values/value.h"

namespace warpsan::values {

inline constexpr std::array<std::string_view, 5> kBuiltInNames{"threadIdx", "blockIdx", "blockDim", "gridDim",
                                                               "warpSize"};

/// "%tid" for threadIdx, and so on; otherwise empty.
std::string_view special_register_for(std::string_view name);

/// In C++'s order: locals, members of `this`, globals and enumerators. PTX's own names come last.
std::optional<Value> find_name(std::string_view name, const StoppedThread& thread);
/// Throws an Error, which names what may have been meant.
Value value_named(std::string_view name, const StoppedThread& thread);
/// The same for what follows a `$`.
Value dollar_value(std::string_view name, const StoppedThread& thread);
Value special_value(std::string_view name, const StoppedThread& thread);
std::vector<std::string> visible_names(const StoppedThread& thread);

/// Null if there is none.
TypeRef find_type(std::string_view name, const Scope& scope);
/// Throws an Error if there is none.
TypeRef type_named(const TypeName& name, const Scope& scope);

/// " Did you mean `tile`?", or empty.
std::string suggestion(std::string_view typed, const std::vector<std::string>& names);

}  // namespace warpsan::values
