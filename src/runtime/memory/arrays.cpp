#include "runtime/memory/arrays.h"

#include <algorithm>
#include <bit>

#include "runtime/graphs/capture.h"
#include "runtime/memory/allocations.h"
#include "texture/objects.h"

namespace warpsan::runtime {
namespace {

using findings::BadTextureCall;
using findings::UnsupportedUse;
using texture::Format;
using texture::Geometry;

constexpr int kFirstNormalized = cudaChannelFormatKindUnsignedNormalized8X1;
constexpr int kLastNormalized = cudaChannelFormatKindSignedNormalized16X4;
/// Newer than some toolkits: cudaChannelFormatKindUnsignedNormalized1010102.
constexpr int kLastKind = 31;

template <class T>
const T& find_unfreed(Call& call, const HandleTable<T>& table, const void* handle, bool is_read) {
  call.device();
  if (const auto known = table.find(address_of(handle)); known && known->destroyed) {
    findings::Object object = known->contents.image.allocation->object;
    object.freed = known->destroyed;
    call.fail(cudaErrorInvalidResourceHandle,
              findings::BadCopy{.problem = findings::BadCopy::Problem::freed,
                                .is_source = is_read,
                                .pointer = {.what = findings::Pointee::What::object, .object = object}});
  }
  return *call.find(table, handle);
}

/// The normalised kinds come as unsigned and signed, of 8 and 16 bits, with 1, 2 and 4 channels.
Format format_named_by(int normalized_kind) {
  const int index = normalized_kind - kFirstNormalized;
  return {index < 6 ? Format::Kind::unsigned_integer : Format::Kind::signed_integer,
          static_cast<uint8_t>(1 + index / 3 % 2), static_cast<uint8_t>(1 << index % 3)};
}

std::optional<Format> format_of(const cudaChannelFormatDesc& channels) {
  const int bits = channels.x;
  if (bits != 8 && bits != 16 && bits != 32) return std::nullopt;
  const int count = 1 + (channels.y != 0 ? 1 : 0) + (channels.z != 0 ? 2 : 0);
  if (channels.y != (count > 1 ? bits : 0) || channels.z != (count > 2 ? bits : 0) || channels.w != channels.z) {
    return std::nullopt;
  }
  Format format{Format::Kind::floating, static_cast<uint8_t>(bits / 8), static_cast<uint8_t>(count)};
  if (is_normalized(channels)) {
    const Format named = format_named_by(channels.f);
    const bool agrees = named.channel_bytes == format.channel_bytes && named.channels == count;
    return agrees ? std::optional(named) : std::nullopt;
  }
  if (channels.f == cudaChannelFormatKindFloat) return bits != 8 ? std::optional(format) : std::nullopt;
  if (channels.f != cudaChannelFormatKindSigned && channels.f != cudaChannelFormatKindUnsigned) return std::nullopt;
  format.kind =
      channels.f == cudaChannelFormatKindSigned ? Format::Kind::signed_integer : Format::Kind::unsigned_integer;
  return format;
}

/// CUDA Runtime API, cudaMalloc3DArray.
std::optional<Geometry> geometry_of(cudaExtent extent, unsigned flags) {
  const bool is_layered = (flags & cudaArrayLayered) != 0, is_cube = (flags & cudaArrayCubemap) != 0;
  const auto [width, height, depth] = extent;
  if (width == 0 || (is_layered && depth == 0) || (!is_layered && height == 0 && depth != 0)) return std::nullopt;
  if ((flags & cudaArrayTextureGather) != 0 && (height == 0 || depth != 0)) return std::nullopt;
  constexpr unsigned kFaces = texture::kCubeFaces;
  if (is_cube && (width != height || (is_layered ? depth % kFaces != 0 : depth != kFaces))) return std::nullopt;
  const bool is_volume = depth != 0 && !is_layered && !is_cube;
  return Geometry{static_cast<uint8_t>(is_volume ? 3 : 1 + std::min<size_t>(height, 1)), is_cube, is_layered};
}

/// The attributes that limit the width, the height and the depth. An empty name is no limit.
using LimitNames = std::array<std::string, 3>;

LimitNames limit_names(Geometry geometry, unsigned flags, bool is_mipmapped) {
  const bool is_plain = geometry.dimensions < 3 && !geometry.is_cube && !geometry.is_layered;
  const bool for_surfaces = (flags & cudaArraySurfaceLoadStore) != 0 && !(is_plain && is_mipmapped);
  std::string stem = for_surfaces ? "MaxSurface" : "MaxTexture";
  stem += geometry.is_cube ? "Cubemap" : std::to_string(geometry.dimensions) + "D";
  if (geometry.is_layered) stem += "Layered";
  if (is_plain && is_mipmapped) stem += "Mipmapped";
  if ((flags & cudaArrayTextureGather) != 0) stem = "MaxTexture2DGather";
  LimitNames names{stem + "Width"};
  if (geometry.dimensions > 1 && !geometry.is_cube) names[1] = stem + "Height";
  if (geometry.dimensions == 3 || geometry.is_layered) names[2] = stem + (geometry.is_layered ? "Layers" : "Depth");
  return names;
}

void require_within_limits(Call& call, const Device& device, cudaExtent extent, const LimitNames& names) {
  const std::array sizes{extent.width, extent.height, extent.depth};
  // A volume that is only sampled has a second set of limits.
  const auto fits_alternative = [&](size_t axis) { return sizes[axis] <= device_limit(device, names[axis] + "Alt"); };
  if (fits_alternative(0) && fits_alternative(1) && fits_alternative(2)) return;
  constexpr std::array kArguments{"width", "height", "depth"};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (!names[axis].empty()) call.require_at_most(device_limit(device, names[axis]), kArguments[axis], sizes[axis]);
  }
}

std::vector<texture::Level> lay_out(cudaExtent extent, Geometry geometry, Format format, unsigned most_levels) {
  const auto at_least_one = [](size_t size) { return static_cast<uint32_t>(std::max<size_t>(size, 1)); };
  texture::Level level{.size = {at_least_one(extent.width), at_least_one(extent.height), at_least_one(extent.depth)}};
  const unsigned count = std::bit_width(std::ranges::max(std::span(level.size).first(geometry.dimensions)));
  std::vector<texture::Level> levels;
  while (levels.size() < std::clamp(most_levels, 1U, count)) {
    level.pitch = uint64_t{level.size[0]} * format.bytes();
    levels.push_back(level);
    level.offset += level.slice_pitch() * level.size[2];
    for (unsigned axis = 0; axis < geometry.dimensions; ++axis) level.size[axis] = at_least_one(level.size[axis] / 2);
  }
  return levels;
}

}  // namespace

