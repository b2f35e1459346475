// Undefined bytes at the border between host and device.
//
// The host's own stores to pinned and managed memory cannot be seen. Such memory starts filled with kFreshWord, and a
// word that no longer holds it has been written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "findings/evidence/undefined.h"
#include "memory/allocation.h"

namespace warpsan::memory {

/// Filling more than this would cost memory that the program may never touch, so it counts as written from the start.
inline constexpr uint64_t kLargestFilledAllocation = 64 << 20;

/// For a new allocation: variables start defined, and all else never written.
void start_definedness(Allocation& allocation);

/// Learns what the host has written in the page around `offset`. Does nothing for device memory.
void absorb_host_writes_near(Allocation& allocation, uint64_t offset);

/// For memory of any kind whose bytes come from outside, where it started filled with kFreshWord.
void absorb_all_but_fresh_words(Allocation& allocation);

/// The gravest of the undefined values that kernels have stored there, unless all may be padding.
std::optional<findings::UndefinedUse> worst_stored_value(const Allocation& allocation, findings::UndefinedUse::As as);

/// After a launch or a copy: reports an undefined result that was left in memory that the host can read. The host may
/// then overwrite it unseen, so it is followed no further.
std::optional<findings::UndefinedUse> hand_to_host(Allocation& allocation);

/// For pinned or managed memory: where the bytes start that nobody has written, up to the end.
uint64_t unwritten_end(Allocation& allocation);
/// What to report if the host has read there, apart from the instruction.
std::optional<findings::UndefinedUse> read_by_host(Allocation& allocation, uint64_t offset);

/// One side of a copy. The allocation is null for the host's own memory.
struct CopyEnd {
  Allocation* allocation = nullptr;
  std::byte* data = nullptr;

  uint64_t offset() const { return data - allocation->data; }
};

/// Carries definedness along with the rows of one copy, and judges what reaches the host.
class DefinednessCopy {
 public:
  /// After the bytes have been copied.
  void add_row(CopyEnd to, CopyEnd from, uint64_t bytes);
  /// What to report, apart from the call that made the copy.
  std::optional<findings::UndefinedUse> finish();

 private:
  void deliver_to_host(std::byte* to, Allocation& from, uint64_t offset, uint64_t bytes);

  Allocation *destination_ = nullptr, *source_ = nullptr;
  uint64_t first_offset_ = 0, bytes_ = 0, undefined_bytes_ = 0;
  std::optional<Taint> worst_;
  uint64_t worst_offset_ = 0;
};

}  // namespace warpsan::memory
