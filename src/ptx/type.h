#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpsan::ptx {

/// PTX ISA, "Fundamental Types", "Alternate Floating-Point Data Formats" and "Packed Data Types".
enum class Type : uint8_t {
  pred,
  b8,
  b16,
  b32,
  b64,
  b128,
  u8,
  u16,
  u32,
  u64,
  s8,
  s16,
  s32,
  s64,
  u16x2,
  s16x2,
  f16,
  f16x2,
  bf16,
  bf16x2,
  tf32,
  f32,
  f64,
  e4m3x2,
  e5m2x2,
  texref,
  samplerref,
  surfref,
};

/// PTX ISA, "State Spaces". `generic` stands for an address with no space named.
enum class Space : uint8_t { generic, global, shared, local, constant, param };

/// `name` has no leading dot.
std::optional<Type> type_named(std::string_view name);
/// `name` has no leading dot, and may have a suffix such as `::cta`.
std::optional<Space> space_named(std::string_view name);

/// Without a leading dot.
std::string_view name_of(Type type);
/// In bytes; 1 for a predicate.
unsigned size_of(Type type);
bool is_signed(Type type);
bool is_float(Type type);

}  // namespace warpsan::ptx
