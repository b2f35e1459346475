// Just enough Python syntax to name what a line allocates. As syntax.h does, it finds nothing rather than guess.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "report/source/sources.h"

namespace warpsan::report::python {

inline bool is_script(std::string_view path) { return path.ends_with(".py"); }

/// Replaces each comment with spaces. Those of C++ go too, in triple-quoted strings, where kernels are written.
std::string blank_comments(std::string text);
/// Replaces everything but the contents of strings with spaces.
std::string only_strings(std::string_view text);

/// "out" if the frame is at the call in `out = cupy.zeros(n)`, or in `error, out = cuMemAlloc(size)`.
std::string assigned_variable(const SourceFile& file, const Frame& at, std::string_view cuda_call);

/// "cupy.empty" if a call of that starts at the column; may be empty.
std::string function_called_at(std::string_view code, uint32_t column);

/// Where a Numba kernel makes the array that `line` uses, with a call such as "shared.array".
struct ArrayInKernel {
  std::string name;  ///< Empty unless just one fits.
  uint32_t line = 0;
  int dimensions = 1;  ///< 2 for any more than one.
};
ArrayInKernel array_used_at(const SourceFile& file, uint32_t line, std::string_view maker);

}  // namespace warpsan::report::python
