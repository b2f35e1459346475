// The part of SourceReader that reads types.
#include "ptx/debug_info/source_reader.h"

namespace warpsan::ptx {
namespace {

using Kind = SourceType::Kind;

TypeRef pointing_to(const SourceType& type) { return {TypeRef(), &type}; }

TypeRef void_type() {
  static const SourceType kVoid{.name = "void"};
  return pointing_to(kVoid);
}

std::optional<Dwarf_Word> wide_number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) == 0 ? std::optional(number) : std::nullopt;
}

Kind kind_of_base_type(Dwarf_Die& entry) {
  const uint32_t encoding = number_of(entry, DW_AT_encoding);
  if (encoding == DW_ATE_boolean) return Kind::boolean;
  return encoding == DW_ATE_float ? Kind::floating : Kind::integer;
}

std::optional<Kind> kind_of(Dwarf_Die& entry) {
  switch (dwarf_tag(&entry)) {
    case DW_TAG_base_type:
      return kind_of_base_type(entry);
    case DW_TAG_unspecified_type:
      return Kind::nothing;
    case DW_TAG_enumeration_type:
      return Kind::enumeration;
    case DW_TAG_pointer_type:
      return Kind::pointer;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return Kind::reference;
    case DW_TAG_array_type:
      return Kind::array;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
      return Kind::structure;
    case DW_TAG_union_type:
      return Kind::overlay;
    case DW_TAG_subroutine_type:
      return Kind::function;
    case DW_TAG_typedef:
      return Kind::alias;
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
      return Kind::qualified;
    default:
      return std::nullopt;
  }
}

std::string qualifier_of(Dwarf_Die& entry) {
  if (dwarf_tag(&entry) == DW_TAG_const_type) return "const";
  return dwarf_tag(&entry) == DW_TAG_volatile_type ? "volatile" : "__restrict__";
}

/// PTX Writer's Guide to Interoperability, "CUDA-Specific DWARF Definitions".
Space space_of(Dwarf_Die& pointer) {
  switch (number_of(pointer, DW_AT_address_class)) {
    case 4:
      return Space::constant;
    case 5:
      return Space::global;
    case 6:
      return Space::local;
    case 8:
      return Space::shared;
    default:
      return Space::generic;
  }
}

uint64_t count_of(Dwarf_Die& subrange) {
  if (const auto last = wide_number_of(subrange, DW_AT_upper_bound)) return *last + 1;
  const uint64_t count = wide_number_of(subrange, DW_AT_count).value_or(0);
  return count == ~uint64_t{0} ? 0 : count;
}

/// Nothing for a virtual base that must be looked up in the object.
std::optional<uint64_t> offset_of(Dwarf_Die& member) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&member, DW_AT_data_member_location, &attribute) == nullptr) return 0;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  const bool is_fixed = dwarf_getlocation(&attribute, &steps, &count) == 0 && count == 1;
  return is_fixed && steps->atom == DW_OP_plus_uconst ? std::optional(steps->number) : std::nullopt;
}

}  // namespace

void SourceReader::add_type(Dwarf_Die& entry, const std::string& prefix) {
  const std::optional<Kind> kind = kind_of(entry);
  if (!kind) return;
  const bool is_address = kind == Kind::pointer || kind == Kind::reference;
  const uint32_t encoding = number_of(entry, DW_AT_encoding);
  types_[dwarf_dieoffset(&entry)] = &program_.types.emplace_back(
      SourceType{.kind = *kind,
                 .name = kind == Kind::qualified ? qualifier_of(entry) : source_name(entry, prefix),
                 .size = is_address ? sizeof(uint64_t) : wide_number_of(entry, DW_AT_byte_size).value_or(0),
                 .is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char,
                 .target = void_type(),
                 .space = space_of(entry)});
}

TypeRef SourceReader::type_of(Dwarf_Die& entry) const {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr) return void_type();
  const auto found = types_.find(dwarf_dieoffset(&type));
  return found == types_.end() ? void_type() : pointing_to(*found->second);
}

void SourceReader::complete_type(Dwarf_Die& entry, SourceType& type) {
  type.target = type_of(entry);
  if (type.kind == Kind::array) return complete_array(entry, type);
  walk(entry, [&](Dwarf_Die& child, unsigned /*depth*/) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_member || tag == DW_TAG_inheritance) add_member(child, type);
    if (tag != DW_TAG_enumerator) return false;
    const auto value = static_cast<int64_t>(wide_number_of(child, DW_AT_const_value).value_or(0));
    type.enumerators.push_back({source_name(child), value});
    type.is_signed = type.is_signed || value < 0;  // nvcc does not give the underlying type.
    return false;
  });
}

/// `T[2][3]` is one entry, with a subrange for each dimension.
void SourceReader::complete_array(Dwarf_Die& entry, SourceType& array) {
  SourceType* innermost = nullptr;
  walk(entry, [&](Dwarf_Die& child, unsigned /*depth*/) {
    if (dwarf_tag(&child) != DW_TAG_subrange_type) return false;
    SourceType& next = innermost == nullptr
                           ? array
                           : program_.types.emplace_back(SourceType{.kind = Kind::array, .target = innermost->target});
    if (innermost != nullptr) innermost->target = pointing_to(next);
    next.count = count_of(child);
    innermost = &next;
    return false;
  });
}

void SourceReader::add_member(Dwarf_Die& entry, SourceType& owner) const {
  const std::optional<uint64_t> offset = offset_of(entry);
  if (!offset || dwarf_hasattr(&entry, DW_AT_declaration) != 0) return;
  SourceMember member{.name = source_name(entry),
                      .type = type_of(entry),
                      .first_bit = *offset * 8 + wide_number_of(entry, DW_AT_data_bit_offset).value_or(0),
                      .bits = number_of(entry, DW_AT_bit_size)};
  // DWARF 2 counts a bit-field's offset from the top of its storage unit.
  if (const auto from_top = wide_number_of(entry, DW_AT_bit_offset))
    member.first_bit += uint64_t{number_of(entry, DW_AT_byte_size)} * 8 - *from_top - member.bits;
  // nvcc describes a class as the C struct that it becomes, in which a base is a member with a made-up name.
  member.is_base =
      dwarf_tag(&entry) == DW_TAG_inheritance || member.name.starts_with("__b_") || member.name.starts_with("__v_");
  if (member.is_base) member.name.clear();
  owner.members.push_back(std::move(member));
}

/// Only damaged DWARF has a type that stands for itself. With none, following `target` always ends.
void SourceReader::cut_endless_chains() {
  constexpr unsigned kLongestChain = 200;
  for (SourceType& type : program_.types) {
    const SourceType* link = &type;
    for (unsigned length = 0; link != nullptr && length < kLongestChain; ++length) link = link->target.get();
    if (link != nullptr) type.target = void_type();
  }
}

}  // namespace warpsan::ptx
