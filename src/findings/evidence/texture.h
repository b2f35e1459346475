// What went wrong with an array, a texture or a surface.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "findings/evidence/host.h"
#include "findings/places.h"

namespace warpsan::findings {

/// By a kernel. The thread and the numbers are those of the first use.
struct BadTextureUse {
  enum class Problem : uint8_t {
    unknown_handle,
    destroyed_handle,
    wrong_kind,  ///< A surface's handle in a fetch, or the reverse.
    wrong_geometry,
    freed_memory,
    past_allocation,  ///< The texture is larger than its memory, and the texel at `offset` is not in that.
    outside_surface,
    misaligned,
  };
  struct Geometry {
    uint8_t dimensions = 0;
    bool is_cube = false, is_layered = false;

    void serialize(auto& archive) { archive(dimensions, is_cube, is_layered); }
  };

  Problem problem = Problem::unknown_handle;
  bool wants_surface = false;
  DeviceSite site;
  ThreadId thread;
  uint64_t handle = 0;
  std::optional<Origin> created, destroyed;
  std::optional<Object> memory;
  Geometry wanted, actual;
  std::array<int32_t, 3> position{};  ///< In a surface. x is in bytes, and a layer is z.
  std::array<uint32_t, 3> size{};
  uint32_t texel_bytes = 0, access_bytes = 0;
  uint64_t offset = 0;
  uint64_t count = 0;

  void serialize(auto& archive) {
    archive(problem, wants_surface, site, thread, handle, created, destroyed, memory, wanted, actual, position, size,
            texel_bytes, access_bytes, offset, count);
  }
};

/// By the host.
struct BadTextureCall {
  enum class Problem : uint8_t {
    channel_format,
    array_shape,   ///< `size` does not go with the flags, which are `value`.
    copy_outside,  ///< It reaches to `value` along `axis`, where the array has `limit`.
    copy_sides,    ///< One side has both an array and a pointer, or neither.
    copy_texel_sizes,
    filtered_integers,
    cannot_normalize,
    must_normalize,
    not_for_surfaces,
    misaligned_memory,  ///< `argument` is no multiple of `limit`.
    view,
  };

  HostCall call;
  Problem problem = Problem::channel_format;
  std::optional<Object> memory;
  std::string argument;
  uint64_t value = 0, limit = 0;
  std::array<uint64_t, 3> size{};
  uint8_t axis = 0;
  uint32_t texel_bytes = 0;
  bool counts_texels = false;  ///< The call takes an array's width in texels, and not in bytes.

  void serialize(auto& archive) {
    archive(call, problem, memory, argument, value, limit, size, axis, texel_bytes, counts_texels);
  }
};

}  // namespace warpsan::findings
