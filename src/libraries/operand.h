// A buffer that a call is given.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "findings/evidence/library.h"
#include "libraries/element.h"
#include "libraries/shape.h"
#include "runtime/call.h"

namespace warpsan::libraries {

struct Argument {
  const char* name = "";
  uint32_t position = 0;
  int64_t value = 0;

  findings::LibraryArgument evidence() const { return {name, position, value}; }
};

enum class Batching : uint8_t { none, strided, array };

struct Operand {
  using Role = findings::BadLibraryBuffer::Role;
  enum class Place : uint8_t {
    device,
    host,
    anywhere,
    staged,  ///< It was read at the call, into `staged`.
  };

  uint64_t element_bytes() const { return opaque_bytes != 0 ? opaque_bytes : size_of(type); }
  /// From its start to the last byte that is used. It saturates.
  uint64_t bytes() const { return std::min(shape.extent(), INT64_MAX / element_bytes()) * element_bytes(); }
  /// One of several scalars.
  Operand element(int64_t index) const {
    Operand one = *this;
    one.shape = Shape::vector(1);
    one.pointer.value += index * size_of(type);
    std::copy_n(staged.begin() + index * size_of(type), size_of(type), one.staged.begin());
    return one;
  }

  Argument pointer;
  Type type = Type::f32;
  Shape shape = Shape::vector(1);
  Role role = Role::vector;
  Place place = Place::device;
  Batching batching = Batching::none;
  int64_t stride = 0;            ///< From one entry of a batch to the next, in elements.
  uint64_t opaque_bytes = 0;     ///< For elements of no type, which are only copied.
  runtime::Caller pointer_mode;  ///< The call that decided a scalar's place, if any did.
  alignas(Number) std::array<std::byte, 5 * sizeof(double)> staged{};
};

}  // namespace warpsan::libraries
