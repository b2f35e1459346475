// Arrays, and texture and surface objects. The driver names a format where the runtime lists the bits of each channel.
#include <texture_types.h>

#include "driver/api/entry.h"
#include "runtime/memory/textures.h"

namespace warpsan::driver {
namespace {

struct Format {
  CUarray_format format;
  int bits;
  cudaChannelFormatKind kind;
};

constexpr Format kFormats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, 8, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_UNSIGNED_INT16, 16, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_UNSIGNED_INT32, 32, cudaChannelFormatKindUnsigned},
    {CU_AD_FORMAT_SIGNED_INT8, 8, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_SIGNED_INT16, 16, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_SIGNED_INT32, 32, cudaChannelFormatKindSigned},
    {CU_AD_FORMAT_HALF, 16, cudaChannelFormatKindFloat},
    {CU_AD_FORMAT_FLOAT, 32, cudaChannelFormatKindFloat},
};

[[noreturn]] void fail_for_format(Call& call) {
  call.fail_unsupported(findings::UnsupportedUse::What::feature, "this array format in the driver API");
}

cudaChannelFormatDesc channels_of(Call& call, CUarray_format format, unsigned count) {
  const Format* found = std::ranges::find(kFormats, format, &Format::format);
  call.require(format != 0, "Format", format);
  if (found == std::end(kFormats)) fail_for_format(call);
  call.require(count == 1 || count == 2 || count == 4, "NumChannels", count);
  const auto bits = [&](unsigned channel) { return channel < count ? found->bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), found->kind};
}

std::pair<CUarray_format, unsigned> format_of(Call& call, const cudaChannelFormatDesc& channels) {
  const Format* found = std::ranges::find_if(
      kFormats, [&](const Format& format) { return format.bits == channels.x && format.kind == channels.f; });
  if (found == std::end(kFormats)) fail_for_format(call);
  return {found->format, (channels.x + channels.y + channels.z + channels.w) / found->bits};
}

void create_3d(Call& call, CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  const auto& [width, height, depth, format, count, flags] = call.deref(descriptor, "pAllocateArray");
  const cudaChannelFormatDesc channels = channels_of(call, format, count);
  forward<"cudaMalloc3DArray">(call, array, &channels, cudaExtent{width, height, depth}, flags);
}

void create(Call& call, CUarray* array, const CUDA_ARRAY_DESCRIPTOR* descriptor) {
  const auto& [width, height, format, count] = call.deref(descriptor, "pAllocateArray");
  const CUDA_ARRAY3D_DESCRIPTOR volume{width, height, 0, format, count};
  create_3d(call, array, &volume);
}

void create_mipmapped(Call& call, CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor, unsigned levels) {
  const auto& [width, height, depth, format, count, flags] = call.deref(descriptor, "pMipmappedArrayDesc");
  const cudaChannelFormatDesc channels = channels_of(call, format, count);
  forward<"cudaMallocMipmappedArray">(call, array, &channels, cudaExtent{width, height, depth}, levels, flags);
}

void describe_3d(Call& call, CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray array) {
  cudaChannelFormatDesc channels{};
  cudaExtent extent{};
  unsigned flags = 0;
  forward<"cudaArrayGetInfo">(call, &channels, &extent, &flags, array);
  const auto [format, count] = format_of(call, channels);
  call.deref(descriptor, "pArrayDescriptor") = {extent.width, extent.height, extent.depth, format, count, flags};
}

void describe(Call& call, CUDA_ARRAY_DESCRIPTOR* descriptor, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR volume;
  describe_3d(call, &volume, array);
  call.deref(descriptor, "pArrayDescriptor") = {volume.Width, volume.Height, volume.Format, volume.NumChannels};
}

struct Resource {
  cudaResourceDesc description{};
  cudaChannelFormatDesc channels{};
};

