// The types that every program has, and questions about any type.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "isa/float_format.h"
#include "ptx/module.h"
#include "ptx/source.h"

namespace warpsan::values {

using ptx::SourceType;
using ptx::TypeRef;
using TypeKind = SourceType::Kind;

/// Without typedefs and qualifiers.
const TypeRef& stripped(const TypeRef& type);
/// Throws an Error if it is larger than any memory.
uint64_t size_of(const TypeRef& type);

// These expect a stripped type.
/// Also that of a struct such as `__half`.
std::optional<isa::FloatFormat> float_format_of(const SourceType& type);
bool is_integral(const SourceType& type);
bool is_scalar(const SourceType& type);
bool has_members(const SourceType& type);

/// The members that lead to `name`, through bases and anonymous members. Empty if there is none.
std::vector<const ptx::SourceMember*> path_to_member(const SourceType& type, std::string_view name);
std::vector<std::string> member_names(const SourceType& type);

/// `size` is 1, 2, 4, 8 or 16.
const TypeRef& integer_type(uint64_t size, bool is_signed);
const TypeRef& float_type(uint64_t size);
const TypeRef& bool_type();
const TypeRef& char_type();
const TypeRef& uint3_type();
/// An element of a PTX array that has no DWARF.
const TypeRef& untyped_byte();
/// "unsigned long", "uint8_t", "float4", "__half"... Null for any other name.
TypeRef built_in_type(std::string_view name);

TypeRef pointer_to(TypeRef target, ptx::Space space = ptx::Space::generic);
TypeRef array_of(TypeRef element, uint64_t count);
const TypeRef& type_for(ptx::Type type);
TypeRef type_for(const ptx::Variable& variable);

}  // namespace warpsan::values
