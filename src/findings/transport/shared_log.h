// What the launcher and every checked process share in a MemoryFile: a few counters and an append-only log.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace warpsan::findings {

/// The launch that a progress line is about takes it off the terminal, before the program can print again.
inline constexpr const char* kClearProgress = "\033[K";

class SharedLog {
 public:
  /// Sparse: only the pages that are written cost memory.
  static constexpr size_t kBytes = size_t{256} << 20;

  enum class Topic : uint32_t { unfinished, finding, stack, consequence, note, platform, scope, sighting };
  using RecordId = uint32_t;  ///< 0 is none.

  struct Counters {
    std::atomic<bool> attached, used, stop_requested;
    std::atomic<uint64_t> launches, gpu_launches, running_launches, findings, lost_records;
    std::atomic<uint64_t> scope_news;  ///< Sightings and expectations: what can make a test fail.

    // Of the latest launch. They are only for show, so a reader may get parts of two.
    alignas(64) std::atomic<uint64_t> block, blocks;
    std::array<char, 512> kernel;
    std::atomic<bool> progress_is_shown;
  };

  struct Entry {
    RecordId id;
    Topic topic;
    uint64_t times;
    std::string_view payload;
  };

  /// Maps the file at `path`, which has kBytes bytes. Throws std::system_error.
  explicit SharedLog(const std::string& path);
  ~SharedLog();
  SharedLog(const SharedLog&) = delete;
  SharedLog& operator=(const SharedLog&) = delete;

  Counters& counters() const;

  /// Lock-free. Returns 0, and counts a lost record, if the log is full.
  RecordId append(Topic topic, std::string_view payload);
  void repeat(RecordId id, uint64_t times);

  /// Visits the records in order, skipping any whose writer died before finishing it.
  void read(const std::function<void(const Entry&)>& visit) const;
  /// Of a record whose `append` has returned.
  std::string_view payload(RecordId id) const;

 private:
  struct Header;
  struct Record;

  Header& header() const;
  Record& record_at(size_t offset) const;

  std::byte* memory_;
};

}  // namespace warpsan::findings
