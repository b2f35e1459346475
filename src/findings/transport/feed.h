// Carries observations to the launcher while the program runs. They pass through a ring in shared memory, so any number
// of them takes the same room, and one that has been sent is read however its process ends.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "findings/observations.h"
#include "findings/transport/memory_file.h"

namespace warpsan::findings {

inline constexpr const char* kFeedVariable = "WARPSAN_FEED";

/// To the FeedReader that the environment names, if any. Waits while the ring is full. Safe from any thread or process.
void send(const Observation& observation);
/// Returns once the launcher has dealt with all that was sent, if it has asked the program to keep step with it.
void keep_step_with_launcher();

class Listener {
 public:
  virtual ~Listener() = default;
  virtual void hear(Observation observation) = 0;
  /// There is nothing more for now. This is called again and again while that lasts.
  virtual void rest() {}
  /// Whether the program should wait for it after each call.
  virtual bool wants_step() const { return false; }
};

struct Ring;

class FeedReader {
 public:
  /// Throws std::system_error.
  explicit FeedReader(Listener& listener);
  /// Hears what is left.
  ~FeedReader();
  FeedReader(const FeedReader&) = delete;
  FeedReader& operator=(const FeedReader&) = delete;

  /// The value for kFeedVariable.
  std::string address() const { return file_.address(); }
  /// From now on the listener is called on a thread of its own.
  void start();

 private:
  /// Says whether there was anything.
  bool drain();

  Listener& listener_;
  MemoryFile file_;
  Ring& ring_;
  std::jthread thread_;
};

}  // namespace warpsan::findings
