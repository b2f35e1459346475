// Copies to, from and between arrays. Only cudaMemcpy3D counts an array's columns in texels; the others count bytes.
#include "runtime/api/checked_work.h"
#include "runtime/api/copies.h"
#include "runtime/api/entry.h"
#include "runtime/memory/arrays.h"

namespace warpsan::runtime {
namespace {

using findings::BadTextureCall;
using Kind = cudaMemcpyKind;
using Triple = std::array<uint64_t, 3>;

/// One end of a copy: a place in an array, or else pitched memory.
struct Side {
  bool is_array = false;
  cudaArray_const_t array = nullptr;
  cudaPos position{};
  cudaPitchedPtr memory{};
};

Side in_array(cudaArray_const_t array, size_t x, size_t y) { return {true, array, {x, y, 0}}; }
Side in_memory(const void* memory, size_t pitch = 0) { return {.memory = {const_cast<void*>(memory), pitch}}; }

uint64_t saturating_sum(uint64_t a, uint64_t b) { return a + std::min(b, UINT64_MAX - a); }

[[noreturn]] void fail_outside(Call& call, const texture::Image& image, BadTextureCall evidence) {
  evidence.problem = BadTextureCall::Problem::copy_outside;
  evidence.memory = image.allocation->object;
  evidence.texel_bytes = image.format.bytes();
  call.fail(cudaErrorInvalidValue, std::move(evidence));
}

/// The columns of `position` and `extent` are in texels or in bytes.
Region checked_box(Call& call, const Array& array, cudaPos position, const Triple& extent, bool counts_texels) {
  const texture::Image& image = array.contents.image;
  const texture::Level& level = image.levels.front();
  const Triple start{position.x, position.y, position.z};
  const Triple size{counts_texels ? level.size[0] : level.pitch, level.size[1], level.size[2]};
  for (uint8_t axis = 0; axis < 3; ++axis) {
    const uint64_t end = saturating_sum(start[axis], extent[axis]);
    if (end <= size[axis]) continue;
    fail_outside(call, image, {.value = end, .limit = size[axis], .axis = axis, .counts_texels = counts_texels});
  }
  const uint64_t column = position.x * (counts_texels ? image.format.bytes() : 1);
  const uint64_t offset = image.start + position.z * level.slice_pitch() + position.y * level.pitch + column;
  return {.address = image.allocation->address + offset,
          .pitch = level.pitch,
          .slice_pitch = level.slice_pitch(),
          .allocation = image.allocation,
          .array = array.handle};
}

Region checked_rows(Call& call, const Side& side, const Extent& extent, bool is_source) {
  if (!side.is_array) return checked_volume(call, side.memory, {}, extent, is_source);
  return checked_box(call, find_array(call, side.array, is_source), side.position, {extent.width, extent.height, 1},
                     false);
}

/// The bytes run on from one row into the next.
Region checked_run(Call& call, const Side& side, const Extent& extent, bool is_source) {
  Region region = checked_rows(call, side, {1}, is_source);
  if (!side.is_array) return region;
  const uint64_t end = saturating_sum(side.position.y * region.pitch + side.position.x, extent.width);
  if (end <= region.slice_pitch) return region;
  fail_outside(call, find_array(call, side.array).contents.image, {.value = end, .limit = region.slice_pitch});
}

template <auto kCheckSide>
void copy_between(Call& call, const Side& to, const Side& from, const Extent& extent, Kind kind, Async async) {
  const auto stream = call.stream(async.value_or(nullptr));
  if (extent.empty()) return;
  const bool says_to_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost;
  const bool says_from_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice;
  require_direction(call, kind, !(to.is_array && says_to_host) && !(from.is_array && says_from_host));
  const Copy wanted{kCheckSide(call, to, extent, false), kCheckSide(call, from, extent, true), extent};
  submit_copy(call, *stream, checked_copy(call, wanted, kind), async);
}

void rows_to_array(Call& call, cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                   size_t height, Kind kind, Async async) {
  copy_between<checked_rows>(call, in_array(to, x, y), in_memory(from, pitch), {width, height}, kind, async);
}

void rows_from_array(Call& call, void* to, size_t pitch, cudaArray_t from, size_t x, size_t y, size_t width,
                     size_t height, Kind kind, Async async) {
  copy_between<checked_rows>(call, in_memory(to, pitch), in_array(from, x, y), {width, height}, kind, async);
}

void cudaMemcpy2DArrayToArray(Call& call, cudaArray_t to, size_t to_x, size_t to_y, cudaArray_t from, size_t from_x,
                              size_t from_y, size_t width, size_t height, Kind kind) {
  copy_between<checked_rows>(call, in_array(to, to_x, to_y), in_array(from, from_x, from_y), {width, height}, kind, {});
}

void run_to_array(Call& call, cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, Kind kind,
                  Async async) {
  copy_between<checked_run>(call, in_array(to, x, y), in_memory(from), {bytes}, kind, async);
}

void run_from_array(Call& call, void* to, cudaArray_t from, size_t x, size_t y, size_t bytes, Kind kind, Async async) {
  copy_between<checked_run>(call, in_memory(to), in_array(from, x, y), {bytes}, kind, async);
}

void cudaMemcpyArrayToArray(Call& call, cudaArray_t to, size_t to_x, size_t to_y, cudaArray_t from, size_t from_x,
                            size_t from_y, size_t bytes, Kind kind) {
  copy_between<checked_run>(call, in_array(to, to_x, to_y), in_array(from, from_x, from_y), {bytes}, kind, {});
}

using RowsToArray = Forms<rows_to_array, cudaArray_t, size_t, size_t, const void*, size_t, size_t, size_t, Kind>;
using RowsFromArray = Forms<rows_from_array, void*, size_t, cudaArray_t, size_t, size_t, size_t, size_t, Kind>;
using RunToArray = Forms<run_to_array, cudaArray_t, size_t, size_t, const void*, size_t, Kind>;
using RunFromArray = Forms<run_from_array, void*, cudaArray_t, size_t, size_t, size_t, Kind>;

/// Of cudaMemcpy3D. Null for the side that is memory.
const Array* array_on_side(Call& call, cudaArray_t array, const cudaPitchedPtr& memory, bool is_source) {
  if ((array != nullptr) == (memory.ptr != nullptr)) {
    call.fail(cudaErrorInvalidValue,
              BadTextureCall{.problem = BadTextureCall::Problem::copy_sides, .argument = is_source ? "src" : "dst"});
  }
  return array != nullptr ? &find_array(call, array, is_source) : nullptr;
}

unsigned texel_bytes(const Array& array) { return array.contents.image.format.bytes(); }

}  // namespace

Copy checked_array_copy(Call& call, const cudaMemcpy3DParms& wanted) {
  const Array* to = array_on_side(call, wanted.dstArray, wanted.dstPtr, false);
  const Array* from = array_on_side(call, wanted.srcArray, wanted.srcPtr, true);
  const unsigned bytes = texel_bytes(to != nullptr ? *to : *from);
  if (from != nullptr && texel_bytes(*from) != bytes) {
    call.fail(cudaErrorInvalidValue,
              BadTextureCall{
                  .problem = BadTextureCall::Problem::copy_texel_sizes, .value = texel_bytes(*from), .limit = bytes});
  }
  const auto [width, height, depth] = wanted.extent;
  if (Extent{width, height, depth}.empty()) return {};
  // Host to host passes, here alone (observed).
  require_direction(call, wanted.kind,
                    wanted.kind != (to != nullptr ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice) &&
                        wanted.kind != (from != nullptr ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost),
                    cudaErrorInvalidValue);

  Copy copy{.extent = {width * bytes, height, depth}};
  if (to != nullptr) copy.to = checked_box(call, *to, wanted.dstPos, {width, height, depth}, true);
  if (from != nullptr) copy.from = checked_box(call, *from, wanted.srcPos, {width, height, depth}, true);
  if (to == nullptr || from == nullptr) {
    const bool is_source = from == nullptr;
    const cudaPitchedPtr& memory = is_source ? wanted.srcPtr : wanted.dstPtr;
    // The runtime compares the pitch with the width in texels, and leaves the rest to the driver (observed).
    const bool is_left_to_driver = memory.pitch >= width && memory.pitch < copy.extent.width;
    cudaPos position = is_source ? wanted.srcPos : wanted.dstPos;
    position.x *= bytes;  // Though the documentation says that it counts bytes (observed).
    (is_source ? copy.from : copy.to) =
        checked_volume(call, memory, position, copy.extent, is_source,
                       is_left_to_driver ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue);
  }
  return checked_copy(call, std::move(copy), wanted.kind);
}

void name_arrays(Call& call, const Copy& copy, cudaMemcpy3DParms& parameters) {
  const auto name = [&](const Region& region, cudaArray_t& handle, cudaPos& position, cudaPitchedPtr& memory) {
    const auto array = arrays_of(call.runtime()).plain.find(region.array);
    if (!array) return;
    const uint64_t offset = region.address - region.allocation->address - array->contents.image.start;
    handle = as_pointer<cudaArray_t>(region.array);
    position = {offset % region.pitch / texel_bytes(*array), offset % region.slice_pitch / region.pitch,
                offset / region.slice_pitch};
    memory = {};
    parameters.extent.width = copy.extent.width / texel_bytes(*array);
  };
  name(copy.to, parameters.dstArray, parameters.dstPos, parameters.dstPtr);
  name(copy.from, parameters.srcArray, parameters.srcPos, parameters.srcPtr);
}

EntryPoints array_copy_entry_points() {
  return {
      entry<"cudaMemcpy2DToArray", RowsToArray::synchronous>(),
      entry<"cudaMemcpy2DToArrayAsync", RowsToArray::asynchronous>(),
      entry<"cudaMemcpy2DFromArray", RowsFromArray::synchronous>(),
      entry<"cudaMemcpy2DFromArrayAsync", RowsFromArray::asynchronous>(),
      entry<"cudaMemcpyToArray", RunToArray::synchronous>(),
      entry<"cudaMemcpyToArrayAsync", RunToArray::asynchronous>(),
      entry<"cudaMemcpyFromArray", RunFromArray::synchronous>(),
      entry<"cudaMemcpyFromArrayAsync", RunFromArray::asynchronous>(),
      WARPSAN_ENTRY(cudaMemcpy2DArrayToArray),
      WARPSAN_ENTRY(cudaMemcpyArrayToArray),
  };
}

}  // namespace warpsan::runtime
