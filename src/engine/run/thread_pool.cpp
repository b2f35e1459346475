#include "engine/run/thread_pool.h"

#include <immintrin.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <deque>
#include <thread>

namespace warpsan::engine {
namespace {

// Waking a sleeping thread takes tens of microseconds, and launches often follow each other sooner than that.
constexpr int kSpinsBeforeSleep = 2000;

constinit thread_local bool is_helper = false;

void wait_until(const std::atomic<unsigned>& word, unsigned wanted) {
  int spins = 0;
  for (unsigned seen = word.load(); seen != wanted; seen = word.load()) {
    if (++spins < kSpinsBeforeSleep) {
      _mm_pause();
    } else {
      word.wait(seen);
    }
  }
}

struct Pool {
  std::function<void(unsigned)> job;
  std::atomic<unsigned> busy = 0;
  std::deque<std::atomic<unsigned>> has_job;

  void serve(std::atomic<unsigned>& flag, unsigned number) {
    while (true) {
      wait_until(flag, 1);
      if (flag.exchange(0) == 0) continue;
      job(number);
      if (--busy == 0) busy.notify_one();
    }
  }

  void add_thread() {
    std::atomic<unsigned>& flag = has_job.emplace_back();
    start_thread([this, &flag, number = has_job.size()] {
      is_helper = true;
      serve(flag, number);
    });
  }
};

/// Never destroyed, as its threads never end. They do not survive a fork, so a child starts afresh.
Pool& pool() {
  static Pool* instance = [] {
    pthread_atfork(nullptr, nullptr, [] { instance = new Pool; });
    return new Pool;
  }();
  return *instance;
}

}  // namespace

void start_thread(std::function<void()> body) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // Guarded pages raise these two.
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGTRAP);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  std::thread([body = std::move(body)] {
    pthread_setname_np(pthread_self(), kThreadName);
    body();
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool is_helper_thread() { return is_helper; }

unsigned core_count() {
  static const unsigned count = [] {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  }();
  return count;
}

Helpers::Helpers(unsigned count, std::function<void(unsigned)> job) : count_(count) {
  Pool& threads = pool();
  while (threads.has_job.size() < count) threads.add_thread();
  threads.job = std::move(job);
  threads.busy = count;
  for (unsigned i = 0; i < count; ++i) {
    threads.has_job[i] = 1;
    threads.has_job[i].notify_one();
  }
}

void Helpers::excuse_latecomers() const {
  for (unsigned i = 0; i < count_; ++i) pool().busy -= pool().has_job[i].exchange(0);
}

Helpers::~Helpers() { wait_until(pool().busy, 0); }

}  // namespace warpsan::engine
