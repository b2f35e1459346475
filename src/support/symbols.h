// Mangled names, as people write them.
#pragma once

#include <string>
#include <string_view>

namespace warpsan {

/// "sum<float>(float*, int)". A name that is not mangled stays as it is.
std::string demangle(std::string_view symbol);
/// "ns::sum<float>": no return type, no parameters.
std::string function_name(std::string_view symbol);
/// "tile", also for a function's static or __shared__ variable.
std::string variable_name(std::string_view symbol);

}  // namespace warpsan
