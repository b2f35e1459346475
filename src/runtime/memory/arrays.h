// CUDA arrays. Each has an allocation behind it, which the program knows only by the array's handle.
#pragma once

#include <memory>
#include <vector>

#include "runtime/call.h"
#include "texture/image.h"

namespace warpsan::runtime {

struct ArrayContents {
  texture::Image image;
  cudaChannelFormatDesc channels{};
  cudaExtent extent{};  ///< As the program gave it, with 0 for a dimension that the array lacks.
  unsigned flags = 0;
};

struct Array : Resource {
  static constexpr std::string_view kNoun = "CUDA array";
  static constexpr uint64_t kFirstHandle = 0x4a77'0000'0000'0000;

  ArrayContents contents;
  bool is_level = false;  ///< Of a mipmapped array, which owns it.
};

struct MipmappedArray : Resource {
  static constexpr std::string_view kNoun = "mipmapped array";
  static constexpr uint64_t kFirstHandle = 0x4a78'0000'0000'0000;

  ArrayContents contents;
  std::vector<std::shared_ptr<Array>> levels;
};

struct Arrays {
  HandleTable<Array> plain;
  HandleTable<MipmappedArray> mipmapped;
};

Arrays& arrays_of(Runtime& runtime);
void destroy_arrays_and_textures(Runtime& runtime, int device, const findings::Origin& origin);

// These fail the call for an array that has been freed, as for any other memory.
const Array& find_array(Call& call, cudaArray_const_t handle, bool is_read = true);
const MipmappedArray& find_mipmapped_array(Call& call, cudaMipmappedArray_const_t handle);

/// Fails the call if no array can have these channels.
texture::Format checked_format(Call& call, const cudaChannelFormatDesc& channels);
/// Whether the channels are of a kind that is always read as normalised floats.
bool is_normalized(const cudaChannelFormatDesc& channels);

/// Allocates an array on the current device, with `levels` cut to what its size allows.
ArrayContents allocate_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent, unsigned flags,
                             std::optional<unsigned> levels);

/// A device attribute, by its name in the profile.
uint64_t device_limit(const Device& device, std::string_view attribute);

}  // namespace warpsan::runtime
