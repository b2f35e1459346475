// Which of these make the host wait: CUDA Runtime API, "API synchronization behavior".
#include "runtime/api/copies.h"

#include "runtime/api/checked_work.h"
#include "runtime/api/entry.h"
#include "runtime/contexts.h"
#include "runtime/kernels/loading.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/pointers.h"
#include "runtime/memory/regions.h"
#include "runtime/schedule/whole_device.h"

namespace warpsan::runtime {
namespace {

using findings::BadCopy;

Region region_at(const void* pointer, uint64_t pitch = 0) { return {.address = address_of(pointer), .pitch = pitch}; }

Region region_at(const cudaPitchedPtr& volume, const cudaPos& position) {
  const uint64_t slice_pitch = volume.pitch * volume.ysize;
  return {.address = address_of(volume.ptr) + position.z * slice_pitch + position.y * volume.pitch + position.x,
          .pitch = volume.pitch,
          .slice_pitch = slice_pitch};
}

bool is_on_host(const Region& region) { return !region.allocation || is_host_memory(region.allocation->object.kind); }

void require_fit(Call& call, cudaError_t error, BadCopy evidence, const void* pointer) {
  if (evidence.bytes <= evidence.available) return;
  evidence.pointer = describe_pointer(call, address_of(pointer));
  call.fail(error, std::move(evidence));
}

/// Which of its two errors a GPU gives depends on whether the pitch comes into play (observed).
void check_volume(Call& call, const cudaPitchedPtr& volume, const cudaPos& position, const Extent& extent,
                  bool is_source, cudaError_t pitch_error) {
  if (extent.empty()) return;
  const bool has_rows = extent.height > 1 || extent.depth > 1;
  if (has_rows || volume.pitch != 0) {
    require_fit(call, has_rows && extent.width > volume.pitch ? pitch_error : cudaErrorInvalidValue,
                {.problem = BadCopy::Problem::pitch,
                 .is_source = is_source,
                 .bytes = position.x + extent.width,
                 .available = volume.pitch},
                volume.ptr);
  }
  if (extent.depth > 1 || volume.ysize != 0) {
    require_fit(call, extent.depth > 1 && extent.height > volume.ysize ? pitch_error : cudaErrorInvalidValue,
                {.problem = BadCopy::Problem::slice_height,
                 .is_source = is_source,
                 .bytes = position.y + extent.height,
                 .available = volume.ysize},
                volume.ptr);
  }
}

bool is_managed(const Region& region) {
  return region.allocation && region.allocation->object.kind == findings::ObjectKind::managed;
}

/// Whether the program has asked that a call with no Async return only when it is done with this memory.
bool always_waits(Call& call, const Region& region) {
  constexpr unsigned kSyncMemops = 0x80;  // Added in CUDA 12.1.
  if ((current_flags(call) & kSyncMemops) != 0) return true;
  if (!region.allocation || call.runtime().allocation_details.empty()) return false;
  const auto whole = find_whole(call.runtime(), region.address);
  const AllocationDetails* details = whole ? details_of(call.runtime(), *whole) : nullptr;
  return details != nullptr && details->makes_host_wait;
}

HostWaits waiting_for(Call& call, const Copy& copy, Async async) {
  const auto& [to, from, extent] = copy;
  const bool is_between_hosts = is_on_host(to) && is_on_host(from) && !is_managed(to) && !is_managed(from);
  if (!to.allocation || is_between_hosts) return HostWaits::until_done;
  if (async) return HostWaits::no;
  if (always_waits(call, to) || always_waits(call, from)) return HostWaits::until_done;
  if (!is_on_host(to) && !is_on_host(from)) return HostWaits::no;
  // An upload from pageable memory returns once its source is staged, perhaps before it reaches the device.
  return is_on_host(to) || from.allocation ? HostWaits::until_done : HostWaits::for_earlier_work;
}

/// The devices whose work such a copy takes turns with; none if it is within one. CUDA Runtime API, cudaMemcpyPeer.
std::set<int> devices_held_by(const Copy& copy, const Stream& stream) {
  if (stream.kind != Stream::Kind::legacy || is_on_host(copy.to) || is_on_host(copy.from)) return {};
  const int to = copy.to.allocation->object.device, from = copy.from.allocation->object.device;
  return to != from ? std::set{to, from, stream.device} : std::set<int>{};
}

void submit_alone(Call& call, Stream& stream, Copy copy, HostWaits waits, const std::set<int>& devices) {
  for (const int device : devices) {
    const auto idle = std::make_shared<Event>();
    record_after_all(call, call.device_at(device), idle);
    submit(call, stream, EventWait{idle});
  }
  submit(call, stream, std::move(copy), waits);
  const auto copied = std::make_shared<Event>();
  submit(call, stream, EventRecord{copied});
  for (const int device : devices) wait_before_all(call, call.device_at(device), copied);
}

void copy_linear(Call& call, void* to, const void* from, size_t bytes, cudaMemcpyKind kind, Async async) {
  const auto stream = call.stream(async.value_or(nullptr));
  submit_copy(call, *stream, checked_copy(call, {region_at(to), region_at(from), {bytes}}, kind), async);
}

void copy_volume(Call& call, const cudaMemcpy3DParms& wanted, Async async) {
  const auto stream = call.stream(async.value_or(nullptr));
  submit_copy(call, *stream, checked_copy(call, wanted), async);
}

void copy_2d(Call& call, void* to, size_t to_pitch, void* from, size_t from_pitch, size_t width, size_t height,
             cudaMemcpyKind kind, Async async) {
  copy_volume(call,
              {.srcPtr = {from, from_pitch}, .dstPtr = {to, to_pitch}, .extent = {width, height, 1}, .kind = kind},
              async);
}

void copy_3d(Call& call, const cudaMemcpy3DParms* wanted, Async async) {
  copy_volume(call, call.deref(wanted, "p"), async);
}

void copy_peer(Call& call, void* to, int to_device, const void* from, int from_device, size_t bytes, Async async) {
  call.device_at(to_device);
  call.device_at(from_device);
  copy_linear(call, to, from, bytes, cudaMemcpyDeviceToDevice, async);
}

void copy_3d_peer(Call& call, const cudaMemcpy3DPeerParms* parameters, Async async) {
  const cudaMemcpy3DPeerParms& p = call.deref(parameters, "p");
  call.device_at(p.dstDevice);
  call.device_at(p.srcDevice);
  copy_volume(call,
              {p.srcArray, p.srcPos, p.srcPtr, p.dstArray, p.dstPos, p.dstPtr, p.extent, cudaMemcpyDeviceToDevice},
              async);
}

void copy_to_symbol(Call& call, const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                    Async async) {
  if (bytes == 0) return;
  void* to = symbol_address(call, symbol, offset);
  require_direction(call, kind, kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost);
  copy_linear(call, to, from, bytes, kind, async);
}

void copy_from_symbol(Call& call, void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                      Async async) {
  if (bytes == 0) return;
  const void* from = symbol_address(call, symbol, offset);
  require_direction(call, kind, kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice);
  copy_linear(call, to, from, bytes, kind, async);
}

void fill(Call& call, const Region& region, const Extent& extent, int value, Async async) {
  submit_fill(call, {region, extent, static_cast<uint8_t>(value)}, async);
}

void fill_linear(Call& call, void* to, int value, size_t bytes, Async async) {
  fill(call, region_at(to), {bytes}, value, async);
}

void fill_3d(Call& call, cudaPitchedPtr volume, int value, cudaExtent size, Async async) {
  const Extent extent{size.width, size.height, size.depth};
  if (extent.height > 1 || extent.depth > 1) check_volume(call, volume, {}, extent, false, cudaErrorInvalidValue);
  fill(call, region_at(volume, {}), extent, value, async);
}

void fill_2d(Call& call, void* to, size_t pitch, int value, size_t width, size_t height, Async async) {
  fill_3d(call, {to, pitch}, value, {width, height, 1}, async);
}

using Kind = cudaMemcpyKind;
using Memcpy = Forms<copy_linear, void*, const void*, size_t, Kind>;
using Memcpy2D = Forms<copy_2d, void*, size_t, void*, size_t, size_t, size_t, Kind>;
using Memcpy3D = Forms<copy_3d, const cudaMemcpy3DParms*>;
using MemcpyPeer = Forms<copy_peer, void*, int, const void*, int, size_t>;
using Memcpy3DPeer = Forms<copy_3d_peer, const cudaMemcpy3DPeerParms*>;
using MemcpyToSymbol = Forms<copy_to_symbol, const void*, const void*, size_t, size_t, Kind>;
using MemcpyFromSymbol = Forms<copy_from_symbol, void*, const void*, size_t, size_t, Kind>;
using Memset = Forms<fill_linear, void*, int, size_t>;
using Memset2D = Forms<fill_2d, void*, size_t, int, size_t, size_t>;
using Memset3D = Forms<fill_3d, cudaPitchedPtr, int, cudaExtent>;

}  // namespace

void* symbol_address(Call& call, const void* symbol, size_t offset) {
  return as_pointer(find_variable(call, call.device(), symbol)->address + offset);
}

void require_direction(Call& call, cudaMemcpyKind kind, bool is_allowed, cudaError_t error) {
  if (is_allowed) return;
  const auto direction = std::min<unsigned>(kind, static_cast<unsigned>(BadCopy::Direction::invalid));
  call.fail(error, BadCopy{.problem = BadCopy::Problem::bad_direction,
                           .direction = static_cast<BadCopy::Direction>(direction)});
}

Region checked_volume(Call& call, const cudaPitchedPtr& volume, const cudaPos& position, const Extent& extent,
                      bool is_source, cudaError_t pitch_error) {
  check_volume(call, volume, position, extent, is_source, pitch_error);
  return region_at(volume, position);
}

Copy checked_copy(Call& call, Copy wanted, cudaMemcpyKind kind) {
  require_direction(call, kind, static_cast<unsigned>(kind) <= cudaMemcpyDefault);
  return wanted.extent.empty() ? Copy{} : check_copy(call, std::move(wanted), kind);
}

void submit_copy(Call& call, Stream& stream, Copy copy, Async async) {
  if (copy.extent.empty()) return;
  const HostWaits waits = waiting_for(call, copy, async);
  const std::set<int> devices = async ? std::set<int>{} : devices_held_by(copy, stream);
  if (!devices.empty()) return submit_alone(call, stream, std::move(copy), waits, devices);
  submit(call, stream, std::move(copy), waits);
}

void submit_fill(Call& call, Fill wanted, Async async) {
  const auto stream = call.stream(async.value_or(nullptr));
  if (wanted.extent.empty()) return;
  wanted.to = check_device_region(call, wanted.to, wanted.extent);
  const bool waits = !async && (is_on_host(wanted.to) || always_waits(call, wanted.to));
  submit(call, *stream, std::move(wanted), waits ? HostWaits::until_done : HostWaits::no);
}

Copy checked_copy(Call& call, const cudaMemcpy3DParms& wanted) {
  if (wanted.srcArray != nullptr || wanted.dstArray != nullptr) return checked_array_copy(call, wanted);
  const Extent extent{wanted.extent.width, wanted.extent.height, wanted.extent.depth};
  return checked_copy(call,
                      {checked_volume(call, wanted.dstPtr, wanted.dstPos, extent, false),
                       checked_volume(call, wanted.srcPtr, wanted.srcPos, extent, true), extent},
                      wanted.kind);
}

EntryPoints copy_entry_points() {
  return {
      entry<"cudaMemcpy", Memcpy::synchronous>(),
      entry<"cudaMemcpyAsync", Memcpy::asynchronous>(),
      entry<"cudaMemcpy2D", Memcpy2D::synchronous>(),
      entry<"cudaMemcpy2DAsync", Memcpy2D::asynchronous>(),
      entry<"cudaMemcpy3D", Memcpy3D::synchronous>(),
      entry<"cudaMemcpy3DAsync", Memcpy3D::asynchronous>(),
      entry<"cudaMemcpyPeer", MemcpyPeer::synchronous>(),
      entry<"cudaMemcpyPeerAsync", MemcpyPeer::asynchronous>(),
      entry<"cudaMemcpy3DPeer", Memcpy3DPeer::synchronous>(),
      entry<"cudaMemcpy3DPeerAsync", Memcpy3DPeer::asynchronous>(),
      entry<"cudaMemcpyToSymbol", MemcpyToSymbol::synchronous>(),
      entry<"cudaMemcpyToSymbolAsync", MemcpyToSymbol::asynchronous>(),
      entry<"cudaMemcpyFromSymbol", MemcpyFromSymbol::synchronous>(),
      entry<"cudaMemcpyFromSymbolAsync", MemcpyFromSymbol::asynchronous>(),
      entry<"cudaMemset", Memset::synchronous>(),
      entry<"cudaMemsetAsync", Memset::asynchronous>(),
      entry<"cudaMemset2D", Memset2D::synchronous>(),
      entry<"cudaMemset2DAsync", Memset2D::asynchronous>(),
      entry<"cudaMemset3D", Memset3D::synchronous>(),
      entry<"cudaMemset3DAsync", Memset3D::asynchronous>(),
  };
}

}  // namespace warpsan::runtime
