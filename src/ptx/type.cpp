#include "ptx/type.h"

#include <array>
#include <utility>

namespace warpsan::ptx {
namespace {

enum class Family : uint8_t { other, signed_integer, floating };

struct TypeFacts {
  Type type;
  std::string_view name;
  unsigned size;
  Family family = Family::other;
};

constexpr auto kTypes = std::to_array<TypeFacts>({
    {Type::pred, "pred", 1},
    {Type::b8, "b8", 1},
    {Type::b16, "b16", 2},
    {Type::b32, "b32", 4},
    {Type::b64, "b64", 8},
    {Type::b128, "b128", 16},
    {Type::u8, "u8", 1},
    {Type::u16, "u16", 2},
    {Type::u32, "u32", 4},
    {Type::u64, "u64", 8},
    {Type::s8, "s8", 1, Family::signed_integer},
    {Type::s16, "s16", 2, Family::signed_integer},
    {Type::s32, "s32", 4, Family::signed_integer},
    {Type::s64, "s64", 8, Family::signed_integer},
    {Type::u16x2, "u16x2", 4},
    {Type::s16x2, "s16x2", 4, Family::signed_integer},
    {Type::f16, "f16", 2, Family::floating},
    {Type::f16x2, "f16x2", 4, Family::floating},
    {Type::bf16, "bf16", 2, Family::floating},
    {Type::bf16x2, "bf16x2", 4, Family::floating},
    {Type::tf32, "tf32", 4, Family::floating},
    {Type::f32, "f32", 4, Family::floating},
    {Type::f64, "f64", 8, Family::floating},
    {Type::e4m3x2, "e4m3x2", 2, Family::floating},
    {Type::e5m2x2, "e5m2x2", 2, Family::floating},
    {Type::texref, "texref", 8},
    {Type::samplerref, "samplerref", 8},
    {Type::surfref, "surfref", 8},
});

consteval bool is_in_enum_order() {
  for (size_t i = 0; i < kTypes.size(); ++i) {
    if (static_cast<size_t>(kTypes[i].type) != i) return false;
  }
  return true;
}
static_assert(is_in_enum_order());

constexpr auto kSpaces = std::to_array<std::pair<std::string_view, Space>>({
    {"global", Space::global},
    {"shared", Space::shared},
    {"local", Space::local},
    {"const", Space::constant},
    {"param", Space::param},
});

const TypeFacts& facts_of(Type type) { return kTypes.at(static_cast<size_t>(type)); }

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  for (const TypeFacts& facts : kTypes) {
    if (facts.name == name) return facts.type;
  }
  return std::nullopt;
}

std::optional<Space> space_named(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find("::"));
  for (const auto& [space_name, space] : kSpaces) {
    if (space_name == stem) return space;
  }
  return std::nullopt;
}

std::string_view name_of(Type type) { return facts_of(type).name; }
unsigned size_of(Type type) { return facts_of(type).size; }
bool is_signed(Type type) { return facts_of(type).family == Family::signed_integer; }
bool is_float(Type type) { return facts_of(type).family == Family::floating; }

}  // namespace warpsan::ptx
