// PTX ISA, "atom" and "mbarrier". Lanes take their turns in the order that the seed chooses.
#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "compile/reserved_shared.h"
#include "engine/access/dispatch.h"
#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/race_check/block_races.h"
#include "engine/run/grid.h"
#include "engine/run/order.h"
#include "engine/undefined/in_memory.h"
#include "isa/float_arithmetic.h"
#include "isa/small_floats.h"

namespace warpsan::engine {
namespace {

using compile::AtomicOp;
using compile::MbarrierBits;
using isa::Op;
using ptx::Type;
using Shape = memory::AccessPattern::Shape;

/// Each half of a packed pair, or a lone half.
template <class Format, AtomicOp kOp, class T>
T combine_halves(T old, T value) {
  uint32_t result = 0;
  for (unsigned shift = 0; shift < 8 * sizeof(T); shift += 16) {
    const float a = Format::widen(old >> shift & 0xFFFF);
    const float b = Format::widen(value >> shift & 0xFFFF);
    const auto extreme = isa::float_min_max < float, kOp == AtomicOp::max > (a, b);
    result |= Format::narrow(kOp == AtomicOp::add ? a + b : extreme) << shift;
  }
  return result;
}

/// A phase ends when no arrival and no byte is pending.
uint64_t update_mbarrier(uint64_t state, uint64_t arrivals, uint64_t leaving, uint64_t bytes) {
  const uint64_t expected = ((state >> MbarrierBits::kExpectedShift) - leaving) & MbarrierBits::kCountMask;
  const uint64_t pending_bytes = ((state >> MbarrierBits::kBytesShift) + bytes) & MbarrierBits::kBytesMask;
  const uint64_t awaited = state & MbarrierBits::kCountMask;
  const uint64_t pending = awaited - std::min(arrivals, awaited);
  const bool completes = pending == 0 && pending_bytes == 0;
  const uint64_t phase = (state >> MbarrierBits::kPhaseShift) ^ (completes ? 1 : 0);
  return phase << MbarrierBits::kPhaseShift | pending_bytes << MbarrierBits::kBytesShift |
         expected << MbarrierBits::kExpectedShift | (completes ? expected : pending);
}

/// `olds` has the state that each lane met.
void check_arrivals(const AccessSite& site, Warp& warp, LaneMask lanes, const uint64_t* arrivals,
                    const uint64_t* olds) {
  using enum findings::BadAccess::Problem;
  for (const unsigned lane : EachLane{lanes}) {
    const uint64_t awaited = olds[lane] & MbarrierBits::kCountMask;
    if (arrivals[lane] < awaited) continue;
    if (arrivals[lane] > awaited) {
      report_misuse(warp, lane_access(warp, site, lane), too_many_arrivals);
    } else if (MbarrierBits::pending_bytes(olds[lane]) == 0 &&
               warp.kernel->code.sites[site.instruction->site].instruction->has("noComplete")) {
      report_misuse(warp, lane_access(warp, site, lane), completes_phase);
    }
  }
}

template <AtomicOp kOp, Type kType, class T>
T combine(T old, T b, T c, bool in_global_memory) {
  using Signed = std::make_signed_t<T>;
  using enum AtomicOp;
  if constexpr (kType == Type::f16) return combine_halves<isa::F16, kOp>(old, b);
  if constexpr (kType == Type::bf16) return combine_halves<isa::Bf16, kOp>(old, b);
  if constexpr (kType == Type::f64) return std::bit_cast<T>(std::bit_cast<double>(old) + std::bit_cast<double>(b));
  if constexpr (kType == Type::f32) {
    const auto x = std::bit_cast<float>(old);
    const auto y = std::bit_cast<float>(b);
    return std::bit_cast<T>(isa::canonical(in_global_memory ? isa::flushed(isa::flushed(x) + isa::flushed(y)) : x + y));
  }
  const bool is_less = kType == Type::s64 ? static_cast<Signed>(b) < static_cast<Signed>(old) : b < old;
  switch (kOp) {
    case add:
      return old + b;
    case min:
      return is_less ? b : old;
    case max:
      return is_less ? old : b;
    case increment:
      return old >= b ? 0 : old + 1;
    case decrement:
      return old == 0 || old > b ? b : old - 1;
    case bit_and:
      return old & b;
    case bit_or:
      return old | b;
    case bit_xor:
      return old ^ b;
    case exchange:
      return b;
    case compare_exchange:
      return old == b ? c : old;
    case mbarrier_arrive:
      return update_mbarrier(old, b, c, 0);
    case mbarrier_expect:
      return update_mbarrier(old, 0, 0, b);
  }
  return old;
}

/// Cooperative groups sets up the barriers of its large tiles one bit at a time, which a shadow of bytes cannot follow.
bool clears_tile_barrier(const AccessSite& site, const Warp& warp, const Region& region) {
  return site.access.atomic == AtomicOp::bit_and && region.allocation == nullptr &&
         warp.kernel->code.shared_arrays[region.shared_array].name == compile::kReservedSharedName;
}

/// Gives what is undefined about the value that an atomic is about to read, and marks what it will leave.
[[gnu::noinline]] Undefined meet_undefined(const AccessSite& site, Warp& warp, unsigned lane, const Target& target) {
  const unsigned bytes = site.access.bytes();
  if (clears_tile_barrier(site, warp, *target.region)) target.region->defined->define(target.offset, bytes);
  const LaneValue old = read_target(warp, site.pc, lane, target, bytes);
  // Atomics on single bytes are made of compare-and-swap on their words, whose other bytes do not matter.
  const bool is_partly_written = std::popcount(old.undefined.bits) != static_cast<int>(8 * bytes);
  if (old.undefined.bits == 0 || (is_partly_written && site.access.atomic == AtomicOp::compare_exchange)) return {};
  if (site.access.atomic == AtomicOp::exchange) {
    target.region->defined->define(target.offset, bytes);
  } else if (!old.undefined.taint.computed) {
    std::memcpy(target.region->data + target.offset, &old.bits, bytes);
    Undefined left = old.undefined;
    left.taint.computed = true;
    spoil_target(warp, site.pc, lane, target, bytes, left);
  }
  return old.undefined;
}

/// `kType` tells the families apart: u64 for unsigned integers, s64 for signed, or the floating-point format.
template <AtomicOp kOp, Type kType, class T>
struct Atomic {
  static constexpr unsigned kBytes = sizeof(T);
  static constexpr bool kWorksOnStack = false;

