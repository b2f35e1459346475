#include "runtime/memory/arrays.h"

#include "runtime/api/entry.h"
#include "runtime/contexts.h"
#include "runtime/graphs/capture.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

const std::shared_ptr<Array>& add_array(Call& call, ArrayContents contents) {
  const auto& array = arrays_of(call.runtime()).plain.create(call.device().ordinal(), call.origin());
  array->contents = std::move(contents);
  note_created(array->handle);
  return array;
}

void cudaMalloc3DArray(Call& call, cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                       unsigned flags) {
  cudaArray_t& result = call.deref(array, "array") = nullptr;
  result = as_pointer<cudaArray_t>(
      add_array(call, allocate_array(call, call.deref(channels, "desc"), extent, flags, std::nullopt))->handle);
}

void cudaMallocArray(Call& call, cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width, size_t height,
                     unsigned flags) {
  cudaMalloc3DArray(call, array, channels, {width, height, 0}, flags);
}

ArrayContents level_of(ArrayContents whole, texture::Level level) {
  whole.image.start = std::exchange(level.offset, 0);
  whole.image.levels = {level};
  whole.extent = {level.size[0], std::min<size_t>(whole.extent.height, level.size[1]),
                  std::min<size_t>(whole.extent.depth, level.size[2])};
  return whole;
}

void cudaMallocMipmappedArray(Call& call, cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channels,
                              cudaExtent extent, unsigned levels, unsigned flags) {
  cudaMipmappedArray_t& result = call.deref(array, "mipmappedArray") = nullptr;
  const ArrayContents contents = allocate_array(call, call.deref(channels, "desc"), extent, flags, levels);
  MipmappedArray& made = *arrays_of(call.runtime()).mipmapped.create(call.device().ordinal(), call.origin());
  made.contents = contents;
  note_created(made.handle);
  for (const texture::Level& level : contents.image.levels) {
    made.levels.emplace_back(add_array(call, level_of(contents, level)))->is_level = true;
  }
  result = as_pointer<cudaMipmappedArray_t>(made.handle);
}

void cudaGetMipmappedArrayLevel(Call& call, cudaArray_t* array, cudaMipmappedArray_const_t mipmapped, unsigned level) {
  cudaArray_t& result = call.deref(array, "levelArray");
  const auto& levels = find_mipmapped_array(call, mipmapped).levels;
  call.require_at_most(levels.size() - 1, "level", level);
  result = as_pointer<cudaArray_t>(levels[level]->handle);
}

/// Null for a null handle.
template <class T>
std::shared_ptr<T> find_array_to_free(Call& call, const HandleTable<T>& table, const void* handle) {
  call.device();
  require_safe_during_capture(call);
  if (const auto known = table.find(address_of(handle)); known && known->destroyed) {
    findings::Pointee pointee{.what = findings::Pointee::What::object,
                              .object = known->contents.image.allocation->object};
    pointee.object->freed = known->destroyed;
    call.fail(cudaErrorInvalidResourceHandle, findings::BadFree{.pointer = pointee});
  }
  return handle != nullptr ? call.find(table, handle) : nullptr;
}

template <class T>
void destroy(Call& call, HandleTable<T>& table, T& array) {
  note_destroyed(array.handle);
  table.destroy(array, call.origin());
}

template <class T>
void free_array(Call& call, HandleTable<T>& table, T& array) {
  wait(call, &call.device_at(array.device));
  call.runtime().schedule->release_soon(call.runtime(), array.contents.image.allocation, call.origin());
  destroy(call, table, array);
}

void cudaFreeArray(Call& call, cudaArray_t handle) {
  HandleTable<Array>& table = arrays_of(call.runtime()).plain;
  const auto array = find_array_to_free(call, table, handle);
  if (array && !array->is_level) free_array(call, table, *array);
}

void cudaFreeMipmappedArray(Call& call, cudaMipmappedArray_t handle) {
  Arrays& arrays = arrays_of(call.runtime());
  const auto array = find_array_to_free(call, arrays.mipmapped, handle);
  if (!array) return;
  free_array(call, arrays.mipmapped, *array);
  for (const auto& level : array->levels) destroy(call, arrays.plain, *level);
}

void cudaArrayGetInfo(Call& call, cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                      cudaArray_const_t array) {
  const ArrayContents& contents = find_array(call, array).contents;
  if (channels != nullptr) *channels = contents.channels;
  if (extent != nullptr) *extent = contents.extent;
  if (flags != nullptr) *flags = contents.flags;
}

void cudaGetChannelDesc(Call& call, cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  cudaArrayGetInfo(call, &call.deref(channels, "desc"), nullptr, nullptr, array);
}

}  // namespace

EntryPoints array_entry_points() {
  return {
      plain_entry("cudaCreateChannelDesc", cudaCreateChannelDesc),
      WARPSAN_ENTRY(cudaMallocArray),
      WARPSAN_ENTRY(cudaMalloc3DArray),
      WARPSAN_ENTRY(cudaMallocMipmappedArray),
      WARPSAN_ENTRY(cudaGetMipmappedArrayLevel),
      WARPSAN_ENTRY(cudaFreeArray),
      WARPSAN_ENTRY(cudaFreeMipmappedArray),
      WARPSAN_ENTRY(cudaArrayGetInfo),
      WARPSAN_ENTRY(cudaGetChannelDesc),
  };
}

}  // namespace warpsan::runtime
