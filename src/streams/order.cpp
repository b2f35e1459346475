#include "streams/order.h"

#include <algorithm>
#include <utility>

namespace warpsan::streams {

StreamId Order::open(int device, Kind kind) {
  if (unused_.empty()) {
    unused_.push_back(streams_.size());
    streams_.emplace_back();
  }
  const StreamId id = unused_.back();
  unused_.pop_back();
  // The ticks go on from those of the id's last owner, which old clocks may still hold.
  const uint64_t tick = streams_[id].completed;
  streams_[id] = {.device = device, .kind = kind, .clock = Clock({id, tick}), .completed = tick};
  if (kind == Kind::legacy) devices_[device].legacy = id;
  if (kind == Kind::before_all) devices_[device].before_all = id;
  return id;
}

void Order::close(StreamId stream) {
  streams_[stream].closed = true;
  Device& device = devices_[streams_[stream].device];
  if (device.legacy == stream) device.legacy.reset();
  if (device.before_all == stream) device.before_all.reset();
  retire_if_idle(stream);
}

const Clock& Order::seal(StreamId stream) {
  streams_[stream].sealed = true;
  return streams_[stream].clock;
}

void Order::unseal(StreamId stream) {
  Stream& state = streams_[stream];
  if (!std::exchange(state.sealed, false)) return;
  state.clock.tick();
  Device& device = devices_[state.device];
  device.busy.insert(stream);
  if (state.kind == Kind::blocking) device.ahead_of_legacy.insert(stream);
}

void Order::join(StreamId stream, const Clock& point) {
  if (!precedes(point.now(), stream)) streams_[stream].clock.join(point);
}

Epoch Order::submit(StreamId stream) {
  unseal(stream);
  const Stream& state = streams_[stream];
  Device& device = devices_[state.device];
  if (state.kind == Kind::legacy) {
    for (const StreamId blocking : device.ahead_of_legacy) join(stream, seal(blocking));
    device.ahead_of_legacy.clear();
  } else if (state.kind == Kind::blocking && device.legacy) {
    join(stream, seal(*device.legacy));
  } else if (state.kind == Kind::after_all) {
    for (const StreamId other : device.busy) {
      if (other != stream) join(stream, seal(other));
    }
  }
  if (device.before_all && *device.before_all != stream) join(stream, seal(*device.before_all));
  return state.clock.now();
}

Clock Order::record(StreamId stream) {
  submit(stream);
  return seal(stream);
}

void Order::wait_for(StreamId stream, const Clock& point) {
  submit(stream);
  if (point.now().tick != 0) join(stream, point);
}

Clock Order::end_of(Epoch epoch) { return seal(epoch.stream).rewound(epoch.tick); }

void Order::host_waits_for(const Clock& point) {
  point.visit_once([this](Epoch epoch) { complete(epoch); });
}

/// A wait for the legacy stream takes in the blocking streams, but not the other way round (observed).
void Order::host_waits_for_stream(StreamId stream) {
  if (streams_[stream].kind == Kind::legacy) submit(stream);
  host_waits_for(seal(stream));
}

void Order::host_waits_for_device(int device) {
  const std::set<StreamId>& busy = devices_[device].busy;
  while (!busy.empty()) host_waits_for(seal(*busy.begin()));
}

bool Order::is_alone(StreamId stream) const {
  return std::ranges::all_of(devices_, [&](const auto& device) {
    const std::set<StreamId>& busy = device.second.busy;
    return busy.size() == busy.count(stream);
  });
}

void Order::complete(Epoch epoch) {
  if (is_complete(epoch)) return;
  streams_[epoch.stream].completed = epoch.tick;
  advanced.push_back(epoch.stream);
  retire_if_idle(epoch.stream);
}

void Order::retire_if_idle(StreamId stream) {
  const Stream& state = streams_[stream];
  if (!is_complete(state.clock.now())) return;
  Device& device = devices_[state.device];
  device.busy.erase(stream);
  device.ahead_of_legacy.erase(stream);
  if (state.closed) unused_.push_back(stream);
}

}  // namespace warpsan::streams
