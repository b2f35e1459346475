#include "compile/tensor_map.h"

#include <algorithm>
#include <optional>

#include "support/align.h"
#include "support/swizzle.h"

namespace warpsan::compile {
namespace {

using Cause = findings::DeviceAbort::Cause;
using Coordinates = decltype(TensorCopy::start);

constexpr uint32_t kLineBytes = 128;
constexpr uint64_t kMostBoxBytes = 256 << 10;
// In every 16 bits, whatever the type (observed).
constexpr uint32_t kOutOfBoundsNan = 0x7FF77FF7;

/// Rows that are narrower than the swizzle's span are that far apart all the same (observed).
uint32_t row_pitch(const TensorMap& map) { return std::max(map.row_bytes(), map.swizzle_bytes()); }

int64_t size_of(const TensorMap& map, unsigned dimension) { return int64_t{map.sizes[dimension] - 1} + 1; }

bool is_sound(const TensorMap& map) {
  return map.seal == TensorMap::kSeal && map.element <= TensorMap::Element::tf32_ftz &&
         map.swizzle <= TensorMap::kWidestSwizzle && map.last_dimension < TensorMap::kMaxRank &&
         std::count(map.steps.begin(), map.steps.begin() + map.last_dimension + 1, 0) == 0 &&
         map.row_bytes() % TensorCopy::kPieceBytes == 0 && map.rows() * map.row_bytes() <= kMostBoxBytes;
}

std::optional<Cause> fault_in(const TensorCopy& copy) {
  const TensorMap& map = copy.map;
  if (!is_sound(map)) return Cause::bad_tensor_map;
  if (map.last_dimension + 1U != copy.rank || map.is_im2col != copy.is_im2col) return Cause::tensor_shape;
  if (copy.shared_address % kLineBytes != 0) return Cause::tensor_alignment;
  const bool stores_before_start = copy.is_load == 0 && copy.is_im2col == 0 && std::ranges::min(copy.start) < 0;
  if (copy.start[0] * map.element_bytes() % TensorCopy::kPieceBytes != 0 || stores_before_start)
    return Cause::tensor_coordinates;
  return std::nullopt;
}

Coordinates start_of_tiled_row(const TensorCopy& copy, uint32_t row) {
  const TensorMap& map = copy.map;
  Coordinates at = copy.start;
  for (unsigned dimension = 1; dimension < copy.rank; ++dimension) {
    const uint32_t count = divide_up(map.box[dimension], map.steps[dimension]);
    at[dimension] += int64_t{row % count} * map.steps[dimension];
    row /= count;
  }
  return at;
}

/// PTX ISA, "im2col mode": the pixels run through the bounding box, and on into the next image.
Coordinates start_of_pixel(const TensorCopy& copy, int64_t pixel) {
  const TensorMap& map = copy.map;
  Coordinates at = copy.start;
  for (unsigned dimension = 1; dimension + 1 < copy.rank; ++dimension) {
    const int64_t step = map.steps[dimension];
    const int64_t first = map.lower_corner[dimension - 1];
    const int64_t last = size_of(map, dimension) - 1 + map.upper_corner[dimension - 1];
    const int64_t in_first_run = std::max<int64_t>((last - at[dimension]) / step + 1, 1);
    const int64_t in_later_runs = std::max<int64_t>((last - first) / step + 1, 1);
    const int64_t later = pixel - in_first_run;
    at[dimension] = later < 0 ? at[dimension] + pixel * step : first + later % in_later_runs * step;
    at[dimension] += copy.filter_offsets[dimension - 1];
    pixel = later < 0 ? 0 : later / in_later_runs + 1;
  }
  at[copy.rank - 1] += pixel;
  return at;
}

}  // namespace

unsigned TensorMap::element_bytes() const {
  constexpr std::array<uint8_t, 13> kBytes{1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return kBytes.at(static_cast<size_t>(element));
}

uint64_t TensorMap::rows() const {
  if (is_im2col != 0) return box[1];
  uint64_t count = 1;
  for (unsigned dimension = 1; dimension <= last_dimension; ++dimension)
    count *= divide_up(box[dimension], steps[dimension]);
  return count;
}

TensorCopy::Outline TensorCopy::outline() const {
  if (const auto fault = fault_in(*this)) return {.is_faulty = 1, .fault = *fault};
  return {.bytes = map.rows() * map.row_bytes(),
          .shared_bytes = align_up(map.rows() * row_pitch(map), kLineBytes),
          .element = static_cast<uint64_t>(map.element),
          .fill = map.fills_with_nan != 0 ? kOutOfBoundsNan : 0};
}

TensorCopy::Piece TensorCopy::piece() const {
  const uint32_t place = swizzled(shared_address + offset, map.swizzle_bytes()) - shared_address;
  const uint32_t row = place / row_pitch(map), column = place % row_pitch(map);
  if (row >= map.rows() || column >= map.row_bytes()) return {};

  const Coordinates at = is_im2col != 0 ? start_of_pixel(*this, row) : start_of_tiled_row(*this, row);
  const int64_t byte = at[0] * map.element_bytes() + column;
  Piece piece{.is_in_box = 1, .address = map.address + byte};
  for (unsigned dimension = 1; dimension < rank; ++dimension) {
    if (at[dimension] < 0 || at[dimension] >= size_of(map, dimension)) return piece;
    piece.address += at[dimension] * map.strides[dimension - 1];
  }
  if (byte >= 0) piece.bytes = std::clamp<int64_t>(size_of(map, 0) * map.element_bytes() - byte, 0, kPieceBytes);
  return piece;
}

}  // namespace warpsan::compile
