// From a variable's description to its value.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "values/scope.h"
#include "values/value.h"

namespace warpsan::values {

Value value_of(const Scope::Variable& variable, const StoppedThread& thread);
Value value_of_global(const ptx::SourceObject& object, const StoppedThread& thread);
/// The mangled name of a global.
std::string_view symbol_of(const ptx::SourceObject& object);
/// Whether the symbol is that of a static or __shared__ variable inside the scope's function.
bool is_own_static(std::string_view symbol, const Scope& scope);

// These need no DWARF.

Value register_value(uint32_t index, const StoppedThread& thread);
/// Its type is the one in the function's mangled name, where that is known.
Value parameter_value(uint32_t index, const StoppedThread& thread);
/// The variables of the function and its module, without the parameters of calls and what compilers have made up.
std::vector<const ptx::Variable*> ptx_variables(const Scope& scope);
Value value_of(const ptx::Variable& variable, const StoppedThread& thread);

}  // namespace warpsan::values
