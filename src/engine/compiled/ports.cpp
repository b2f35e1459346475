#include "engine/compiled/ports.h"

#include <limits>

#include "engine/access/dispatch.h"
#include "engine/access/locate.h"
#include "engine/compiled/frame.h"
#include "engine/compiled/services.h"
#include "engine/run/grid.h"

namespace warpsan::engine {
namespace {

using jit::Port;
using jit::WarpState;
using jit::Window;

constinit const std::atomic<uint8_t*> kNoShadow = nullptr;

const HookedSite& site_of(const Port& port) { return *static_cast<const HookedSite*>(port.site); }
uint64_t base_of(const HookedSite& hooked, const Warp& warp) { return *warp.at<uint64_t>(hooked.op().slots[1]); }
LocatedLanes& pattern_of(const HookedSite& hooked, const Warp& warp) {
  return *warp.at<LocatedLanes>(hooked.op().slots[0]);
}

int64_t divide_down(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

Window window_on(const HookedSite& hooked, uint64_t base, uint64_t address, uint64_t size) {
  constexpr int64_t kFarthest = int64_t{1} << 62;
  const int64_t scale = hooked.locate.scale;
  const int64_t bytes = hooked.access.bytes();
  const auto origin = static_cast<int64_t>(base + hooked.op().immediate - address);
  if (origin < -kFarthest || origin > kFarthest) return {.base = base};
  int64_t first = -divide_down(origin, scale);
  int64_t last = divide_down(static_cast<int64_t>(size) - bytes - origin, scale);
  with_index_type(hooked.locate, [&]<class Index> {
    first = std::max<int64_t>(first, std::numeric_limits<Index>::min());
    last = std::min<int64_t>(last, std::numeric_limits<Index>::max());
  });
  const int64_t offset = origin + first * scale;
  if (last < first || offset % bytes != 0) return {.base = base};
  return {base, first, std::min<uint64_t>(last - first + 1, memory::AccessPattern::kMaxSpan / scale),
          static_cast<uint64_t>(offset)};
}

/// Aims the port at the object where its site has just gone.
[[gnu::noinline]] void aim(Port& port, const HookedSite& hooked, const Warp& warp, const Region& region) {
  const unsigned bytes = hooked.access.bytes();
  const unsigned run_bytes = hooked.access.run_bytes(hooked.row_lanes);
  // Compiled code may read a little past its last element, and the program's own memory has no room for that.
  const uint64_t margin = region.exposure == Exposure::host ? std::min<uint64_t>(region.size, jit::kMostOverreach) : 0;
  const uint64_t size = region.size - margin;
  const bool is_traced = region.exposure >= warp.least_traced;
  const bool is_inspected =
      hooked.access.is_store && region.allocation != nullptr && warp.block->launch().inspector != nullptr;
  const bool is_open = !is_inspected && (hooked.site->race_triggers & region.race_triggers) == 0 && region.size != 0 &&
                       region.address % bytes == 0 && (!is_traced || hooked.access.is_dense());
  hand_in_trace(port, *warp.block);
  port.is_quiet = is_open && !is_traced;
  port.address = region.address;
  port.region = &region;
  port.run_starts = is_open && size >= run_bytes ? (size - run_bytes) / bytes + 1 : 0;
  port.traced_begin = port.traced_end = is_open && is_traced ? 0 : Port::kNotTraced;
  warp.block->has_traces_in_ports |= is_open && is_traced;
  port.data = region.data;
  port.shadow = region.defined != nullptr ? &region.defined->shadow_pointer() : &kNoShadow;
  port.window = port.is_quiet ? window_on(hooked, base_of(hooked, warp), region.address, size) : Window{};
}

[[gnu::noinline]] void aim_at_stack(Port& port, const HookedSite& hooked, const Warp& warp, uint64_t address) {
  const auto local = compile::LocalAddress::decode(address);
  if (local.frame != 0 || warp.active == 0 || !lies_in_frame(&hooked.op(), warp, address, 1)) return;
  const compile::LocalObject& object = warp.kernel->code.local_objects[local.object];
  Window window =
      window_on(hooked, base_of(hooked, warp), address - local.offset + object.begin, object.end - object.begin);
  window.offset += object.begin;
  port.stack_window = window.offset % hooked.access.bytes() == 0 ? window : Window{};
}

/// The next row will most likely follow this one, or be the same element again.
void start_trace(Port& port, const HookedSite& hooked, const Warp& warp, uint64_t address) {
  hand_in_trace(port, *warp.block);
  port.traced_begin = port.traced_end =
      std::min(address - port.address + *hooked.access.stride * kWarpSize, Port::kNotTraced - 1);
}

bool run_access(Port& port, const HookedSite& hooked, Warp& warp) {
  const uint64_t address = lowest_address(&hooked.op(), warp);
  hooked.op().handler(&hooked.op(), warp);
  const Region& region = *warp.regions[hooked.op().options];
  if (region.address != port.address) [[unlikely]]
    aim(port, hooked, warp, region);
  if (port.traced_end != Port::kNotTraced) start_trace(port, hooked, warp, address);
  if (compile::window_of(address) == compile::Window::local && !port.stack_window.holds_for(base_of(hooked, warp)))
    aim_at_stack(port, hooked, warp, address);
  return must_be_interpreted(warp);
}

/// The quick way to locate lanes that nobody needs classified: the window's bounds stand in for their own.
template <class Simd, class Index>
bool locate_in(const Window& window, const HookedSite& hooked, const Index* __restrict indices, Warp& warp) {
  using Unsigned = std::make_unsigned_t<Index>;
  if (!window.holds_for(base_of(hooked, warp))) return false;
  LocatedLanes& __restrict pattern = pattern_of(hooked, warp);
  const auto first = static_cast<Unsigned>(window.first_index);
  const auto count = static_cast<Unsigned>(window.count);
  const uint32_t scale = hooked.locate.scale;
  const uint32_t misaligned = hooked.access.bytes() - 1;
  alignas(64) std::array<uint32_t, kWarpSize> strays;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const Unsigned position = indices[lane] - first;
    const uint32_t offset = static_cast<uint32_t>(position) * scale;
    strays[lane] = (position >= count ? ~0U : 0) | ((offset & misaligned) != 0 ? ~0U : 0);
    pattern.offsets[lane] = offset & ~strays[lane];
  }
  pattern.lowest = static_cast<uint64_t>(window.first_index) * scale;
  pattern.span = (count - 1) * scale;
  pattern.offset_bits = 0;
  pattern.shape = memory::AccessPattern::Shape::scattered;
  return (Simd::mask_of(strays.data()) & warp.active) == 0;
}

template <class Simd, class Index>
bool access_at(Port& port, Warp& warp, const Index* indices) {
  const HookedSite& hooked = site_of(port);
  if (locate_in<Simd>(port.is_quiet ? port.window : port.stack_window, hooked, indices, warp))
    return run_access(port, hooked, warp);
  locate<Simd>(indices, warp.active, hooked.locate.scale, pattern_of(hooked, warp));
  port.stack_window.count = 0;
  if (port.is_quiet && port.window.base != base_of(hooked, warp)) port.close();
  return run_access(port, hooked, warp);
}

bool at_hoisted_pattern(Port& port, WarpState& state, LaneMask lanes, int64_t /*base*/, int64_t /*step*/,
                        int64_t /*row_step*/) {
  return run_access(port, site_of(port), activate(state, lanes));
}

template <class Index>
struct AtAnyIndices {
  template <class Simd>
  static bool run(Port& port, WarpState& state, LaneMask lanes, int64_t /*base*/, int64_t /*step*/,
                  int64_t /*row_step*/) {
    const auto* indices = reinterpret_cast<const Index*>(state.frame + site_of(port).indices_offset);
    return access_at<Simd>(port, activate(state, lanes), indices);
  }
};

/// A word of a local array at each lane's own index, as in a sort or a stack. Few lanes tend to be active.
/// If one needs more, the usual way starts afresh, which does the others no harm.
template <class Index, bool kStores>
bool at_stack_words(Port& port, WarpState& state, LaneMask lanes, int64_t base, int64_t step, int64_t row_step) {
  const HookedSite& hooked = site_of(port);
  const Window window = port.stack_window;
  const auto* indices = reinterpret_cast<const Index*>(state.frame + hooked.indices_offset);
  const auto [stack, shadow] = *reinterpret_cast<const jit::FrameHeader*>(state.frame);
  auto* values = state.at<uint32_t>(hooked.op().slots[compile::Access::kFirstValue]);
  const uint64_t scale = hooked.locate.scale;
  LaneMask rest = lanes;
  for (const bool holds = window.holds_for(base_of(hooked, Warp::of(state))); holds && rest != 0; rest &= rest - 1) {
    const unsigned lane = first_lane(rest);
    const uint64_t place = static_cast<uint64_t>(indices[lane]) - window.first_index;
    const uint64_t position = window.offset + place * scale;
    if (place >= window.count || position % 4 != 0) break;
    const uint64_t offset = Stack::offset_of(position & ~uint64_t{3}, lane);
    if constexpr (kStores) {
      store_as(stack + offset, values[lane]);
      shadow[offset / 4] = memory::Definedness::kDefined;
    } else {
      if (shadow[offset / 4] != memory::Definedness::kDefined) break;
      values[lane] = load_as<uint32_t>(stack + offset);
    }
  }
  return rest != 0 && hooked.usual_hook(port, state, lanes, base, step, row_step);
}

template <class Index>
struct AtProgression {
  template <class Simd>
  static bool run(Port& port, WarpState& state, LaneMask lanes, int64_t base, int64_t step, int64_t row_step) {
    const HookedSite& hooked = site_of(port);
    Warp& warp = activate(state, lanes);
    const Progression numbers{static_cast<uint64_t>(base), static_cast<uint64_t>(step),
                              static_cast<uint64_t>(row_step)};
    const bool is_one_row = hooked.row_lanes == kWarpSize || numbers.row_step == numbers.step * hooked.row_lanes;
    const bool needs_window = port.is_quiet && hooked.access.gathers && port.window.base != base_of(hooked, warp);
    if (is_one_row && !needs_window &&
        locate_progression(static_cast<Index>(base), step, lanes, hooked.locate.scale, pattern_of(hooked, warp))) {
      return run_access(port, hooked, warp);
    }
    alignas(64) std::array<Index, kWarpSize> indices;
    numbers.spread(hooked.row_lanes, indices.data());
    return access_at<Simd>(port, warp, indices.data());
  }
};

}  // namespace

Port closed_port(HookedSite& site, const jit::Register& pattern) {
  Port port{.shadow = &kNoShadow, .hook = at_hoisted_pattern, .site = &site};
  if (pattern.is_hoisted) return port;
  with_index_type(pattern.locate, [&]<class Index> {
    port.hook = pattern.shape.varies ? isa::handler_for<AtAnyIndices<Index>, Port::Hook>()
                                     : isa::handler_for<AtProgression<Index>, Port::Hook>();
    if (!pattern.shape.varies || !site.access.is_local_word) return;
    site.usual_hook =
        std::exchange(port.hook, site.access.is_store ? at_stack_words<Index, true> : at_stack_words<Index, false>);
  });
  return port;
}

void hand_in_trace(Port& port, const Block& block) {
  if (port.traced_begin == port.traced_end) return;
  block.worker->tracer.add_bytes(block.kernel, site_of(port).access.port, *static_cast<const Region*>(port.region),
                                 {port.address + port.traced_begin, port.address + port.traced_end});
  port.traced_begin = port.traced_end;
}

}  // namespace warpsan::engine
