// What the instructions on textures and surfaces share: finding each lane's object, and reporting its misuse.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/run/results.h"
#include "engine/undefined/register_lanes.h"
#include "findings/evidence/texture.h"
#include "texture/objects.h"

namespace warpsan::engine {

/// Lanes that hold the same handle.
struct HandleUse {
  Warp& warp;
  uint32_t pc;
  bool wants_surface;
  uint64_t handle;
  LaneMask lanes;
  const texture::Object* object = texture::objects().find(handle);

  // If these give false, they have reported why.
  bool has_object() const {
    return (object != nullptr && !object->destroyed && object->is_surface == wants_surface) || report_handle();
  }
  bool has_texels() const {
    return has_object() && (object->image.allocation->live || report(findings::BadTextureUse::Problem::freed_memory));
  }

  /// For `among` of the lanes. `complete` is given the evidence, if it is new, and its lane. Gives false.
  using Complete = std::function<void(findings::BadTextureUse&, unsigned)>;
  bool report(findings::BadTextureUse::Problem problem, LaneMask among = kAllLanes, const Complete& complete = {},
              Trap trap = Trap::none) const;
  bool report_geometry(texture::Geometry wanted, bool is_indexed = false) const;
  bool report_unsupported(const char* detail) const;

 private:
  bool report_handle() const;
};

/// Calls `use(HandleUse)` for each handle that the active lanes have in this register, until the block traps.
void for_each_handle(Warp& warp, uint32_t pc, compile::Reg reg, bool wants_surface, const auto& use) {
  const compile::Register& info = warp.kernel->reg(reg);
  const auto* handles = warp.at<uint64_t>(info.slot);
  for (LaneMask rest = warp.active; rest != 0 && !warp.block->has_trapped();) {
    const uint64_t handle = handles[first_lane(rest)];
    const LaneMask lanes = info.level == compile::Level::thread ? rest & lanes_holding(handles, handle) : rest;
    use(HandleUse{warp, pc, wants_surface, handle, lanes});
    rest &= ~lanes;
  }
}

/// The instruction's sources from `first` on, for texture::Operands.
inline auto operands_of(const Warp& warp, const compile::Instruction& instruction, size_t first) {
  constexpr size_t kMostOperands = 13;  // A layer, a direction, two gradients and offsets.
  std::array<const uint32_t*, kMostOperands> operands{};
  for (size_t i = first; i < instruction.sources.size(); ++i) {
    operands[i - first] = warp.at<uint32_t>(warp.kernel->reg(instruction.sources[i]).slot);
  }
  return operands;
}

/// Sets some lanes of a register, and keeps those of the others that are alive.
template <class Simd, class T>
void set_lanes(Warp& warp, compile::Reg reg, const T* values, LaneMask lanes) {
  T* to = warp.at<T>(warp.kernel->reg(reg).slot);
  lanes == kAllLanes ? Simd::copy(to, values) : Simd::blend(to, values, lanes);
}

}  // namespace warpsan::engine
