#include "runtime/memory/regions.h"

#include "runtime/host/buffers.h"
#include "runtime/host/faults.h"
#include "runtime/memory/pointers.h"

namespace warpsan::runtime {
namespace {

using findings::BadCopy;
using findings::Pointee;
using Problem = BadCopy::Problem;

/// From the first byte to the last, or UINT64_MAX if that overflows.
uint64_t span_of(const Region& region, const Extent& extent) {
  uint64_t slices = 0, rows = 0, span = 0;
  const bool overflows = __builtin_mul_overflow(extent.depth - 1, region.slice_pitch, &slices) ||
                         __builtin_mul_overflow(extent.height - 1, region.pitch, &rows) ||
                         __builtin_add_overflow(slices, rows, &span) ||
                         __builtin_add_overflow(span, extent.width, &span);
  return overflows ? UINT64_MAX : span;
}

bool is_device_only(const Region& region) {
  return region.allocation && !is_host_memory(region.allocation->object.kind);
}

/// How far apart the sides start, if they share a byte; else 0, as for a copy onto itself, which changes nothing.
/// Sides with different pitches are judged by their first rows, and volumes by their first slices.
uint64_t overlap_distance(const Copy& copy) {
  const Region &to = copy.to, &from = copy.from;
  const uint64_t distance = std::max(to.address, from.address) - std::min(to.address, from.address);
  if (distance >= std::min(to.room, from.room)) return 0;  // A buffer that is too short has been reported.
  if (distance < copy.extent.width) return distance;
  if (to.pitch != from.pitch || to.pitch == 0) return 0;
  const uint64_t rows = distance / to.pitch, bytes = distance % to.pitch;
  const bool overlaps = (rows < copy.extent.height && bytes < copy.extent.width) ||
                        (rows + 1 < copy.extent.height && to.pitch - bytes < copy.extent.width);
  return overlaps ? distance : 0;
}

/// One side of a call, and what its finding would say of it.
class SideCheck {
 public:
  SideCheck(Call& call, Region& region, const Extent& extent, BadCopy evidence)
      : call_(call), region_(region), evidence_(std::move(evidence)) {
    evidence_.bytes = span_of(region, extent);
  }

  /// What a GPU refuses.
  void check(bool needs_device) {
    if (region_.allocation) {
      const uint64_t available = region_.allocation->address + region_.allocation->size() - region_.address;
      if (evidence_.bytes > available) fail(Problem::past_end, available);
      if (region_.allocation->is_read_only && !evidence_.is_source) {
        call_.require(accessible_bytes(region_.address, evidence_.bytes, true) == evidence_.bytes,
                      "dst (read-only memory)", static_cast<int64_t>(region_.address));
      }
    } else if (needs_device || call_.runtime().memory.reserves(region_.address) ||
               accessible_bytes(region_.address, 1, !evidence_.is_source) == 0) {
      fail_for_pointer(needs_device);
    }
  }

  /// A GPU's driver would overrun the buffer, and crash if it came to an unmapped page.
  void limit_to_host_buffer() {
    if (region_.allocation) return;
    const HostBuffer buffer = find_host_buffer(region_.address, evidence_.bytes, call_.runtime().stacks);
    const uint64_t within_buffer = std::min(evidence_.bytes, buffer.room.value_or(UINT64_MAX));
    const uint64_t room = accessible_bytes(region_.address, within_buffer, !evidence_.is_source);
    if (room == evidence_.bytes) return;
    // A buffer on the stack ends somewhere before its frame does, so no part of it is safe to write.
    region_.room = buffer.what == Pointee::What::host_stack && !evidence_.is_source ? 0 : room;
    call_.report(cudaSuccess, evidence(Problem::past_end, room));
  }

  void warn_of_direction() { call_.report(cudaSuccess, evidence(Problem::wrong_direction)); }
  void report_overlap(uint64_t distance) { call_.report(cudaSuccess, evidence(Problem::overlap, distance)); }

 private:
  BadCopy evidence(Problem problem, uint64_t available = 0) {
    BadCopy filled = evidence_;
    filled.problem = problem;
    filled.available = available;
    filled.pointer = describe_pointer(call_, region_.address);
    return filled;
  }

  [[noreturn]] void fail(Problem problem, uint64_t available = 0) {
    call_.fail(cudaErrorInvalidValue, evidence(problem, available));
  }

  [[noreturn]] void fail_for_pointer(bool needs_device) {
    const Pointee pointee = describe_pointer(call_, region_.address);
    blame_earlier_finding(call_, pointee);
    if (pointee.object && pointee.object->freed) fail(Problem::freed);
    if (pointee.object && pointee.object->kind != findings::ObjectKind::device_heap) fail(Problem::past_end);
    const bool is_host =
        !pointee.object && pointee.what != Pointee::What::null && pointee.what != Pointee::What::inaccessible;
    fail(is_host && needs_device ? Problem::not_device : Problem::bad_pointer);
  }

  Call& call_;
  Region& region_;
  BadCopy evidence_;
};

}  // namespace

Copy check_copy(Call& call, Copy copy, cudaMemcpyKind kind) {
  for (Region* region : {&copy.to, &copy.from}) {
    if (!region->allocation) region->allocation = find_live(call.runtime(), region->address);
  }
  const auto direction = static_cast<BadCopy::Direction>(kind);
  SideCheck to(call, copy.to, copy.extent, {.direction = direction, .other_side_on_device = is_device_only(copy.from)});
  SideCheck from(call, copy.from, copy.extent,
                 {.is_source = true, .direction = direction, .other_side_on_device = is_device_only(copy.to)});
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  to.check(to_device);
  from.check(from_device);
  to.limit_to_host_buffer();
  from.limit_to_host_buffer();
  if (kind != cudaMemcpyDefault && !to_device && is_device_only(copy.to)) {
    to.warn_of_direction();
  } else if (kind != cudaMemcpyDefault && !from_device && is_device_only(copy.from)) {
    from.warn_of_direction();
  }
  if (const uint64_t distance = overlap_distance(copy)) to.report_overlap(distance);
  return copy;
}

cudaMemcpyKind direction_of(const Copy& copy) {
  const auto is_on_device = [](const Region& region) {
    return is_device_only(region) ||
           (region.allocation && region.allocation->object.kind == findings::ObjectKind::managed);
  };
  if (is_on_device(copy.from)) return is_on_device(copy.to) ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  return is_on_device(copy.to) ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

Region check_device_region(Call& call, Region region, const Extent& extent) {
  if (!region.allocation) region.allocation = find_live(call.runtime(), region.address);
  SideCheck(call, region, extent, {}).check(true);
  return region;
}

}  // namespace warpsan::runtime