Arrays& arrays_of(Runtime& runtime) {
  if (!runtime.arrays) runtime.arrays = std::make_shared<Arrays>();
  return *runtime.arrays;
}

void destroy_arrays_and_textures(Runtime& runtime, int device, const findings::Origin& origin) {
  arrays_of(runtime).plain.destroy_all(device, origin);
  arrays_of(runtime).mipmapped.destroy_all(device, origin);
  texture::objects().destroy_all(device, origin);
}

const Array& find_array(Call& call, cudaArray_const_t handle, bool is_read) {
  return find_unfreed(call, arrays_of(call.runtime()).plain, handle, is_read);
}

const MipmappedArray& find_mipmapped_array(Call& call, cudaMipmappedArray_const_t handle) {
  return find_unfreed(call, arrays_of(call.runtime()).mipmapped, handle, true);
}

bool is_normalized(const cudaChannelFormatDesc& channels) {
  return channels.f >= kFirstNormalized && channels.f <= kLastNormalized;
}

Format checked_format(Call& call, const cudaChannelFormatDesc& channels) {
  const int kind = channels.f;
  if (kind == cudaChannelFormatKindNV12 || (kind > kLastNormalized && kind <= kLastKind)) {
    call.fail_unsupported(UnsupportedUse::What::feature, "compressed, packed and planar channel formats");
  }
  if (const std::optional<Format> format = format_of(channels)) return *format;
  call.fail(cudaErrorInvalidChannelDescriptor, BadTextureCall{.problem = BadTextureCall::Problem::channel_format});
}

ArrayContents allocate_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent, unsigned flags,
                             std::optional<unsigned> levels) {
  Device& device = call.device();
  require_safe_during_capture(call);
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0) {
    call.fail_unsupported(UnsupportedUse::What::feature, "sparse arrays and deferred mapping");
  }
  constexpr unsigned kAllFlags =
      cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap | cudaArrayTextureGather;
  call.require((flags & ~kAllFlags) == 0, "flags", flags);
  const Format format = checked_format(call, channels);
  const std::optional<Geometry> geometry = geometry_of(extent, flags);
  if (!geometry) {
    call.fail(cudaErrorInvalidValue, BadTextureCall{.problem = BadTextureCall::Problem::array_shape,
                                                    .value = flags,
                                                    .size = {extent.width, extent.height, extent.depth}});
  }
  require_within_limits(call, device, extent, limit_names(*geometry, flags, levels.has_value()));

  texture::Image image{
      .format = format, .geometry = *geometry, .levels = lay_out(extent, *geometry, format, levels.value_or(1))};
  image.allocation = allocate(call, device, findings::ObjectKind::array, image.bytes());
  return {std::move(image), channels, extent, flags};
}

uint64_t device_limit(const Device& device, std::string_view attribute) {
  const auto found = device.profile.attributes.find(attribute);
  return found == device.profile.attributes.end() ? 0 : found->second;
}

}  // namespace warpsan::runtime
