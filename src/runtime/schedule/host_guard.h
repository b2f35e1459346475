// Page protection for the pinned, registered and managed memory that pending work uses.
//
// Protection is brought up to date as a call returns, so work that is waited for within its call costs nothing.
// warpsan's own copies and kernels use a second mapping of small allocations. In the others they fault like any other
// code, and open the pages around them until the call returns.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "streams/history.h"

namespace warpsan::runtime {

/// Pages are given by their numbers. Safe to call from several threads, and for a fault outside this class.
class HostGuard {
 public:
  /// These pages of a segment belong to one allocation alone, and pending work uses them.
  void watch(uint64_t segment, streams::PageMask pages);
  void reconsider(uint64_t segment, streams::PageMask pages);
  /// Closes all the pages of an allocation until `reopen`, whatever work uses them.
  void close(streams::Range pages);
  void reopen(streams::Range pages);
  /// Opens the pages, whose memory is about to be freed.
  void forget(streams::Range pages);
  /// Gives each page that has changed the protection that its pending uses need.
  void settle(const streams::History& history);

  /// Takes no lock. False if no page from `address` on, for `bytes`, was ever watched.
  bool may_watch(uint64_t address, uint64_t bytes) const { return address < highest_ && address + bytes > lowest_; }
  bool watches(streams::Range pages);
  bool allows(uint64_t page, bool writes);
  /// How often protection has changed.
  uint64_t changes() const { return changes_; }

  /// Until the next `settle`.
  void open_around(uint64_t page);
  /// Until its pending uses change.
  void give_up(uint64_t page);
  /// Until `release`.
  void hold_open(streams::Range pages);
  void release(streams::Range pages);

  /// Around a fork. The child has no work to race with, and gets every page back.
  void before_fork() { mutex_.lock(); }
  void after_fork(bool is_child);

 private:
  enum class State : uint8_t { unwatched, open, read_only, closed };
  static constexpr uint64_t kWindowPages = 512;  // One huge page.

  class Batch;

  /// Null if no page near it is watched.
  State* find(uint64_t page);
  State state_of(uint64_t page);
  bool is_held_open(uint64_t page) const;
  streams::PageMask closed_pages(uint64_t segment) const;
  void for_each_watched(streams::Range pages, const auto& visit);
  void mark_stale(uint64_t page);

  std::mutex mutex_;
  std::map<uint64_t, std::array<State, kWindowPages>> windows_;
  decltype(windows_)::iterator last_window_ = windows_.end();
  std::vector<std::pair<uint64_t, streams::PageMask>> stale_;  ///< With their segments.
  std::vector<streams::Range> held_open_;
  std::map<uint64_t, uint64_t> closed_;  ///< The first page of each range, by its end.
  int64_t edges_ = 0;                    ///< Between neighbours of different protection.
  std::atomic<bool> is_stale_ = false;
  std::atomic<uint64_t> changes_ = 0, lowest_ = UINT64_MAX, highest_ = 0;
};

}  // namespace warpsan::runtime
