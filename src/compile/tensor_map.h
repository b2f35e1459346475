// What a CUtensorMap holds here, and which bytes a tensor copy moves. PTX ISA, "Tensors".
#pragma once

#include <array>
#include <cstdint>

#include "findings/evidence/device.h"

namespace warpsan::compile {

/// The layout is opaque to programs. Each field that `tensormap.replace` can set is a plain number, in its terms.
struct TensorMap {
  static constexpr unsigned kMaxRank = 5;
  static constexpr uint8_t kWidestSwizzle = 3;  ///< Of 128 bytes.
  static constexpr uint32_t kSeal = 0x7E4504A9;

  enum class Element : uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16, tf32, tf32_ftz };

  uint64_t address = 0;
  std::array<uint64_t, kMaxRank - 1> strides{};  ///< In bytes, from the second dimension on.
  std::array<uint32_t, kMaxRank> sizes{};        ///< 0 stands for 2^32.
  uint32_t seal = 0;
  std::array<uint16_t, kMaxRank> box{};  ///< For im2col: the channels, then the pixels.
  std::array<int16_t, kMaxRank - 2> lower_corner{}, upper_corner{};
  std::array<uint8_t, kMaxRank> steps{};
  uint8_t last_dimension = 0;
  Element element = Element::u8;
  uint8_t swizzle = 0;
  uint8_t fills_with_nan = 0;
  uint8_t is_im2col = 0;

  unsigned element_bytes() const;
  uint32_t swizzle_bytes() const { return 16U << swizzle; }
  uint32_t row_bytes() const { return box[0] * element_bytes(); }
  uint64_t rows() const;
};

/// One copy, as the sources of an `Evaluate`.
struct TensorCopy {
  static constexpr unsigned kPieceBytes = 16;

  /// What holds for the whole copy.
  struct Outline {
    uint64_t is_faulty = 0;
    findings::DeviceAbort::Cause fault{};
    uint64_t bytes = 0;         ///< What an mbarrier is told.
    uint64_t shared_bytes = 0;  ///< With the gaps that narrow rows leave.
    uint64_t element = 0;
    uint64_t fill = 0;  ///< A word of what stands for elements outside the tensor.
  };

  /// The 16 bytes at `offset` in shared memory.
  struct Piece {
    uint64_t is_in_box = 0;
    uint64_t address = 0;
    uint64_t bytes = 0;  ///< Those that are inside the tensor.
  };

  TensorMap map;
  uint64_t rank = 0, is_im2col = 0, is_load = 0;
  uint64_t shared_address = 0;
  std::array<int64_t, TensorMap::kMaxRank> start{};
  std::array<int64_t, TensorMap::kMaxRank - 2> filter_offsets{};
  uint64_t offset = 0;

  Outline outline() const;
  Piece piece() const;
};

}  // namespace warpsan::compile
