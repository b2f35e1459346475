// Classifies the addresses of a warp, so that accesses need no work for each lane where the pattern is regular.
#include <algorithm>
#include <type_traits>

#include "engine/handlers.h"
#include "engine/run/results.h"

namespace warpsan::engine {
namespace {

using isa::Lanes;
using isa::Op;
using memory::AccessPattern;
using Shape = AccessPattern::Shape;

static_assert(sizeof(LocatedLanes) <= compile::kPatternRegisterBytes);

// Keeps every product below within 32 bits.
constexpr uint32_t kMaxLinearStride = 1 << 24;

template <class Index>
uint64_t scaled(Index index, uint32_t scale) {
  return static_cast<uint64_t>(static_cast<int64_t>(index)) * scale;
}

/// The commonest case by far: all lanes active, and evenly spaced.
template <class Index>
bool locate_linear(const Index* __restrict indices, uint32_t scale, LocatedLanes& __restrict out) {
  using Unsigned = std::make_unsigned_t<Index>;
  const auto first = static_cast<Unsigned>(indices[0]);
  const Unsigned step = static_cast<Unsigned>(indices[1]) - first;
  if (step >= kMaxLinearStride || uint64_t{step} * scale >= kMaxLinearStride) return false;
  if (static_cast<Unsigned>(indices[kWarpSize - 1]) - first != (kWarpSize - 1) * step) return false;
  if (indices[kWarpSize - 1] < indices[0]) return false;

  Unsigned differences = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    differences |= (static_cast<Unsigned>(indices[lane]) - first) ^ (lane * static_cast<uint32_t>(step));
  }
  if (differences != 0) return false;
  const auto stride = static_cast<uint32_t>(step * scale);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) out.offsets[lane] = lane * stride;
  out.lowest = scaled(indices[0], scale);
  out.span = (kWarpSize - 1) * stride;
  out.offset_bits = out.stride = stride;
  out.shape = stride == 0 ? Shape::uniform : Shape::linear;
  return true;
}

template <class Index>
[[gnu::noinline]] void locate_far_apart(const Index* indices, uint32_t scale, LocatedLanes& out) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t offset = scaled(indices[lane], scale) - out.lowest;
    out.offsets[lane] = static_cast<uint32_t>(offset);
    out.upper_offsets[lane] = offset >> 32;
  }
  out.span = out.offset_bits = ~0U;
  out.shape = Shape::far_apart;
}

Shape shape_of_full_warp(LocatedLanes& pattern) {
  constexpr unsigned kRow = AccessPattern::kRowLanes;
  const uint32_t* offsets = pattern.offsets.data();
  const uint32_t stride = pattern.stride = offsets[1] - offsets[0];
  if (stride >= kMaxLinearStride || offsets[kRow - 1] - offsets[0] != (kRow - 1) * stride) return Shape::scattered;
  uint32_t differences = 0;
  for (unsigned row = 0; row < kWarpSize; row += kRow) {
#pragma GCC unroll 1
    for (unsigned lane = 0; lane < kRow; ++lane) differences |= (offsets[row + lane] - offsets[row]) ^ (lane * stride);
  }
  return differences == 0 ? Shape::rows : Shape::scattered;
}

template <class Simd>
Shape shape_of_partial_warp(LocatedLanes& pattern, LaneMask active, uint32_t* __restrict scratch) {
  const unsigned first = first_lane(active);
  const unsigned second = first_lane(active & (active - 1));
  const uint32_t stride = pattern.stride = pattern.offsets[second] / (second - first);
  if (stride == 0 || stride >= kMaxLinearStride) return Shape::scattered;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    scratch[lane] = pattern.offsets[lane] != (lane - first) * stride ? ~0U : 0;
  return (Simd::mask_of(scratch) & active) == 0 ? Shape::linear : Shape::scattered;
}

template <class Simd, class Index>
void locate_any(Warp& warp, const Index* indices, uint32_t scale, LocatedLanes& __restrict out) {
  using Unsigned = std::make_unsigned_t<Index>;
  if (warp.active != kAllLanes) {
    auto* active_only = warp.block->scratch<Index>();
    std::fill_n(active_only, kWarpSize, indices[first_lane(warp.active)]);
    Simd::blend(active_only, indices, warp.active);
    indices = active_only;
  }
  Index lowest = indices[0];
  Index highest = lowest;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    lowest = std::min(lowest, indices[lane]);
    highest = std::max(highest, indices[lane]);
  }
  out.lowest = scaled(lowest, scale);
  const uint64_t range = static_cast<Unsigned>(highest) - static_cast<Unsigned>(lowest);
  if (range >= AccessPattern::kMaxSpan || range * scale >= AccessPattern::kMaxSpan) {
    locate_far_apart(indices, scale, out);
    return;
  }
  uint32_t bits = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    bits |= out.offsets[lane] = (static_cast<uint32_t>(indices[lane]) - static_cast<uint32_t>(lowest)) * scale;
  }
  out.span = range * scale;
  out.offset_bits = bits;
  if (range == 0) {
    out.stride = 0;
    out.shape = Shape::uniform;
  } else if (warp.active == kAllLanes) {
    out.shape = shape_of_full_warp(out);
  } else {
    out.shape = shape_of_partial_warp<Simd>(out, warp.active, warp.block->scratch<uint32_t>(1));
  }
}

template <class Index>
struct Locate {
  template <class Simd>
  static void run(const Op* op, Lanes& lanes) {
    const Index* indices = lanes.at<Index>(op->slots[1]);
    LocatedLanes& out = *lanes.at<LocatedLanes>(op->slots[0]);
    if (lanes.active != kAllLanes || !locate_linear(indices, op->options, out)) {
      locate_any<Simd>(Warp::of(lanes), indices, op->options, out);
    }
    run_next(op, lanes);
  }
};

}  // namespace

void bind(Op& op, const compile::Locate& action) {
  using Index = compile::Locate::Index;
  op.options = action.scale;
  if (action.index == Index::s32) op.handler = isa::handler_for<Locate<int32_t>>();
  if (action.index == Index::u32) op.handler = isa::handler_for<Locate<uint32_t>>();
  if (action.index == Index::s64) op.handler = isa::handler_for<Locate<int64_t>>();
}

}  // namespace warpsan::engine
