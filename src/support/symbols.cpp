#include "support/symbols.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace warpsan {
namespace {

/// The last position of `wanted` outside all brackets.
size_t find_last_outside_brackets(std::string_view name, char wanted) {
  int depth = 0;
  for (size_t i = name.size(); i-- > 0;) {
    if (std::string_view("(<{[").find(name[i]) != std::string_view::npos) --depth;
    if (depth == 0 && name[i] == wanted) return i;
    if (std::string_view(")>}]").find(name[i]) != std::string_view::npos) ++depth;
  }
  return std::string_view::npos;
}

/// Removes the scopes that compilers invent for names with internal linkage, and those that hold a library's version.
void remove_invented_scopes(std::string& name) {
  for (const std::string_view start : {"(anonymous namespace)", "_INTERNAL_", "_GLOBAL__N_"}) {
    for (size_t at = name.find(start); at != std::string::npos; at = name.find(start, at)) {
      const size_t end = name.find("::", at);
      if (end == std::string::npos) break;
      name.erase(at, end + 2 - at);
    }
  }
  for (const std::string_view start : {"thrust::THRUST_", "cub::CUB_"}) {
    for (size_t at = name.find(start); at != std::string::npos; at = name.find(start, at + 1)) {
      const size_t scope = name.find("::", at), end = name.find("::", scope + 2);
      if (end != std::string::npos) name.erase(scope, end - scope);
    }
  }
}

/// Numba tags a function with its options, and gives its module and the functions around it as scopes.
void remove_numbas_marks(std::string& name) {
  const size_t tags = name.find("[abi:v");
  if (tags == std::string::npos || name.find("][abi:", tags) == std::string::npos) return;
  const size_t scope = name.rfind("::", tags), start = scope == std::string::npos ? 0 : scope + 2;
  name = name.substr(start, tags - start);
}

/// Where the name starts in a demangled function, after any return type.
size_t start_of_name(std::string_view up_to_parameters) {
  const size_t space = find_last_outside_brackets(up_to_parameters.substr(0, up_to_parameters.find("operator")), ' ');
  const bool follows_a_qualifier = space != std::string_view::npos && up_to_parameters.substr(0, space).ends_with(')');
  return space == std::string_view::npos || follows_a_qualifier ? 0 : space + 1;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  // With -rdc, nvcc puts a prefix in front of the mangled name of a static function or variable.
  if (symbol.starts_with("__nv_static_") && symbol.find("__Z") != std::string_view::npos) {
    symbol.remove_prefix(symbol.find("__Z") + 1);
  }
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  const std::string mangled(symbol.substr(0, symbol.find_first_of(".$")));
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) return std::string(symbol);
  std::string name = text.get();
  remove_invented_scopes(name);
  remove_numbas_marks(name);
  const size_t parameters = find_last_outside_brackets(name, '(');
  return parameters == std::string::npos ? name : name.substr(start_of_name(name.substr(0, parameters)));
}

std::string function_name(std::string_view symbol) {
  const std::string name = demangle(symbol);
  return symbol == name ? name : name.substr(0, find_last_outside_brackets(name, '('));
}

std::string variable_name(std::string_view symbol) {
  const std::string name = demangle(symbol);
  const size_t function_end = name.rfind(")::");
  return function_end == std::string::npos ? name : name.substr(function_end + 3);
}

}  // namespace warpsan
