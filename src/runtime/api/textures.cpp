#include "runtime/memory/textures.h"

#include <cstring>

#include "runtime/api/entry.h"
#include "runtime/contexts.h"
#include "runtime/memory/arrays.h"

namespace warpsan::runtime {
namespace {

using findings::BadLifecycle;
using Handle = unsigned long long;

enum class Kind : bool { texture, surface };

/// Null, after a report with this error, unless the handle names a live object of that kind.
const DescribedObject* find_object(Call& call, Handle handle, Kind kind, cudaError_t error) {
  call.device();
  const texture::Object* object = texture::objects().find(handle);
  const bool is_other_kind = object != nullptr && object->is_surface != (kind == Kind::surface);
  if (object != nullptr && !object->destroyed && !is_other_kind) return static_cast<const DescribedObject*>(object);
  const bool was_issued = texture::objects().was_issued(handle) && !is_other_kind;
  if (!was_issued && call.runtime().history.unsupported != 0) return nullptr;
  BadLifecycle evidence{
      .problem = was_issued ? BadLifecycle::Problem::destroyed_handle : BadLifecycle::Problem::unknown_handle,
      .noun = kind == Kind::surface ? "surface object" : "texture object",
      .handle = handle};
  if (object != nullptr && was_issued) {
    evidence.created = object->created;
    evidence.destroyed = object->destroyed;
  }
  call.report(error, evidence);
  return nullptr;
}

const DescribedObject& described(Call& call, Handle handle, Kind kind) {
  const DescribedObject* object = find_object(call, handle, kind, cudaErrorInvalidValue);
  if (object == nullptr) Call::fail_as_reported(cudaErrorInvalidValue);
  return *object;
}

void cudaCreateTextureObject(Call& call, Handle* handle, const cudaResourceDesc* resource,
                             const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  Handle& result = call.deref(handle, "pTexObject");
  result = add_object(make_texture(call, call.deref(resource, "pResDesc"), call.deref(sampling, "pTexDesc"), view));
}

void cudaCreateSurfaceObject(Call& call, Handle* handle, const cudaResourceDesc* resource) {
  Handle& result = call.deref(handle, "pSurfObject");
  result = add_object(make_surface(call, call.deref(resource, "pResDesc")));
}

/// A GPU lets any handle pass here, and it soon gives a stale one to another object.
template <Kind kKind>
void destroy(Call& call, Handle handle) {
  if (handle != 0 && find_object(call, handle, kKind, cudaSuccess) != nullptr) {
    texture::objects().destroy(handle, call.origin());
    note_destroyed(handle);
  }
}

template <Kind kKind>
void get_resource(Call& call, cudaResourceDesc* resource, Handle handle) {
  call.deref(resource, "pResDesc");
  std::memcpy(resource, &described(call, handle, kKind).resource, kResourceBytes);
}

void cudaGetTextureObjectTextureDesc(Call& call, cudaTextureDesc* sampling, Handle handle) {
  call.deref(sampling, "pTexDesc") = described(call, handle, Kind::texture).sampling;
  std::ranges::fill(sampling->borderColor, 0);  // As observed.
}

void cudaGetTextureObjectResourceViewDesc(Call& call, cudaResourceViewDesc* view, Handle handle) {
  call.deref(view, "pResViewDesc");
  std::memcpy(view, &described(call, handle, Kind::texture).view, kViewBytes);
}

void cudaDeviceGetTexture1DLinearMaxWidth(Call& call, size_t* width, const cudaChannelFormatDesc* channels,
                                          int device) {
  call.device_at(device);
  call.deref(width, "maxWidthInElements") = widest_buffer(checked_format(call, call.deref(channels, "fmtDesc")));
}

}  // namespace

EntryPoints texture_entry_points() {
  return {
      WARPSAN_ENTRY(cudaCreateTextureObject),
      WARPSAN_ENTRY(cudaCreateSurfaceObject),
      entry<"cudaDestroyTextureObject", destroy<Kind::texture>>(),
      entry<"cudaDestroySurfaceObject", destroy<Kind::surface>>(),
      entry<"cudaGetTextureObjectResourceDesc", get_resource<Kind::texture>>(),
      entry<"cudaGetSurfaceObjectResourceDesc", get_resource<Kind::surface>>(),
      WARPSAN_ENTRY(cudaGetTextureObjectTextureDesc),
      WARPSAN_ENTRY(cudaGetTextureObjectResourceViewDesc),
      WARPSAN_ENTRY(cudaDeviceGetTexture1DLinearMaxWidth),
  };
}

}  // namespace warpsan::runtime
