// The effects of one run, filed by where in the program they come from, which is the same in every run.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "findings/messages.h"
#include "findings/transport/feed.h"

namespace warpsan::vary {

using Stacks = std::map<findings::StackId, findings::HostStack>;

/// What an effect does not share with the others of its series.
struct Occurrence {
  uint64_t stream = 0, sequence = 0, launch = 0;
  Dim3 grid, block;
  uint64_t object_bytes = 0, bytes = 0;
  uint64_t plain_digest = 0, digest = 0;
  uint64_t printed_before = 0;
};

/// The effects that one call or launch in the source has on the buffers from one place.
struct Series {
  findings::Effect first;
  std::string buffer;           ///< A key.
  std::vector<Occurrence> all;  ///< Stream by stream, since only within one is their order fixed.
};

struct Record {
  std::map<std::string, Series> series;
  std::map<uint64_t, std::vector<findings::Word>> contents;  ///< By digest.
  bool has_concurrency = false;                              ///< It uses several streams, or a graph.
  bool writes_managed_memory = false;
};

class Recorder final : public findings::Listener {
 public:
  void hear(findings::Observation observation) override;
  /// Once the run has ended.
  Record take(const Stacks& stacks);

 private:
  using Key = std::tuple<findings::Effect::Kind, findings::StackId, std::string, findings::StackId, std::string>;

  void add(findings::Effect effect);

  std::map<Key, Series> series_;
  Record record_;
  uint64_t sequence_ = 0, launches_ = 0, first_stream_ = 0;
};

/// The first effect of a series that two runs do not share. A side is null if that run has fewer.
struct Mismatch {
  std::string key;
  const Series* series = nullptr;
  const Occurrence *first = nullptr, *varied = nullptr;
  bool reaches_host = false;

  bool has_values() const {
    return first != nullptr && varied != nullptr && series->first.kind != findings::Effect::Kind::print;
  }
};

/// In the order of the first run. What follows from a device's clock is left out, and so are the series in `ignored`.
std::vector<Mismatch> compare_records(const Record& first, const Record& varied, const std::set<std::string>& ignored);

}  // namespace warpsan::vary
