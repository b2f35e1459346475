// Compares what the emulator has left in a capture's buffers with what the GPU left.
#pragma once

#include <optional>
#include <vector>

#include "findings/value_difference.h"
#include "replay/emulation.h"

namespace warpsan::replay {

/// A buffer that differs.
struct Mismatch {
  const capture::Buffer* buffer = nullptr;
  findings::ValueDifference values;             ///< The GPU's are the first.
  const Emulation::Launched* writer = nullptr;  ///< The last kernel that stored to the first element, if any did.
  std::vector<findings::DeviceSite> stores;
  bool is_undefined = false;  ///< The emulator has computed that element from an undefined value.
};

/// Bytes that the emulator merely copied from where nobody wrote, such as padding, are left out.
std::vector<Mismatch> compare(const capture::Capture& capture, Emulation& emulation, Heap& heap);

/// Equal if the emulator has left the same values there, and pointers to the same places.
uint64_t digest_of(const capture::Buffer& buffer, const Emulation& emulation);

}  // namespace warpsan::replay
