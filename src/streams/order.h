// Which work comes before which: CUDA Runtime API, "Stream synchronization behavior".
//
// The host's threads may synchronise in ways that cannot be seen, so they count as one: once any of them has waited for
// work, that work precedes every later call. A stream's clock ticks only when something could tell the difference, so
// work that nothing waits for shares one epoch.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "streams/clock.h"

namespace warpsan::streams {

class Order {
 public:
  /// A device has one legacy stream. The per-thread default streams are blocking. It may also have one stream whose
  /// work comes after all its earlier work, and one whose work comes before all its later work.
  enum class Kind : uint8_t { legacy, blocking, non_blocking, after_all, before_all };

  StreamId open(int device, Kind kind);
  /// Its id is given out again once the host has waited for its work.
  void close(StreamId stream);

  /// Puts work at the end of the stream.
  Epoch submit(StreamId stream);
  /// The point that an event would capture.
  Clock record(StreamId stream);
  void wait_for(StreamId stream, const Clock& point);
  /// The point at the end of an epoch, though with what its stream has waited for since.
  Clock end_of(Epoch epoch);

  void host_waits_for(const Clock& point);
  void host_waits_for_stream(StreamId stream);
  void host_waits_for_device(int device);

  bool is_complete(Epoch epoch) const { return epoch.tick <= streams_[epoch.stream].completed; }
  /// Whether the epoch is over before the stream's latest work begins.
  bool precedes(Epoch epoch, StreamId stream) const {
    return is_complete(epoch) || streams_[stream].clock.covers(epoch);
  }

  /// Whether no other stream has work pending.
  bool is_alone(StreamId stream) const;

  /// The streams with work that has become complete. Whoever acts on this clears it.
  std::vector<StreamId> advanced;

 private:
  struct Stream {
    int device = 0;
    Kind kind = Kind::non_blocking;
    Clock clock;
    uint64_t completed = 0;
    bool sealed = true;  ///< Something may hold the clock, so more work needs a new epoch.
    bool closed = false;
  };

  struct Device {
    std::optional<StreamId> legacy, before_all;
    std::set<StreamId> ahead_of_legacy;  ///< Blocking streams with work that the legacy stream has yet to wait for.
    std::set<StreamId> busy;
  };

  const Clock& seal(StreamId stream);
  void unseal(StreamId stream);
  void join(StreamId stream, const Clock& point);
  void complete(Epoch epoch);
  void retire_if_idle(StreamId stream);

  std::vector<Stream> streams_;
  std::vector<StreamId> unused_;
  std::map<int, Device> devices_;
};

}  // namespace warpsan::streams
