// Makes texture and surface objects from CUDA's descriptions, by the rules that were observed on an H100.
#pragma once

#include <texture_types.h>

#include <memory>

#include "runtime/call.h"
#include "texture/objects.h"

namespace warpsan::runtime {

// The sizes in CUDA 12. CUDA 13 adds reserved fields at the ends.
inline constexpr size_t kResourceBytes = 64, kViewBytes = 48;

/// With the descriptions that it was made from, to be read back.
struct DescribedObject : texture::Object {
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
  cudaResourceViewDesc view{};
};

// Each fails the call if a description is wrong.
std::shared_ptr<DescribedObject> make_texture(Call& call, const cudaResourceDesc& resource,
                                              const cudaTextureDesc& sampling, const cudaResourceViewDesc* view);
std::shared_ptr<DescribedObject> make_surface(Call& call, const cudaResourceDesc& resource);

/// Gives it a handle, in the current context.
uint64_t add_object(std::shared_ptr<DescribedObject> object);

/// In texels.
uint64_t widest_buffer(texture::Format format);

}  // namespace warpsan::runtime
