// Values and types as text, much as gdb writes them.
#pragma once

#include <string>
#include <string_view>

#include "values/value.h"

namespace warpsan::values {

/// The `/x` of `print`, or the `/8xw` of `x`.
struct Format {
  char letter = 0;  ///< One of `xzdutocfas`, or 0 for what the type suggests.
  unsigned count = 1;
  unsigned unit = 0;            ///< In bytes, from `b`, `h`, `w` or `g`; 0 if none was given.
  unsigned max_elements = 200;  ///< More scalars than this end in `...`.
};

/// Takes a leading `/FORMAT`, if there is one, off `text`. Throws an Error for a wrong one.
Format take_format(std::string_view& text);

/// On one line. What is uninitialised, optimised out or unreadable says so between `<` and `>`: this never throws.
std::string to_text(const Value& value, const StoppedThread& thread, const Format& format = {});
/// The lines of gdb's `x`. Throws an Error if the first unit cannot be read.
std::string examine(uint64_t address, const StoppedThread& thread, const Format& format);

/// For `whatis`, such as "const float *".
std::string type_name(const ptx::SourceType& type);
/// For `ptype`: without typedefs, and with members or enumerators.
std::string type_definition(const ptx::SourceType& type);

}  // namespace warpsan::values
