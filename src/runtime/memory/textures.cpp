#include "runtime/memory/textures.h"

#include <algorithm>
#include <cstring>

#include "runtime/contexts.h"
#include "runtime/memory/arrays.h"
#include "runtime/memory/regions.h"
#include "texture/channels.h"
#include "texture/sampling.h"

namespace warpsan::runtime {
namespace {

using findings::BadTextureCall;
using findings::UnsupportedUse;
using texture::Format;
using texture::Image;
using Problem = BadTextureCall::Problem;

void require_multiple(Call& call, const char* attribute, const char* argument, uint64_t value) {
  const uint64_t unit = std::max<uint64_t>(device_limit(call.device(), attribute), 1);
  if (value % unit == 0) return;
  call.fail(cudaErrorInvalidValue,
            BadTextureCall{.problem = Problem::misaligned_memory, .argument = argument, .value = value, .limit = unit});
}

/// A GPU takes a size that is larger than the memory, so it is each fetch that is checked.
ArrayContents in_memory(Call& call, void* pointer, const cudaChannelFormatDesc& channels) {
  Image image{.format = checked_format(call, channels)};
  image.allocation = check_device_region(call, {.address = address_of(pointer)}, {1}).allocation;
  image.start = address_of(pointer) - image.allocation->address;
  require_multiple(call, "TextureAlignment", "devPtr", address_of(pointer));
  return {std::move(image), channels};
}

ArrayContents in_buffer(Call& call, const decltype(cudaResourceDesc::res.linear)& buffer) {
  ArrayContents contents = in_memory(call, buffer.devPtr, buffer.desc);
  Image& image = contents.image;
  const uint64_t bytes = image.format.bytes();
  call.require_at_most(widest_buffer(image.format) * bytes, "sizeInBytes", buffer.sizeInBytes);
  image.is_buffer = true;
  image.levels = {{.size = {static_cast<uint32_t>(buffer.sizeInBytes / bytes), 1, 1}}};
  return contents;
}

ArrayContents in_rows(Call& call, const decltype(cudaResourceDesc::res.pitch2D)& rows) {
  ArrayContents contents = in_memory(call, rows.devPtr, rows.desc);
  const Device& device = call.device();
  call.require_at_most(device_limit(device, "MaxTexture2DLinearWidth"), "width", rows.width);
  call.require_at_most(device_limit(device, "MaxTexture2DLinearHeight"), "height", rows.height);
  call.require_at_most(device_limit(device, "MaxTexture2DLinearPitch"), "pitchInBytes", rows.pitchInBytes);
  require_multiple(call, "TexturePitchAlignment", "pitchInBytes", rows.pitchInBytes);
  contents.image.geometry.dimensions = 2;
  contents.image.levels = {
      {.size = {std::max<uint32_t>(rows.width, 1), std::max<uint32_t>(rows.height, 1), 1}, .pitch = rows.pitchInBytes}};
  return contents;
}

ArrayContents contents_of(Call& call, const cudaResourceDesc& resource) {
  const int type = resource.resType;
  if (type == cudaResourceTypeArray) return find_array(call, resource.res.array.array).contents;
  if (type == cudaResourceTypeMipmappedArray) return find_mipmapped_array(call, resource.res.mipmap.mipmap).contents;
  if (type == cudaResourceTypeLinear) return in_buffer(call, resource.res.linear);
  call.require(type == cudaResourceTypePitch2D, "resType", type);
  return in_rows(call, resource.res.pitch2D);
}

/// The formats of views come in threes, with 1, 2 and 4 channels.
Format format_of(cudaResourceViewFormat format) {
  using enum Format::Kind;
  constexpr auto kChannels = std::to_array<std::pair<Format::Kind, uint8_t>>({{unsigned_integer, 1},
                                                                              {signed_integer, 1},
                                                                              {unsigned_integer, 2},
                                                                              {signed_integer, 2},
                                                                              {unsigned_integer, 4},
                                                                              {signed_integer, 4},
                                                                              {floating, 2},
                                                                              {floating, 4}});
  const unsigned index = format - cudaResViewFormatUnsignedChar1;
  const auto [kind, bytes] = kChannels.at(index / 3);
  return {kind, bytes, static_cast<uint8_t>(1 << index % 3)};
}

void apply_view(Call& call, const cudaResourceViewDesc& view, ArrayContents& contents) {
  Image& image = contents.image;
  if (view.format > cudaResViewFormatFloat4) {
    call.fail_unsupported(UnsupportedUse::What::feature, "block-compressed textures");
  }
  const auto require = [&](bool is_valid, const char* argument) {
    if (!is_valid) call.fail(cudaErrorInvalidValue, BadTextureCall{.problem = Problem::view, .argument = argument});
  };
  require(view.format != cudaResViewFormatNone && format_of(view.format).bytes() == image.format.bytes(), "format");
  require(view.width == contents.extent.width, "width");
  require(view.height == contents.extent.height, "height");
  require(view.depth == contents.extent.depth, "depth");
  require(view.firstMipmapLevel <= view.lastMipmapLevel && view.lastMipmapLevel < image.levels.size(),
          "lastMipmapLevel");
  require(view.firstLayer <= view.lastLayer && view.lastLayer < (image.geometry.is_layered ? contents.extent.depth : 1),
          "lastLayer");
  if (image.geometry.is_cube && image.geometry.is_layered) {
    call.fail_unsupported(UnsupportedUse::What::feature, "views of layered cubemaps");
  }

  image.format = format_of(view.format);
  image.levels.resize(view.lastMipmapLevel + 1);
  image.levels.erase(image.levels.begin(), image.levels.begin() + view.firstMipmapLevel);
  if (!image.geometry.is_layered) return;
  for (texture::Level& level : image.levels) {
    level.offset += view.firstLayer * level.slice_pitch();
    level.size[2] = view.lastLayer - view.firstLayer + 1;
  }
}

bool can_normalize(Format format) { return format.kind != Format::Kind::floating && format.channel_bytes < 4; }

void check_reading(Call& call, const cudaTextureDesc& sampling, const ArrayContents& contents) {
  const Format format = contents.image.format;
  const bool normalizes = sampling.readMode == cudaReadModeNormalizedFloat;
  const bool is_integer = format.kind != Format::Kind::floating;
  const bool must_normalize = is_normalized(contents.channels);
  if (sampling.filterMode == cudaFilterModeLinear && is_integer && !must_normalize &&
      !(normalizes && can_normalize(format))) {
    call.fail(cudaErrorInvalidFilterSetting,
              BadTextureCall{.problem = Problem::filtered_integers, .value = format.channel_bytes});
  }
  if (normalizes ? !can_normalize(format) : must_normalize) {
    call.fail(cudaErrorInvalidNormSetting,
              BadTextureCall{.problem = normalizes ? Problem::cannot_normalize : Problem::must_normalize});
  }
  call.require(!must_normalize || !contents.image.is_buffer, "desc.f", contents.channels.f);
}

texture::AddressMode address_mode(Call& call, const cudaTextureDesc& sampling, size_t axis, bool is_cube,
                                  bool is_mipmapped) {
  const cudaTextureAddressMode mode = sampling.addressMode[axis];
  call.require_at_most(cudaAddressModeBorder, "addressMode", mode);
  const bool clamps =
      is_cube ? sampling.seamlessCubemap != 0 || (!is_mipmapped && sampling.filterMode == cudaFilterModePoint)
              : sampling.normalizedCoords == 0 && mode != cudaAddressModeBorder;
  return clamps ? texture::AddressMode::clamp : static_cast<texture::AddressMode>(mode);
}

/// It is the array's own format that decides how integers are read, and not that of a view.
texture::Sampler checked_sampler(Call& call, const cudaTextureDesc& sampling, const ArrayContents& contents,
                                 bool is_mipmapped) {
  check_reading(call, sampling, contents);
  const bool is_cube = contents.image.geometry.is_cube;
  call.require_at_most(cudaFilterModeLinear, "filterMode", sampling.filterMode);
  call.require(sampling.seamlessCubemap == 0 || is_cube, "seamlessCubemap", sampling.seamlessCubemap);
  texture::Sampler sampler{
      .has_normalized_coordinates = sampling.normalizedCoords != 0 || is_mipmapped || is_cube,
      .interpolates = sampling.filterMode == cudaFilterModeLinear,
      .interpolates_levels = sampling.mipmapFilterMode == cudaFilterModeLinear,
      .normalizes_integers = sampling.readMode == cudaReadModeNormalizedFloat || !can_normalize(contents.image.format),
      .is_srgb = sampling.sRGB != 0,
      .is_seamless = sampling.seamlessCubemap != 0,
      .is_anisotropic = sampling.maxAnisotropy > 1,
      .level_bias = sampling.mipmapLevelBias,
      .lowest_level = sampling.minMipmapLevelClamp,
      .highest_level = sampling.maxMipmapLevelClamp};
  for (size_t axis = 0; axis < sampler.modes.size(); ++axis) {
    sampler.modes[axis] = address_mode(call, sampling, axis, is_cube, is_mipmapped);
  }
  return sampler;
}

std::shared_ptr<DescribedObject> make_object(Call& call, const cudaResourceDesc& resource, Image image) {
  auto object = std::make_shared<DescribedObject>();
  object->image = std::move(image);
  object->device = call.device().ordinal();
  object->created = call.origin();
  std::memcpy(&object->resource, &resource, kResourceBytes);
  return object;
}

}  // namespace

std::shared_ptr<DescribedObject> make_texture(Call& call, const cudaResourceDesc& resource,
                                              const cudaTextureDesc& sampling, const cudaResourceViewDesc* view) {
  ArrayContents contents = contents_of(call, resource);
  const bool has_view = view != nullptr && contents.image.allocation->object.kind == findings::ObjectKind::array;
  texture::Sampler sampler =
      checked_sampler(call, sampling, contents, resource.resType == cudaResourceTypeMipmappedArray);
  if (has_view) apply_view(call, *view, contents);
  sampler.border = texture::encode_border(contents.image.format, sampler, std::to_array(sampling.borderColor));
  if (contents.image.bytes() > texture::kMostSampledBytes) {
    call.fail_unsupported(UnsupportedUse::What::feature, "textures of more than 2 GiB");
  }
  auto object = make_object(call, resource, std::move(contents.image));
  object->sampler = sampler;
  object->sampling = sampling;
  if (has_view) std::memcpy(&object->view, view, kViewBytes);
  return object;
}

std::shared_ptr<DescribedObject> make_surface(Call& call, const cudaResourceDesc& resource) {
  if (resource.resType != cudaResourceTypeArray) {
    call.fail(cudaErrorInvalidValue, BadTextureCall{.problem = Problem::not_for_surfaces});
  }
  auto object = make_object(call, resource, contents_of(call, resource).image);
  object->is_surface = true;
  return object;
}

uint64_t add_object(std::shared_ptr<DescribedObject> object) {
  const uint64_t handle = texture::objects().add(std::move(object));
  note_created(handle);
  return handle;
}

uint64_t widest_buffer(Format format) {
  constexpr uint64_t kMostTexels = 1 << 30, kMostBytes = uint64_t{1} << 32;
  return std::min(kMostTexels, kMostBytes / format.bytes());
}

}  // namespace warpsan::runtime