Resource runtime_resource(Call& call, const CUDA_RESOURCE_DESC* given) {
  const auto& from = call.deref(given, "pResDesc").res;
  call.require_at_most(CU_RESOURCE_TYPE_PITCH2D, "resType", given->resType);
  call.require_at_most(0, "pResDesc->flags", given->flags);
  Resource result{.description = {.resType = static_cast<cudaResourceType>(given->resType)}};
  auto& to = result.description.res;
  if (given->resType == CU_RESOURCE_TYPE_LINEAR) {
    result.channels = channels_of(call, from.linear.format, from.linear.numChannels);
    to.linear = {as_pointer(from.linear.devPtr), result.channels, from.linear.sizeInBytes};
  } else if (given->resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [pointer, format, count, width, height, pitch] = from.pitch2D;
    result.channels = channels_of(call, format, count);
    to.pitch2D = {as_pointer(pointer), result.channels, width, height, pitch};
  } else {
    // The handle of a mipmapped array is in the same place.
    cudaArray_t array = to.array.array = reinterpret_cast<cudaArray_t>(from.array.hArray);
    if (given->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
      forward<"cudaGetMipmappedArrayLevel">(call, &array, from.mipmap.hMipmappedArray, 0);
    forward<"cudaGetChannelDesc">(call, &result.channels, array);
  }
  return result;
}

/// The driver passes over settings that cannot apply, where the runtime refuses them.
cudaTextureDesc in_effect(cudaTextureDesc sampling, const cudaResourceDesc& resource,
                          const cudaChannelFormatDesc& channels) {
  const bool can_promote = channels.f != cudaChannelFormatKindFloat && channels.x < 32;
  if (!can_promote) sampling.readMode = cudaReadModeElementType;
  if (resource.resType == cudaResourceTypeLinear) sampling.filterMode = cudaFilterModePoint;
  return sampling;
}

void create_texture(Call& call, CUtexObject* texture, const CUDA_RESOURCE_DESC* given_resource,
                    const CUDA_TEXTURE_DESC* given_sampling, const cudaResourceViewDesc* view) {
  CUtexObject& result = call.deref(texture, "pTexObject");
  const auto [resource, channels] = runtime_resource(call, given_resource);
  const CUDA_TEXTURE_DESC& given = call.deref(given_sampling, "pTexDesc");
  const auto has = [&](unsigned flag) { return (given.flags & flag) != 0 ? 1 : 0; };
  cudaTextureDesc sampling{
      .filterMode = static_cast<cudaTextureFilterMode>(given.filterMode),
      .readMode = has(CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType : cudaReadModeNormalizedFloat,
      .sRGB = has(CU_TRSF_SRGB),
      .normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES),
      .maxAnisotropy = given.maxAnisotropy,
      .mipmapFilterMode = static_cast<cudaTextureFilterMode>(given.mipmapFilterMode),
      .mipmapLevelBias = given.mipmapLevelBias,
      .minMipmapLevelClamp = given.minMipmapLevelClamp,
      .maxMipmapLevelClamp = given.maxMipmapLevelClamp,
      .disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
      .seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP)};
  std::ranges::copy(given.borderColor, sampling.borderColor);
  std::ranges::transform(given.addressMode, sampling.addressMode,
                         [](CUaddress_mode mode) { return static_cast<cudaTextureAddressMode>(mode); });
  auto object = runtime::make_texture(call, resource, in_effect(sampling, resource, channels), view);
  object->sampling = sampling;
  result = add_object(std::move(object));
}

