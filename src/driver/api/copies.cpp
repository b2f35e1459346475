#include "runtime/api/copies.h"

#include "driver/api/conversions.h"
#include "runtime/memory/arrays.h"

namespace warpsan::driver {
namespace {

using runtime::Async;
using runtime::Forms;

/// Gives the bytes of an array's texel, and 1 for other memory.
size_t describe_side(Call& call, CUmemorytype type, const void* host, CUdeviceptr device, CUarray array,
                     cudaPitchedPtr& memory, cudaArray_t& runtime_array) {
  call.require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED, "MemoryType", type);
  if (type != CU_MEMORYTYPE_ARRAY) {
    memory.ptr = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : as_pointer(device);
    return 1;
  }
  memory = {};
  runtime_array = reinterpret_cast<cudaArray_t>(array);
  return find_array(call, runtime_array).contents.image.format.bytes();
}

cudaMemcpyKind direction(CUmemorytype to, CUmemorytype from) {
  if (to == CU_MEMORYTYPE_UNIFIED || from == CU_MEMORYTYPE_UNIFIED) return cudaMemcpyDefault;
  if (from == CU_MEMORYTYPE_HOST) return to == CU_MEMORYTYPE_HOST ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  return to == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

size_t in_texels(Call& call, size_t bytes, size_t texel_bytes, const char* argument) {
  call.require(bytes % texel_bytes == 0, argument, static_cast<int64_t>(bytes));
  return bytes / texel_bytes;
}

/// The driver works out a pitch or a height that is left at 0. Across from an array, the runtime counts a column of
/// plain memory in texels, where the driver counts bytes.
void complete_side(cudaPitchedPtr& memory, cudaPos& position, const CUDA_MEMCPY3D& copy, size_t texel_bytes) {
  if (memory.ptr == nullptr) return;
  if (memory.pitch == 0) memory.pitch = position.x + copy.WidthInBytes;
  if (memory.ysize == 0) memory.ysize = position.y + copy.Height;
  memory.ptr = as_pointer(address_of(memory.ptr) + position.x % texel_bytes);
  position.x /= texel_bytes;
}

template <cudaMemcpyKind Direction>
void copy_linear(Call& call, void* to, const void* from, size_t bytes, Async async) {
  if (async) return forward<"cudaMemcpyAsync">(call, to, from, bytes, Direction, *async);
  forward<"cudaMemcpy">(call, to, from, bytes, Direction);
}

void copy_peer(Call& call, void* to, CUcontext to_context, const void* from, CUcontext from_context, size_t bytes,
               Async async) {
  for (CUcontext context : {to_context, from_context}) require_alive(call, find_context(call, context));
  copy_linear<cudaMemcpyDeviceToDevice>(call, to, from, bytes, async);
}

/// CUDA_MEMCPY3D_PEER differs only in having contexts for reserved fields.
void copy_3d(Call& call, const CUDA_MEMCPY3D* copy, Async async) {
  const cudaMemcpy3DParms converted = runtime_copy(call, call.deref(copy, "pCopy"));
  if (async) return forward<"cudaMemcpy3DAsync">(call, &converted, *async);
  forward<"cudaMemcpy3D">(call, &converted);
}

void copy_2d(Call& call, const CUDA_MEMCPY2D* copy, Async async) {
  const CUDA_MEMCPY2D& c = call.deref(copy, "pCopy");
  const CUDA_MEMCPY3D volume{.srcXInBytes = c.srcXInBytes,
                             .srcY = c.srcY,
                             .srcMemoryType = c.srcMemoryType,
                             .srcHost = c.srcHost,
                             .srcDevice = c.srcDevice,
                             .srcArray = c.srcArray,
                             .srcPitch = c.srcPitch,
                             .dstXInBytes = c.dstXInBytes,
                             .dstY = c.dstY,
                             .dstMemoryType = c.dstMemoryType,
                             .dstHost = c.dstHost,
                             .dstDevice = c.dstDevice,
                             .dstArray = c.dstArray,
                             .dstPitch = c.dstPitch,
                             .WidthInBytes = c.WidthInBytes,
                             .Height = c.Height,
                             .Depth = 1};
  copy_3d(call, &volume, async);
}

template <cudaMemcpyKind Direction>
void copy_to_array(Call& call, CUarray to, size_t offset, const void* from, size_t bytes, Async async) {
  if (async) return forward<"cudaMemcpyToArrayAsync">(call, to, offset, 0, from, bytes, Direction, *async);
  forward<"cudaMemcpyToArray">(call, to, offset, 0, from, bytes, Direction);
}

template <cudaMemcpyKind Direction>
void copy_from_array(Call& call, void* to, CUarray from, size_t offset, size_t bytes, Async async) {
  if (async) return forward<"cudaMemcpyFromArrayAsync">(call, to, from, offset, 0, bytes, Direction, *async);
  forward<"cudaMemcpyFromArray">(call, to, from, offset, 0, bytes, Direction);
}

void copy_between_arrays(Call& call, CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes) {
  forward<"cudaMemcpyArrayToArray">(call, to, to_offset, 0, from, from_offset, 0, bytes, cudaMemcpyDeviceToDevice);
}

template <typename T>
void fill_2d(Call& call, void* to, size_t pitch, T value, size_t width, size_t height, Async async) {
  call.require_at_most(UINT64_MAX / sizeof(T), height == 1 ? "N" : "Width", width);
  const runtime::Extent extent{width * sizeof(T), height};
  if (address_of(to) % sizeof(T) != 0) fail_for_driver_rule(call, cudaErrorInvalidValue, "misaligned_fill", sizeof(T));
  if (height > 1)
    call.require(pitch >= extent.width && pitch % sizeof(T) == 0, "dstPitch", static_cast<int64_t>(pitch));
  submit_fill(call, {{.address = address_of(to), .pitch = pitch}, extent, value, sizeof(T)}, async);
}

template <typename T>
void fill_linear(Call& call, void* to, T value, size_t count, Async async) {
  fill_2d(call, to, 0, value, count, 1, async);
}

template <cudaMemcpyKind Direction>
using Linear = Forms<copy_linear<Direction>, void*, const void*, size_t>;
template <cudaMemcpyKind Direction>
using ToArray = Forms<copy_to_array<Direction>, CUarray, size_t, const void*, size_t>;
template <cudaMemcpyKind Direction>
using FromArray = Forms<copy_from_array<Direction>, void*, CUarray, size_t, size_t>;
using Peer = Forms<copy_peer, void*, CUcontext, const void*, CUcontext, size_t>;
using Plane = Forms<copy_2d, const CUDA_MEMCPY2D*>;
using Volume = Forms<copy_3d, const CUDA_MEMCPY3D*>;
template <typename T>
using Fill = Forms<fill_linear<T>, void*, T, size_t>;
template <typename T>
using Fill2D = Forms<fill_2d<T>, void*, size_t, T, size_t, size_t>;

}  // namespace

cudaMemcpy3DParms runtime_copy(Call& call, const CUDA_MEMCPY3D& copy) {
  call.require_at_most(0, "srcLOD", copy.srcLOD);
  call.require_at_most(0, "dstLOD", copy.dstLOD);
  cudaMemcpy3DParms result{.srcPtr = {nullptr, copy.srcPitch, 0, copy.srcHeight},
                           .dstPtr = {nullptr, copy.dstPitch, 0, copy.dstHeight},
                           .kind = direction(copy.dstMemoryType, copy.srcMemoryType)};
  const size_t from_texel = describe_side(call, copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                                          result.srcPtr, result.srcArray);
  const size_t to_texel = describe_side(call, copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
                                        result.dstPtr, result.dstArray);
  result.srcPos = {in_texels(call, copy.srcXInBytes, from_texel, "srcXInBytes"), copy.srcY, copy.srcZ};
  result.dstPos = {in_texels(call, copy.dstXInBytes, to_texel, "dstXInBytes"), copy.dstY, copy.dstZ};
  result.extent = {in_texels(call, copy.WidthInBytes, std::max(from_texel, to_texel), "WidthInBytes"), copy.Height,
                   copy.Depth};
  complete_side(result.srcPtr, result.srcPos, copy, to_texel);
  complete_side(result.dstPtr, result.dstPos, copy, from_texel);
  return result;
}

EntryPoints copy_entry_points() {
  return {
      own<Linear<cudaMemcpyDefault>::synchronous>("cuMemcpy"),
      own<Linear<cudaMemcpyDefault>::asynchronous>("cuMemcpyAsync"),
      own<Linear<cudaMemcpyHostToDevice>::synchronous>("cuMemcpyHtoD_v2"),
      own<Linear<cudaMemcpyHostToDevice>::asynchronous>("cuMemcpyHtoDAsync_v2"),
      own<Linear<cudaMemcpyDeviceToHost>::synchronous>("cuMemcpyDtoH_v2"),
      own<Linear<cudaMemcpyDeviceToHost>::asynchronous>("cuMemcpyDtoHAsync_v2"),
      own<Linear<cudaMemcpyDeviceToDevice>::synchronous>("cuMemcpyDtoD_v2"),
      own<Linear<cudaMemcpyDeviceToDevice>::asynchronous>("cuMemcpyDtoDAsync_v2"),
      own<Peer::synchronous>("cuMemcpyPeer"),
      own<Peer::asynchronous>("cuMemcpyPeerAsync"),
      own<Plane::synchronous>("cuMemcpy2D_v2"),
      own<Plane::synchronous>("cuMemcpy2DUnaligned_v2"),
      own<Plane::asynchronous>("cuMemcpy2DAsync_v2"),
      own<Volume::synchronous>("cuMemcpy3D_v2"),
      own<Volume::asynchronous>("cuMemcpy3DAsync_v2"),
      own<Volume::synchronous>("cuMemcpy3DPeer"),
      own<Volume::asynchronous>("cuMemcpy3DPeerAsync"),
      own<ToArray<cudaMemcpyHostToDevice>::synchronous>("cuMemcpyHtoA_v2"),
      own<ToArray<cudaMemcpyHostToDevice>::asynchronous>("cuMemcpyHtoAAsync_v2"),
      own<ToArray<cudaMemcpyDeviceToDevice>::synchronous>("cuMemcpyDtoA_v2"),
      own<FromArray<cudaMemcpyDeviceToHost>::synchronous>("cuMemcpyAtoH_v2"),
      own<FromArray<cudaMemcpyDeviceToHost>::asynchronous>("cuMemcpyAtoHAsync_v2"),
      own<FromArray<cudaMemcpyDeviceToDevice>::synchronous>("cuMemcpyAtoD_v2"),
      own<copy_between_arrays>("cuMemcpyAtoA_v2"),
      twin("cuMemcpyBatchAsync"),
      twin("cuMemcpyBatchAsync_v2", "cudaMemcpyBatchAsync", runtime::kCuda13),
      twin("cuMemcpy3DBatchAsync"),
      twin("cuMemcpy3DBatchAsync_v2", "cudaMemcpy3DBatchAsync", runtime::kCuda13),
      twin("cuMemsetD8_v2", "cudaMemset"),
      twin("cuMemsetD8Async", "cudaMemsetAsync"),
      twin("cuMemsetD2D8_v2", "cudaMemset2D"),
      twin("cuMemsetD2D8Async", "cudaMemset2DAsync"),
      own<Fill<uint16_t>::synchronous>("cuMemsetD16_v2"),
      own<Fill<uint16_t>::asynchronous>("cuMemsetD16Async"),
      own<Fill<uint32_t>::synchronous>("cuMemsetD32_v2"),
      own<Fill<uint32_t>::asynchronous>("cuMemsetD32Async"),
      own<Fill2D<uint16_t>::synchronous>("cuMemsetD2D16_v2"),
      own<Fill2D<uint16_t>::asynchronous>("cuMemsetD2D16Async"),
      own<Fill2D<uint32_t>::synchronous>("cuMemsetD2D32_v2"),
      own<Fill2D<uint32_t>::asynchronous>("cuMemsetD2D32Async"),
  };
}

}  // namespace warpsan::driver
