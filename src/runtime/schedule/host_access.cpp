#include "runtime/schedule/host_access.h"

#include <array>
#include <cerrno>
#include <utility>

#include "engine/run/thread_pool.h"
#include "runtime/memory/pointers.h"
#include "runtime/schedule/schedule.h"
#include "support/align.h"

namespace warpsan::runtime {
namespace {

constexpr greg_t kTrapFlag = 0x100;

/// The pages that are open for one instruction of this thread. A string move can span four.
struct Step {
  std::array<uint64_t, 4> pages{};
  size_t count = 0;
};
constinit thread_local Step step;
constinit struct sigaction program_trap_action{};

HostGuard& guard() { return Runtime::instance().schedule->races.guard; }

bool is_warpsan() { return this_thread().in_call || engine::is_helper_thread(); }

/// Another thread may have opened the page since the fault. But if it faults again, the program has protected it.
bool is_worth_retrying(uint64_t address) {
  static constinit thread_local std::pair<uint64_t, uint64_t> last;
  const std::pair now(address, guard().changes());
  return std::exchange(last, now) != now;
}

void on_trap(int signal, siginfo_t* info, void* context) {
  if (step.count == 0) {
    if ((program_trap_action.sa_flags & SA_SIGINFO) != 0) {
      program_trap_action.sa_sigaction(signal, info, context);
      return;
    }
    sigaction(SIGTRAP, &program_trap_action, nullptr);
    std::raise(SIGTRAP);
    return;
  }
  const int program_errno = errno;
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~kTrapFlag;
  {
    const Call call("", DefaultStream::legacy);
    while (step.count > 0) {
      const uint64_t page = step.pages.at(--step.count);
      guard().release({page, page + 1});
    }
  }
  errno = program_errno;
}

void catch_traps() {
  struct sigaction action{};
  sigaction(SIGTRAP, nullptr, &action);
  if (action.sa_sigaction == on_trap) return;
  program_trap_action = std::exchange(action, {});
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
}

/// Lets a harmless instruction run alone, with its page open.
void step_over(uint64_t page, ucontext_t& context) {
  catch_traps();
  step.pages.at(step.count++) = page;
  guard().hold_open({page, page + 1});
  context.uc_mcontext.gregs[REG_EFL] |= kTrapFlag;
}

/// Where the program's own code would crash, a system call just fails.
void report_if_unreachable(const char* function, uint64_t address, bool writes) {
  Runtime& runtime = Runtime::instance();
  if (!runtime.memory.reserves(address)) return;
  Call call(function, DefaultStream::legacy);
  const auto allocation = runtime.memory.nearest(address);
  if (!allocation || (allocation->live && is_host_memory(allocation->object.kind))) return;
  runtime.history.has_failure = true;
  runtime.channel.report(
      {.evidence = findings::HostAccess{.stack = call.stack(),
                                        .is_write = writes,
                                        .object = allocation->object,
                                        .offset = static_cast<int64_t>(address - allocation->address)}});
}

}  // namespace

bool resume_after_guarded_access(const siginfo_t& info, ucontext_t& context, bool writes) {
  const uint64_t address = address_of(info.si_addr);
  const uint64_t page = address / kPage;
  if (info.si_code != SEGV_ACCERR || !guard().may_watch(address, 1) || !guard().watches({page, page + 1})) return false;
  if (is_warpsan()) {
    guard().open_around(page);
    return is_worth_retrying(address);
  }
  Call call("", DefaultStream::legacy);
  RaceCheck& races = call.runtime().schedule->races;
  races.host_accessed(call, {address, address + 1}, writes);
  const auto* code = reinterpret_cast<const void*>(context.uc_mcontext.gregs[REG_RIP]);
  const bool wants_step = races.unwritten_ends.host_accessed(call, address, writes, code);
  races.settle();
  if (guard().allows(page, writes)) return is_worth_retrying(address);
  const bool can_step = sigismember(&context.uc_sigmask, SIGTRAP) == 0 && step.count < step.pages.size();
  if (can_step && (wants_step || races.spend_step())) {
    step_over(page, context);
  } else {
    guard().give_up(page);
  }
  return true;
}

SystemBuffer::SystemBuffer(const void* start, uint64_t bytes) : start_(address_of(start)) {
  const Runtime* runtime = Runtime::if_created();
  if (runtime == nullptr || bytes == 0 || is_warpsan()) return;
  if (!runtime->memory.reserves(start_) && !runtime->schedule->races.may_be_registered({start_, start_ + bytes}))
    return;
  pages_ = {start_ / kPage, divide_up(start_ + bytes, kPage)};
  guard().hold_open(pages_);
}

SystemBuffer::~SystemBuffer() {
  if (pages_.empty()) return;
  const int program_errno = errno;
  guard().release(pages_);
  if (guard().watches(pages_)) Call("", DefaultStream::legacy);  // Which settles the guard.
  errno = program_errno;
}

void SystemBuffer::judge(const char* function, uint64_t bytes, bool writes) const {
  if (pages_.empty()) return;
  const int program_errno = errno;
  if (bytes == 0) {
    report_if_unreachable(function, start_, writes);
  } else if (guard().watches(pages_)) {
    Call call(function, DefaultStream::legacy);
    call.runtime().schedule->races.host_accessed(call, {start_, start_ + bytes}, writes);
  }
  errno = program_errno;
}

}  // namespace warpsan::runtime
