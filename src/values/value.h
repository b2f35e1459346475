#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ptx/source.h"
#include "values/stopped_thread.h"

namespace warpsan::values {

/// A typed value, or the place of one. Memory is read only when the bytes are needed, so a value that has an address
/// shows what is there at that time. It must not outlive the module that its type comes from.
struct Value {
  /// No more than this is read at once. Larger arrays are still printed and indexed, an element at a time.
  static constexpr uint64_t kMaxBytes = 1 << 20;

  ptx::TypeRef type;
  Bytes bytes;  ///< Unless it has an address.
  std::optional<uint64_t> address;
  std::optional<uint32_t> in_register;
  uint32_t first_bit = 0;  ///< Of a bit-field in memory, from its address.
  uint32_t bits = 0;       ///< Of a bit-field.
  bool is_optimised_out = false;
};

struct NamedValue {
  std::string name;
  Value value;
};

// All of these throw an Error if they cannot do it.

uint64_t size_of(const Value& value);
Bytes bytes_of(const Value& value, const StoppedThread& thread);
/// What a pointer or an integer holds, or where an array or struct is.
uint64_t address_in(const Value& value, const StoppedThread& thread);
/// With the bytes that it has now, for the history. One of more than kMaxBytes stays as it is.
Value snapshot(const Value& value, const StoppedThread& thread);
/// `bytes` has the size of `place`.
void store(const Value& place, const std::string& bytes, StoppedThread& thread);

/// What a reference refers to; any other value is itself.
Value referent(Value value, const StoppedThread& thread);
Value pointee(const Value& pointer, const StoppedThread& thread);
Value member_of(const Value& whole, const ptx::SourceMember& member);
/// Nothing if it has no such member.
std::optional<Value> member_named(const Value& whole, std::string_view name);
/// In memory, `index` may be outside the array.
Value element_of(const Value& array, int64_t index);

/// The low bytes of `word`.
Bytes bytes_in(Word word, uint64_t size);
/// Empty for a range that `bytes` does not hold.
Bytes slice(const Bytes& bytes, uint64_t offset, uint64_t size);
void append(Bytes& bytes, const Bytes& more);

}  // namespace warpsan::values
