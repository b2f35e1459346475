#include "values/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <map>
#include <set>

#include "values/stopped_thread.h"

namespace warpsan::values {
namespace {

class BuiltInTypes {
 public:
  BuiltInTypes() {
    add({.name = "void"});
    boolean = add({.kind = TypeKind::boolean, .name = "bool", .size = 1});
    character = add_integer("char", 1, true);
    untyped = add_integer("<untyped byte>", 1, false);
    floats = {add({.kind = TypeKind::floating, .name = "__half", .size = 2}),
              add({.kind = TypeKind::floating, .name = "float", .size = 4}),
              add({.kind = TypeKind::floating, .name = "double", .size = 8})};
    add_integers();
    add_small_floats();
    for (const std::string name : {"char", "short", "int", "long", "long long"}) {
      const std::string stem = name == "long long" ? "longlong" : name;
      add_vectors(stem, by_name[name == "char" ? "signed char" : name]);
      add_vectors("u" + stem, by_name["unsigned " + name]);
    }
    add_vectors("float", floats[1]);
    add_vectors("double", floats[2]);
    uint3 = by_name["uint3"];
    add_alias("dim3", uint3);
  }

  std::map<std::string, TypeRef, std::less<>> by_name;
  std::array<std::array<TypeRef, 2>, 5> integers;  ///< By the logarithm of the size, and whether it is signed.
  std::array<TypeRef, 3> floats;
  TypeRef boolean, character, untyped, uint3;

 private:
  TypeRef add(SourceType type) {
    const SourceType& kept = types_.emplace_back(std::move(type));
    return by_name[kept.name] = TypeRef(TypeRef(), &kept);
  }
  TypeRef add_integer(const std::string& name, uint64_t size, bool is_signed) {
    return add({.kind = TypeKind::integer, .name = name, .size = size, .is_signed = is_signed});
  }
  void add_alias(const std::string& name, const TypeRef& type) {
    add({.kind = TypeKind::alias, .name = name, .target = type});
  }
  void add_vector(const std::string& name, const TypeRef& element, uint64_t width) {
    SourceType vector{.kind = TypeKind::structure, .name = name, .size = width * element->size};
    for (uint64_t i = 0; i < width; ++i) vector.members.push_back({{"xyzw"[i]}, element, i * element->size * 8});
    add(std::move(vector));
  }
  void add_vectors(const std::string& stem, const TypeRef& element) {
    for (uint64_t width = 1; width <= 4; ++width) add_vector(stem + std::to_string(width), element, width);
  }

  void add_integers() {
    uint64_t size = 1;
    for (const std::string name : {"char", "short", "int", "long", "__int128"}) {
      auto& pair = integers.at(std::countr_zero(size));
      pair = {add_integer("unsigned " + name, size, false), add_integer(size == 1 ? "signed char" : name, size, true)};
      add_alias(fmt::format("uint{}_t", size * 8), pair[0]);
      add_alias(fmt::format("int{}_t", size * 8), pair[1]);
      size *= 2;
    }
    add_integer("long long", 8, true);
    add_integer("unsigned long long", 8, false);
    add_alias("uint", integers[2][0]);
    for (const char* name : {"size_t", "uintptr_t"}) add_alias(name, integers[3][0]);
    for (const char* name : {"ptrdiff_t", "intptr_t"}) add_alias(name, integers[3][1]);
  }

  void add_small_floats() {
    add_vector("__half2", floats[0], 2);
    add_vector("__nv_bfloat162", add({.kind = TypeKind::floating, .name = "__nv_bfloat16", .size = 2}), 2);
    for (const std::string name : {"half", "half2", "nv_bfloat16", "nv_bfloat162"})
      add_alias(name, by_name["__" + name]);
    for (const char* name : {"__nv_fp8_e4m3", "__nv_fp8_e5m2"})
      add({.kind = TypeKind::floating, .name = name, .size = 1});
  }