void get_sampling(Call& call, CUDA_TEXTURE_DESC* description, CUtexObject texture) {
  cudaTextureDesc kept{};
  forward<"cudaGetTextureObjectTextureDesc">(call, &kept, texture);
  const auto flag_if = [](bool is_set, unsigned flag) { return is_set ? flag : 0; };
  CUDA_TEXTURE_DESC& result = call.deref(description, "pTexDesc") = {
      .filterMode = static_cast<CUfilter_mode>(kept.filterMode),
      .flags = flag_if(kept.readMode == cudaReadModeElementType, CU_TRSF_READ_AS_INTEGER) |
               flag_if(kept.normalizedCoords != 0, CU_TRSF_NORMALIZED_COORDINATES) |
               flag_if(kept.sRGB != 0, CU_TRSF_SRGB) |
               flag_if(kept.disableTrilinearOptimization != 0, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) |
               flag_if(kept.seamlessCubemap != 0, CU_TRSF_SEAMLESS_CUBEMAP),
      .maxAnisotropy = kept.maxAnisotropy,
      .mipmapFilterMode = static_cast<CUfilter_mode>(kept.mipmapFilterMode),
      .mipmapLevelBias = kept.mipmapLevelBias,
      .minMipmapLevelClamp = kept.minMipmapLevelClamp,
      .maxMipmapLevelClamp = kept.maxMipmapLevelClamp};
  std::ranges::copy(kept.borderColor, result.borderColor);
  std::ranges::transform(kept.addressMode, result.addressMode,
                         [](cudaTextureAddressMode mode) { return static_cast<CUaddress_mode>(mode); });
}

template <CallName Twin>
void get_resource(Call& call, CUDA_RESOURCE_DESC* description, uint64_t object) {
  cudaResourceDesc kept{};
  forward<Twin>(call, &kept, object);
  call.deref(description, "pResDesc") = {.resType = static_cast<CUresourcetype>(kept.resType)};
  auto& to = description->res;
  if (kept.resType == cudaResourceTypeLinear) {
    const auto [format, count] = format_of(call, kept.res.linear.desc);
    to.linear = {address_of(kept.res.linear.devPtr), format, count, kept.res.linear.sizeInBytes};
  } else if (kept.resType == cudaResourceTypePitch2D) {
    const auto& [pointer, channels, width, height, pitch] = kept.res.pitch2D;
    const auto [format, count] = format_of(call, channels);
    to.pitch2D = {address_of(pointer), format, count, width, height, pitch};
  } else {
    to.array.hArray = reinterpret_cast<CUarray>(kept.res.array.array);
  }
}

void get_widest_buffer(Call& call, size_t* width, CUarray_format format, unsigned count, int device) {
  const cudaChannelFormatDesc channels = channels_of(call, format, count);
  forward<"cudaDeviceGetTexture1DLinearMaxWidth">(call, width, &channels, device);
}

void create_surface(Call& call, CUsurfObject* surface, const CUDA_RESOURCE_DESC* given) {
  const cudaResourceDesc resource = runtime_resource(call, given).description;
  forward<"cudaCreateSurfaceObject">(call, surface, &resource);
}

}  // namespace

EntryPoints texture_entry_points() {
  return {
      own<create>("cuArrayCreate_v2").in_context(),
      own<create_3d>("cuArray3DCreate_v2").in_context(),
      own<describe>("cuArrayGetDescriptor_v2"),
      own<describe_3d>("cuArray3DGetDescriptor_v2"),
      twin("cuArrayDestroy", "cudaFreeArray"),
      own<create_mipmapped>("cuMipmappedArrayCreate").in_context(),
      twin("cuMipmappedArrayGetLevel", "cudaGetMipmappedArrayLevel"),
      twin("cuMipmappedArrayDestroy", "cudaFreeMipmappedArray"),
      own<create_texture>("cuTexObjectCreate").in_context(),
      own<get_resource<"cudaGetTextureObjectResourceDesc">>("cuTexObjectGetResourceDesc"),
      own<get_sampling>("cuTexObjectGetTextureDesc"),
      twin("cuTexObjectGetResourceViewDesc", "cudaGetTextureObjectResourceViewDesc"),
      twin("cuTexObjectDestroy", "cudaDestroyTextureObject"),
      own<create_surface>("cuSurfObjectCreate").in_context(),
      own<get_resource<"cudaGetSurfaceObjectResourceDesc">>("cuSurfObjectGetResourceDesc"),
      twin("cuSurfObjectDestroy", "cudaDestroySurfaceObject"),
      own<get_widest_buffer>("cuDeviceGetTexture1DLinearMaxWidth"),
  };
}

}  // namespace warpsan::driver
