#pragma once

#include <cstdint>

namespace warpsan {

constexpr uint64_t divide_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
constexpr uint64_t align_up(uint64_t value, uint64_t unit) { return divide_up(value, unit) * unit; }

}  // namespace warpsan