  std::deque<SourceType> types_;
};

const BuiltInTypes& built_in() {
  static const BuiltInTypes kTypes;
  return kTypes;
}

/// Calls `visit` with the path to each named member, those of the type itself before those that it inherits, until
/// `visit` returns true.
void visit_members(const SourceType& type, const auto& visit) {
  using Path = std::vector<const ptx::SourceMember*>;
  std::set<const SourceType*> seen{&type};
  for (std::deque<std::pair<const SourceType*, Path>> pending{{&type, {}}}; !pending.empty(); pending.pop_front()) {
    auto& [owner, path] = pending.front();
    for (const ptx::SourceMember& member : owner->members) {
      path.push_back(&member);
      if (!member.name.empty() && visit(path)) return;
      const SourceType* inner = stripped(member.type).get();
      if (member.name.empty() && seen.insert(inner).second) pending.emplace_back(inner, path);
      path.pop_back();
    }
  }
}

}  // namespace

const TypeRef& stripped(const TypeRef& type) {
  const TypeRef* inner = &type;
  while ((*inner)->kind == TypeKind::alias || (*inner)->kind == TypeKind::qualified) inner = &(*inner)->target;
  return *inner;
}

uint64_t size_of(const TypeRef& type) {
  constexpr uint64_t kLargest = uint64_t{1} << 48;
  const SourceType& plain = *stripped(type);
  const __uint128_t size =
      plain.kind == TypeKind::array ? __uint128_t{plain.count} * size_of(plain.target) : plain.size;
  if (size > kLargest) throw Error("That is larger than any memory.");
  return static_cast<uint64_t>(size);
}

std::optional<isa::FloatFormat> float_format_of(const SourceType& type) {
  if (type.kind != TypeKind::floating && type.kind != TypeKind::structure) return std::nullopt;
  const bool is_floating = type.kind == TypeKind::floating;
  const auto of = isa::FloatFormat::of;
  if (type.size == 1 && type.name == "__nv_fp8_e4m3") return of(ptx::Type::e4m3x2);
  if (type.size == 1 && type.name == "__nv_fp8_e5m2") return of(ptx::Type::e5m2x2);
  if (type.size == 2 && (type.name == "__nv_bfloat16" || type.name == "__bf16")) return of(ptx::Type::bf16);
  if (type.size == 2 && (is_floating || type.name == "__half")) return of(ptx::Type::f16);
  if (is_floating && (type.size == 4 || type.size == 8)) return of(type.size == 4 ? ptx::Type::f32 : ptx::Type::f64);
  return std::nullopt;
}

bool is_integral(const SourceType& type) {
  return (type.kind == TypeKind::integer || type.kind == TypeKind::boolean || type.kind == TypeKind::enumeration) &&
         std::has_single_bit(type.size) && type.size <= sizeof(__int128_t);
}

bool is_scalar(const SourceType& type) {
  return is_integral(type) || type.kind == TypeKind::pointer || float_format_of(type);
}

bool has_members(const SourceType& type) { return type.kind == TypeKind::structure || type.kind == TypeKind::overlay; }

std::vector<const ptx::SourceMember*> path_to_member(const SourceType& type, std::string_view name) {
  std::vector<const ptx::SourceMember*> found;
  visit_members(type, [&](const auto& path) {
    if (path.back()->name == name) found = path;
    return !found.empty();
  });
  return found;
}

std::vector<std::string> member_names(const SourceType& type) {
  std::vector<std::string> names;
  visit_members(type, [&](const auto& path) {
    names.push_back(path.back()->name);
    return false;
  });
  return names;
}

const TypeRef& integer_type(uint64_t size, bool is_signed) {
  return built_in().integers.at(std::countr_zero(size))[is_signed ? 1 : 0];
}
const TypeRef& float_type(uint64_t size) { return built_in().floats.at(size / 4); }
const TypeRef& bool_type() { return built_in().boolean; }
const TypeRef& char_type() { return built_in().character; }
const TypeRef& uint3_type() { return built_in().uint3; }
const TypeRef& untyped_byte() { return built_in().untyped; }

TypeRef built_in_type(std::string_view name) {
  const auto found = built_in().by_name.find(name);
  return found == built_in().by_name.end() ? nullptr : found->second;
}

TypeRef pointer_to(TypeRef target, ptx::Space space) {
  return std::make_shared<SourceType>(
      SourceType{.kind = TypeKind::pointer, .size = sizeof(uint64_t), .target = std::move(target), .space = space});
}

TypeRef array_of(TypeRef element, uint64_t count) {
  return std::make_shared<SourceType>(
      SourceType{.kind = TypeKind::array, .target = std::move(element), .count = count});
}

const TypeRef& type_for(ptx::Type type) {
  if (type == ptx::Type::pred) return bool_type();
  if (type == ptx::Type::f16 || type == ptx::Type::f32 || type == ptx::Type::f64) return float_type(ptx::size_of(type));
  // Compilers declare every integer as bits or as unsigned, and most are `int`.
  return integer_type(ptx::size_of(type), true);
}

TypeRef type_for(const ptx::Variable& variable) {
  const TypeRef& element = variable.type == ptx::Type::b8 ? untyped_byte() : type_for(variable.type);
  return variable.size == element->size ? element : array_of(element, variable.size / element->size);
}

}  // namespace warpsan::values
