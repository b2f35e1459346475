// PTX ISA, "Pragma Strings: used_bytes_mask". A compiler may widen a load past the end of an array, and then says which
// bytes the program asked for.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/module.h"

namespace warpsan::ptx {

/// Nothing for any other pragma. `pragma` is a string, with its quotes.
std::optional<uint64_t> used_bytes_mask(std::string_view pragma);

/// Appends the instruction; or, for a vector load with unused elements, a load of each one that is used.
void append_used_part(Instruction instruction, uint64_t mask, std::vector<Instruction>& instructions);

}  // namespace warpsan::ptx
