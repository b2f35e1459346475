#pragma once

#include <functional>

namespace warpsan::engine {

inline constexpr const char* kThreadName = "warpsan";

/// A detached thread of that name, which takes none of the program's signals.
void start_thread(std::function<void()> body);
bool is_helper_thread();

/// The cores that this process may use.
unsigned core_count();

/// Lends the process's helper threads to one job for as long as it exists. They block the program's signals.
class Helpers {
 public:
  /// Calls `job(1)` to `job(count)`, each on a thread of its own.
  Helpers(unsigned count, std::function<void(unsigned)> job);
  /// Waits for them.
  ~Helpers();
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;

  /// Takes the job back from those that have not begun it. On a busy machine they may not get a core for a long time.
  void excuse_latecomers() const;

 private:
  unsigned count_;
};

}  // namespace warpsan::engine