  static T update_in_global_memory(T& cell, T b, T c, bool& changed) {
    const std::atomic_ref atomic(cell);
    if constexpr (kOp == AtomicOp::add && kType == Type::u64) {
      changed |= b != 0;
      return atomic.fetch_add(b);
    }
    T old = atomic.load();
    for (T next = 0; (next = combine<kOp, kType>(old, b, c, true)) != old;) {
      if (!atomic.compare_exchange_weak(old, next)) continue;
      changed = true;
      break;
    }
    return old;
  }

  /// Only one host thread ever touches a block's shared memory.
  static T update_in_shared_memory(T& cell, T b, T c, bool& changed) {
    const T old = std::exchange(cell, combine<kOp, kType>(cell, b, c, false));
    changed |= cell != old;
    return old;
  }

  /// Says whether memory has changed.
  template <bool kIsGlobal>
  static bool update_each(const Part& part, const Lane<T>* first, const Lane<T>* second, Lane<T>* olds) {
    std::byte* const data = part.region->data + part.offset;
    const uint32_t* const offsets = part.pattern.offsets.data();
    const LaneMask lanes = part.lanes;
    bool changed = false;
    if (kIsGlobal && kOp == AtomicOp::add && kType == Type::u64 && part.pattern.shape == Shape::uniform) {
      T sum = 0;
      for (const unsigned lane : EachLane{lanes}) sum += first[lane];
      T next = update_in_global_memory(*reinterpret_cast<T*>(data), sum, 0, changed);
      for (const unsigned lane : EachLane{lanes}) olds[lane] = std::exchange(next, next + first[lane]);
      return changed;
    }
    // A locked instruction waits for its cache miss, so the misses of all lanes are started together.
    for (const unsigned lane : EachLane{kIsGlobal ? lanes : 0}) __builtin_prefetch(data + offsets[lane], 1);
    const auto update = [&](unsigned lane) {
      T& cell = *reinterpret_cast<T*>(data + offsets[lane]);
      olds[lane] = kIsGlobal ? update_in_global_memory(cell, first[lane], second[lane], changed)
                             : update_in_shared_memory(cell, first[lane], second[lane], changed);
    };
    if (kIsGlobal || lanes != kAllLanes) {
      for (const unsigned lane : EachLane{lanes}) update(lane);
    } else {
#pragma GCC unroll 4
      for (unsigned lane = 0; lane < kWarpSize; ++lane) update(lane);
    }
    return changed;
  }

