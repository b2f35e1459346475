// What is wrong with a call of cuBLAS or cuRAND.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "findings/evidence/host.h"
#include "findings/evidence/undefined.h"

namespace warpsan::findings {

struct LibraryArgument {
  std::string name;       ///< As the library's manual has it: "lda".
  uint32_t position = 0;  ///< From 0.
  int64_t value = 0;

  void serialize(auto& archive) { archive(name, position, value); }
};

/// An argument that the library refuses.
struct BadLibraryArgument {
  enum class Problem : uint8_t {
    bad_value,
    out_of_range,  ///< A real number, whose value is left out. It must be above 0 and at most `limit`.
    null_pointer,
    too_small,          ///< It must be at least `limit`.
    too_large,          ///< It must be at most `limit`.
    leading_dimension,  ///< Of a matrix with `limit` rows and `columns` columns.
    zero_increment,
    not_multiple,     ///< Of `limit`.
    wrong_generator,  ///< `detail` is the generator's type.
    types,            ///< `detail` lists them.
    in_place,         ///< An input is also the output, in another layout.
    mismatched_shape,
  };

  HostCall call;
  Problem problem = Problem::bad_value;
  LibraryArgument argument;
  int64_t limit = 0, columns = 0;
  std::string detail;
  bool is_tolerated = false;  ///< By the library, although not by its manual.

  void serialize(auto& archive) { archive(call, problem, argument, limit, columns, detail, is_tolerated); }
};

/// Memory that a call was given, and cannot use as it would.
struct BadLibraryBuffer {
  enum class Problem : uint8_t {
    past_end,  ///< The call needs `bytes` from the pointer, where there are `available`.
    freed,
    not_device,
    not_host,
    other_device,  ///< With no peer access.
    misaligned,
    undefined,      ///< Element (`row`, `column`) comes from `source`.
    same_as_input,  ///< An output starts where the input `other` does.
  };
  enum class Role : uint8_t { vector, matrix, scalar, pointer_array };

  HostCall call;
  Problem problem = Problem::past_end;
  LibraryArgument argument, other;
  Role role = Role::vector;
  bool reads = false, writes = false;
  Pointee pointer;
  std::optional<int64_t> batch;
  int64_t rows = 0, columns = 0;  ///< A vector has one row.
  int64_t step = 0;               ///< From one column to the next, in elements.
  uint32_t element_bytes = 0;
  uint64_t bytes = 0, available = 0;
  int64_t row = 0, column = 0;
  std::optional<UndefinedSource> source;
  std::optional<Origin> pointer_mode;  ///< For a scalar, where the mode was last set.
  bool is_tolerated = false;           ///< By the library, although not by its manual.

  void serialize(auto& archive) {
    archive(call, problem, argument, other, role, reads, writes, pointer, batch, rows, columns, step, element_bytes,
            bytes, available, row, column, source, pointer_mode, is_tolerated);
  }
};

}  // namespace warpsan::findings
