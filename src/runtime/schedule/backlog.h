// Work that cannot be done at once: kernels that wait for the host or another stream, and all that is ordered after
// them. With --streams, all work passes through here once it is no longer held.
//
// A thread of warpsan's keeps trying them, since the host may set a flag without making any call. A kernel is a
// deadlock once the host waits for it or exits, nothing has moved for a moment, and no thread of the program can act.
#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <set>

#include "runtime/schedule/held_work.h"
#include "runtime/schedule/job.h"

namespace warpsan::runtime {

class Backlog {
 public:
  bool empty() const { return entries_.empty(); }

  /// Does the job, or keeps it.
  void submit(Call& call, Job job);
  /// Returns once the work that has been submitted so far to `awaited` is done.
  void wait(Call& call, Awaited awaited);
  /// Whether `wait` would return at once. A host that does nothing but ask is taken to be waiting in the end.
  bool is_done(Call& call, Awaited awaited);
  /// The program is exiting.
  void finish(Call& call);
  /// Does all that --streams holds back.
  void release_held(Call& call);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    Job job;
    uint64_t serial = 0;
    bool is_running = false;  ///< A host function, for which the lock is let go.
    uint64_t polled_state = 0;
  };

  /// The streams that unfinished work holds up.
  class Blockage {
   public:
    void add(const Stream& stream);
    bool holds_up(const Job& job) const;

   private:
    std::set<const Stream*> streams_;
    std::set<int> devices_, legacy_devices_, blocking_devices_, closed_devices_;
  };

  void hold(Call& call, Job job);
  void release(Call& call, const HeldWork::Choice& is_chosen);
  void release_for(Call& call, Awaited awaited);
  void keep(Job job);
  void keep_sequel(std::list<Entry>::iterator entry);
  void advance(Call& call);
  bool advance_once(Call& call);
  bool attempt(Call& call, Entry& entry);
  bool end_a_kernel(Call& call, int device);
  bool has_work_for(Awaited awaited, uint64_t last_serial) const;
  void note_activity();
  void note_finished(Call& call);
  void start_serving();
  void serve();

  HeldWork held_;
  std::list<Entry> entries_;
  Blockage blockage_;
  uint64_t last_serial_ = 0;
  uint64_t activity_ = 0;  ///< Counts jobs that come and go, and changes to what kernels poll.
  uint64_t fruitless_queries_ = 0;
  Clock::time_point last_activity_, waiting_since_, next_attempt_;
  std::multiset<int> awaited_devices_;
  std::atomic<uint32_t> finished_ = 0;
  bool is_served_ = false;
};

}  // namespace warpsan::runtime