  template <class Simd, bool kAlone>
  static void in_region(const Op* op, Warp& warp, const Part& part) {
    const AccessSite& site = site_of(op, warp);
    const bool has_result = !site.instruction->results.empty();
    const auto* first = warp.at<Lane<T>>(op->slots[compile::Access::kFirstValue]);
    const auto* second = warp.at<Lane<T>>(op->slots[compile::Access::kFirstValue + 1]);
    auto* olds =
        has_result ? warp.at<Lane<T>>(op->slots[compile::Access::kFirstValue + 2]) : warp.block->scratch<Lane<T>>();
    std::array<Lane<T>, kWarpSize>
        arrivals;  // NOLINT(cppcoreguidelines-pro-type-member-init): only an mbarrier has any.
    // The result may take the place of an operand.
    if constexpr (kOp == AtomicOp::mbarrier_arrive) std::copy_n(first, kWarpSize, arrivals.begin());
    const uint8_t* shadow = part.region->defined->shadow();
    const bool may_be_undefined = shadow != nullptr && !is_defined<kBytes>(shadow, part);
    const bool is_global = part.region->allocation != nullptr;
    const bool synchronises = site.may_race(part) && warp.block->races->begin_atomic(site, warp, Part(part));
    if (may_be_undefined) [[unlikely]] {
      for (const unsigned lane : EachLane{part.lanes}) {
        const uint64_t offset = part.offset + part.pattern.offsets[lane];
        const Undefined undefined =
            meet_undefined(site, warp, lane, {part.region, offset, 0, static_cast<int64_t>(offset)});
        if (has_result) warp.write(site.instruction->results[0], lane, {0, undefined});
      }
    }
    const unsigned order = site.access.is_mbarrier ? 0 : lane_order(warp.block->worker->grid.warp_order);
    bool changed = false;
    for (LaneMask rest = part.lanes; rest != 0;) {
      const Part next{part.region, part.offset, part.pattern, next_lanes(rest, order)};
      changed |=
          is_global ? update_each<true>(next, first, second, olds) : update_each<false>(next, first, second, olds);
      rest &= ~next.lanes;
    }
    if constexpr (kOp == AtomicOp::mbarrier_arrive) {
      if (!may_be_undefined) check_arrivals(site, warp, part.lanes, arrivals.data(), olds);
    }
    if (synchronises) warp.block->races->end_access(olds);
    warp.changed_memory |= changed;
    warp.last_store = {site.pc, warp.active};
  }
};

template <AtomicOp kOp, Type kType, class... Ts>
void bind_sizes(AccessSite& site) {
  const auto bind_size = [&]<class T> {
    if (sizeof(T) != site.access.bytes()) return;
    site.direct = isa::run_baseline<DirectAccess<Atomic<kOp, kType, T>>, void>;
    site.perform = perform_part<Atomic<kOp, kType, T>>;
  };
  (bind_size.template operator()<Ts>(), ...);
}

template <AtomicOp kOp>
void bind_arithmetic(AccessSite& site) {
  const Type type = site.access.type;
  if (type == Type::f16 || type == Type::f16x2) return bind_sizes<kOp, Type::f16, uint16_t, uint32_t>(site);
  if (type == Type::bf16 || type == Type::bf16x2) return bind_sizes<kOp, Type::bf16, uint16_t, uint32_t>(site);
  if constexpr (kOp == AtomicOp::add) {
    if (type == Type::f32) return bind_sizes<kOp, Type::f32, uint32_t>(site);
    if (type == Type::f64) return bind_sizes<kOp, Type::f64, uint64_t>(site);
  } else {
    if (ptx::is_float(type)) return;
    if (ptx::is_signed(type)) return bind_sizes<kOp, Type::s64, uint32_t, uint64_t>(site);
  }
  bind_sizes<kOp, Type::u64, uint32_t, uint64_t>(site);
}

}  // namespace

void bind_atomic(AccessSite& site) {
  using enum AtomicOp;
  switch (site.access.atomic) {
    case add:
      return bind_arithmetic<add>(site);
    case min:
      return bind_arithmetic<min>(site);
    case max:
      return bind_arithmetic<max>(site);
    case increment:
      return bind_sizes<increment, Type::u64, uint32_t>(site);
    case decrement:
      return bind_sizes<decrement, Type::u64, uint32_t>(site);
    case bit_and:
      return bind_sizes<bit_and, Type::u64, uint32_t, uint64_t>(site);
    case bit_or:
      return bind_sizes<bit_or, Type::u64, uint32_t, uint64_t>(site);
    case bit_xor:
      return bind_sizes<bit_xor, Type::u64, uint32_t, uint64_t>(site);
    case exchange:
      return bind_sizes<exchange, Type::u64, uint32_t, uint64_t>(site);
    case compare_exchange:
      return bind_sizes<compare_exchange, Type::u64, uint16_t, uint32_t, uint64_t>(site);
    case mbarrier_arrive:
      return bind_sizes<mbarrier_arrive, Type::u64, uint64_t>(site);
    case mbarrier_expect:
      return bind_sizes<mbarrier_expect, Type::u64, uint64_t>(site);
  }
}

}  // namespace warpsan::engine
