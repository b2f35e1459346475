// The rules of stream order and races, as plainly as they can be written: sets of operations, and sets of bytes.
#pragma once

#include <set>
#include <vector>

#include "streams/history.h"

namespace warpsan::streams::model {

using Operations = std::set<size_t>;

struct Access {
  Source source = 0;
  Use use = Use::read;
  std::set<uint64_t> bytes;
};

struct Stream {
  int device = 0;
  Order::Kind kind = Order::Kind::legacy;
  Operations past;
};

inline bool conflict(const Access& a, const Access& b) {
  const bool both_read =
      a.use != Use::write && a.use != Use::atomic_write && b.use != Use::write && b.use != Use::atomic_write;
  const bool both_atomic = a.use != Use::read && a.use != Use::write && b.use != Use::read && b.use != Use::write;
  return !both_read && !both_atomic &&
         std::ranges::any_of(a.bytes, [&](uint64_t byte) { return b.bytes.contains(byte); });
}

class Model {
 public:
  /// Anything that enters a stream, even an event, waits as the legacy stream's rules say.
  Operations& enter(size_t index) {
    Stream& stream = streams[index];
    for (const Stream& other : streams) {
      const std::set kinds = {stream.kind, other.kind};
      if (other.device == stream.device && kinds == std::set{Order::Kind::legacy, Order::Kind::blocking}) {
        stream.past.insert(other.past.begin(), other.past.end());
      }
    }
    return stream.past;
  }

  void host_waits_for(const Operations& done) { complete.insert(done.begin(), done.end()); }

  bool precedes(size_t operation, size_t stream) const {
    return complete.contains(operation) || streams[stream].past.contains(operation);
  }

  bool races(const Access& access, size_t stream) const {
    for (size_t operation = 0; operation < operations.size(); ++operation) {
      const auto clashes = [&](const Access& earlier) { return conflict(earlier, access); };
      if (!precedes(operation, stream) && std::ranges::any_of(operations[operation], clashes)) return true;
    }
    return false;
  }

  std::vector<Stream> streams;
  std::vector<std::vector<Access>> operations;
  Operations complete;
};

}  // namespace warpsan::streams::model
