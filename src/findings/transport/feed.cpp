#include "findings/transport/feed.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/environment.h"
#include "support/wire.h"

namespace warpsan::findings {

using namespace std::chrono_literals;

/// Each message is its size and then its bytes. `written` and `read` only grow.
struct Ring {
  static constexpr size_t kBytes = 4 << 20;

  void put(uint64_t position, const void* from, size_t size) {
    const size_t start = position % kBytes, first = std::min(size, kBytes - start);
    std::memcpy(bytes.data() + start, from, first);
    std::memcpy(bytes.data(), static_cast<const char*>(from) + first, size - first);
  }

  void get(uint64_t position, void* to, size_t size) const {
    const size_t start = position % kBytes, first = std::min(size, kBytes - start);
    std::memcpy(to, bytes.data() + start, first);
    std::memcpy(static_cast<char*>(to) + first, bytes.data(), size - first);
  }

  /// False if the reader has gone.
  bool wait_until_read(uint64_t position) const {
    for (; read < position; std::this_thread::sleep_for(50us)) {
      if (is_closed || (kill(reader, 0) != 0 && errno == ESRCH)) return false;
    }
    return true;
  }

  pthread_mutex_t writing;
  pid_t reader;
  std::atomic<bool> is_closed, wants_step;
  std::atomic<uint64_t> written, read;
  std::array<char, kBytes> bytes;
};

namespace {

constexpr auto kShortestRest = 50us, kLongestRest = 2000us;

Ring& map_ring(const std::string& address) { return *reinterpret_cast<Ring*>(map_memory_file(address, sizeof(Ring))); }

Ring* launchers_ring() {
  static Ring* const ring = [] {
    const std::string address(variable(kFeedVariable));
    return !address.empty() ? &map_ring(address) : nullptr;
  }();
  return ring;
}

}  // namespace

void send(const Observation& observation) {
  Ring* ring = launchers_ring();
  if (ring == nullptr) return;
  const std::string payload = encode(observation);
  const uint64_t size = payload.size();
  if (sizeof size + size > Ring::kBytes) return;
  // A writer that was killed has not moved `written`. One that a signal handler has interrupted keeps its turn.
  const int status = pthread_mutex_lock(&ring->writing);
  if (status == EOWNERDEAD) pthread_mutex_consistent(&ring->writing);
  if (status != 0 && status != EOWNERDEAD) return;
  const uint64_t start = ring->written, end = start + sizeof size + size;
  if (end <= Ring::kBytes || ring->wait_until_read(end - Ring::kBytes)) {
    ring->put(start, &size, sizeof size);
    ring->put(start + sizeof size, payload.data(), size);
    ring->written = end;
  }
  pthread_mutex_unlock(&ring->writing);
}

void keep_step_with_launcher() {
  const Ring* ring = launchers_ring();
  if (ring != nullptr && ring->wants_step) ring->wait_until_read(ring->written);
}

FeedReader::FeedReader(Listener& listener) : listener_(listener), file_(sizeof(Ring)), ring_(map_ring(address())) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_init(&ring_.writing, &attributes);
  ring_.reader = getpid();
  ring_.wants_step = listener.wants_step();
}

FeedReader::~FeedReader() {
  thread_ = {};
  ring_.is_closed = true;
  unmap_memory_file(&ring_, sizeof(Ring));
}

void FeedReader::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    for (auto rest = kShortestRest; !stop.stop_requested(); std::this_thread::sleep_for(rest)) {
      rest = drain() ? kShortestRest : std::min(rest + kShortestRest, kLongestRest);
    }
    drain();
  });
}

bool FeedReader::drain() {
  const uint64_t start = ring_.read, end = ring_.written;
  std::string payload;
  for (uint64_t at = start, size = 0; at < end; at += sizeof size + size) {
    ring_.get(at, &size, sizeof size);
    payload.resize(size);
    ring_.get(at + sizeof size, payload.data(), size);
    listener_.hear(decode<Observation>(payload));
  }
  listener_.rest();
  ring_.wants_step = listener_.wants_step();
  ring_.read = end;
  return start != end;
}

}  // namespace warpsan::findings
