// Finds the object for one lane's access, and reports the access if there is none.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/access/part.h"
#include "engine/run/warp.h"

namespace warpsan::engine {

struct LaneAccess {
  uint32_t pc = 0;
  unsigned lane = 0;
  uint64_t address = 0;
  unsigned bytes = 0;
  findings::AccessKind kind = findings::AccessKind::read;
  ptx::Space space = ptx::Space::generic;
};

/// A place in an object.
struct Target {
  const Region* region = nullptr;  ///< Null for the lane's stack.
  uint64_t offset = 0;             ///< In the region, or on the stack.
  uint32_t local_object = 0;
  int64_t offset_in_object = 0;
  uint32_t local_bytes = 0;  ///< The size of the local object.

  bool is_on_heap() const {
    return region != nullptr && region->allocation != nullptr &&
           region->allocation->object.kind == findings::ObjectKind::device_heap;
  }
  Target advanced(uint64_t distance) const {
    return {region, offset + distance, local_object, offset_in_object + static_cast<int64_t>(distance), local_bytes};
  }
  /// Where the byte `distance` further on is, in `data` and `definedness`.
  uint64_t byte(unsigned lane, uint64_t distance) const {
    return region != nullptr ? offset + distance : Stack::offset_of(offset + distance, lane);
  }
  std::byte* data(const Warp& warp) const { return region != nullptr ? region->data : warp.storage->stack.data(); }
  memory::Definedness& definedness(Warp& warp) const {
    return region != nullptr ? *region->defined : warp.storage->stack.defined;
  }
};

/// Whether the object's function is among the calls of a lane that is at `pc`, with its frame at that place.
bool is_alive(const Warp& warp, uint32_t pc, unsigned lane, const compile::LocalObject& object, uint32_t frame);

LaneAccess lane_access(const Warp& warp, const AccessSite& site, unsigned lane);

/// Nothing if the access is bad. It has then been reported, and the block may have trapped.
std::optional<Target> resolve(Warp& warp, const LaneAccess& access);
std::optional<Target> resolve_silently(Warp& warp, const LaneAccess& access);
/// For an access whose address is good. The launch goes on.
void report_misuse(Warp& warp, const LaneAccess& access, findings::BadAccess::Problem problem);

/// As `resolve`, for the first of these lanes of a site. If it is bad, so may others be in the same way: they are
/// reported with it, and `bad` has them all.
std::optional<Target> resolve_first(Warp& warp, const AccessSite& site, LaneMask lanes, LaneMask& bad);

/// Lanes whose accesses are good, and in one object.
struct Neighbours {
  memory::AccessPattern pattern;
  LaneMask lanes = 0;
  Target lowest;
};

/// Those of the first of the candidates, which is at `first`.
Neighbours gather_neighbours(const Warp& warp, const AccessSite& site, const Target& first, LaneMask candidates);

findings::Object describe_object(const Warp& warp, const Target& target);
/// Equal for targets that a report would call the same object.
uint64_t object_key(const Target& target);

}  // namespace warpsan::engine
