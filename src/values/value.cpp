#include "values/value.h"

#include <fmt/format.h>

#include "values/number.h"
#include "values/printing.h"
#include "values/types.h"

namespace warpsan::values {
namespace {

constexpr unsigned kWidestBitField = 64;

uint64_t bytes_spanned(const Value& field) { return (field.first_bit + field.bits + 7) / 8; }
Bits mask_of(const Value& field) { return ((Bits{1} << field.bits) - 1) << field.first_bit; }

/// Moves a bit-field out of the bytes that it spans.
Bytes unpacked(const Bytes& span, const Value& field) {
  const auto extract = [&](const std::string& bytes, bool is_signed) {
    const Bits bits = extended(bits_in(bytes) >> field.first_bit, field.bits, is_signed);
    return bytes_from(bits, size_of(field));
  };
  const bool is_undefined = (bits_in(span.undefined) & mask_of(field)) != 0;
  return {extract(span.data, stripped(field.type)->is_signed), is_undefined ? extract(span.undefined, true) : ""};
}

Value part_of(const Value& whole, Value part, uint64_t offset) {
  part.is_optimised_out = whole.is_optimised_out;
  if (whole.address) {
    part.address = *whole.address + offset;
  } else if (!whole.is_optimised_out) {
    const uint64_t size = part.bits == 0 ? size_of(part) : bytes_spanned(part);
    part.bytes = slice(whole.bytes, offset, size);
    if (part.bytes.data.size() != size) throw Error("That is outside the value, which is not in memory.");
    if (part.bits != 0) part.bytes = unpacked(part.bytes, part);
  }
  return part;
}

uint64_t address_held(const Value& value, const SourceType& type, const StoppedThread& thread) {
  const Bytes bytes = bytes_of(value, thread);
  if (bits_in(bytes.undefined) != 0) throw Error("The address is uninitialised.");
  const auto address = static_cast<uint64_t>(bits_in(bytes.data));
  return type.space == ptx::Space::generic ? address : thread.generic_address(type.space, address);
}

}  // namespace

Bytes bytes_in(Word word, uint64_t size) {
  return {bytes_from(word.bits, size), word.undefined == 0 ? "" : bytes_from(word.undefined, size)};
}

Bytes slice(const Bytes& bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.data.size() || size > bytes.data.size() - offset) return {};
  return {bytes.data.substr(offset, size), bytes.undefined.empty() ? "" : bytes.undefined.substr(offset, size)};
}

void append(Bytes& bytes, const Bytes& more) {
  if (!more.undefined.empty()) {
    bytes.undefined.resize(bytes.data.size());
    bytes.undefined += more.undefined;
  }
  bytes.data += more.data;
  if (!bytes.undefined.empty()) bytes.undefined.resize(bytes.data.size());
}

uint64_t size_of(const Value& value) { return size_of(value.type); }

Bytes bytes_of(const Value& value, const StoppedThread& thread) {
  if (value.is_optimised_out) throw Error("The value has been optimised out.");
  if (!value.address) return value.bytes;
  if (value.bits != 0) return unpacked(thread.read_memory(*value.address, bytes_spanned(value)), value);
  const uint64_t size = size_of(value);
  if (size > Value::kMaxBytes)
    throw Error(fmt::format("The value has {} bytes, and no more than {} are read at once.", size, Value::kMaxBytes));
  return size == 0 ? Bytes{} : thread.read_memory(*value.address, size);
}

uint64_t address_in(const Value& value, const StoppedThread& thread) {
  const SourceType& type = *stripped(value.type);
  if (type.kind == TypeKind::pointer || type.kind == TypeKind::reference || is_integral(type))
    return address_held(value, type, thread);
  if (!value.address)
    throw Error(fmt::format("A value of type `{}` that is not in memory has no address.", type_name(*value.type)));
  return *value.address;
}

Value snapshot(const Value& value, const StoppedThread& thread) {
  if (value.is_optimised_out || size_of(value) > Value::kMaxBytes) return value;
  return {value.type, bytes_of(value, thread)};
}

void store(const Value& place, const std::string& bytes, StoppedThread& thread) {
  if (place.address && place.bits != 0) {
    const Bits around = bits_in(thread.read_memory(*place.address, bytes_spanned(place)).data) & ~mask_of(place);
    const Bits field = (bits_in(bytes) << place.first_bit) & mask_of(place);
    thread.write_memory(*place.address, bytes_from(around | field, bytes_spanned(place)));
  } else if (place.address) {
    thread.write_memory(*place.address, bytes);
  } else if (place.in_register) {
    // A register may be wider than its variable.
    const Bits bits = extended(bits_in(bytes), bytes.size() * 8, stripped(place.type)->is_signed);
    thread.write_register(*place.in_register, static_cast<uint64_t>(bits));
  } else {
    throw Error("Only what is in memory or in a register can be assigned to. A kernel's parameters are read-only.");
  }
}

Value referent(Value value, const StoppedThread& thread) {
  if (stripped(value.type)->kind != TypeKind::reference) return value;
  return pointee(value, thread);
}

Value pointee(const Value& pointer, const StoppedThread& thread) {
  const TypeRef& target = stripped(pointer.type)->target;
  if (pointer.is_optimised_out) return {.type = target, .is_optimised_out = true};
  return {.type = target, .address = address_in(pointer, thread)};
}

Value member_of(const Value& whole, const ptx::SourceMember& member) {
  Value part{.type = member.type};
  if (member.bits != 0 && member.bits <= kWidestBitField && is_integral(*stripped(member.type))) {
    part.first_bit = member.first_bit % 8;
    part.bits = member.bits;
  }
  return part_of(whole, std::move(part), member.first_bit / 8);
}

std::optional<Value> member_named(const Value& whole, std::string_view name) {
  std::optional<Value> part;
  for (const ptx::SourceMember* member : path_to_member(*stripped(whole.type), name))
    part = member_of(part ? *part : whole, *member);
  return part;
}

Value element_of(const Value& array, int64_t index) {
  const SourceType& type = *stripped(array.type);
  if (!array.address && !array.is_optimised_out && static_cast<uint64_t>(index) >= type.count)
    throw Error(fmt::format("The index {} is outside the array of {}, which is not in memory.", index, type.count));
  return part_of(array, {.type = type.target}, static_cast<uint64_t>(index) * size_of(type.target));
}

}  // namespace warpsan::values
