#include "runtime/host/faults.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csetjmp>

#include "runtime/call.h"
#include "runtime/host/python_lines.h"
#include "runtime/schedule/host_access.h"
#include "support/align.h"
#include "support/host_tools.h"
#include "support/page.h"

// glibc's other name for sigaction, which this library replaces.
extern "C" int c_library_sigaction(int, const struct sigaction*, struct sigaction*) asm("__sigaction");

namespace warpsan::runtime {
namespace {

constexpr uint64_t kWorthSystemCall = 64 * kPage;
constexpr int kPopulateRead = 22, kPopulateWrite = 23;  ///< For madvise, since Linux 5.14.
constexpr greg_t kWriteFault = 2;                       ///< In the processor's page-fault error code.

constinit std::atomic<bool> is_catching = false;
constinit struct sigaction program_action{};
constinit thread_local sigjmp_buf* probe_recovery = nullptr;

bool is_write(const ucontext_t& context) { return (context.uc_mcontext.gregs[REG_ERR] & kWriteFault) != 0; }

void report_access(const siginfo_t& info, const ucontext_t& context) {
  Runtime& runtime = Runtime::instance();
  const uint64_t address = address_of(info.si_addr);
  if (!runtime.memory.reserves(address)) return;
  const auto allocation = runtime.memory.nearest(address);
  if (!allocation) return;
  runtime.history.has_failure = true;
  runtime.channel.report({.evidence = findings::HostAccess{
                              .stack = stack_of_access(runtime.channel),
                              .is_write = is_write(context),
                              .object = allocation->object,
                              .offset = static_cast<int64_t>(address - allocation->address),
                          }});
}

void pass_to_program(int signal, siginfo_t* info, void* context) {
  const struct sigaction action = program_action;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // On return, the instruction faults again.
    c_library_sigaction(signal, &action, nullptr);
    if (info->si_code <= 0) std::raise(signal);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) program_action = {};
  sigset_t blocked = action.sa_mask;
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, signal);
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, nullptr, NSIG / 8);  // Our pthread_sigmask leaves SIGSEGV out.
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const int program_errno = errno;
  ucontext_t& interrupted = *static_cast<ucontext_t*>(context);
  const bool can_resume = resume_after_guarded_access(*info, interrupted, is_write(interrupted));
  errno = program_errno;
  if (can_resume) return;
  if (probe_recovery != nullptr) siglongjmp(*probe_recovery, 1);
  if (info->si_code > 0) report_access(*info, interrupted);
  errno = program_errno;
  pass_to_program(signal, info, context);
}

void install_handler() {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_NODEFER | (program_action.sa_flags & (SA_ONSTACK | SA_RESTART));
  c_library_sigaction(SIGSEGV, &action, nullptr);
}

/// False if a page cannot be accessed in that way, or Linux is too old.
bool populate(uint64_t address, uint64_t bytes, bool for_writing) {
  const uint64_t into_page = address % kPage;
  return bytes + into_page >= bytes &&
         madvise(as_pointer(address - into_page), bytes + into_page, for_writing ? kPopulateWrite : kPopulateRead) == 0;
}

uint64_t populated_bytes(uint64_t address, uint64_t bytes, bool for_writing) {
  uint64_t checked = 0;
  while (checked < bytes && populate(address + checked, 1, for_writing))
    checked = align_up(address + checked + 1, kPage) - address;
  return std::min(checked, bytes);
}

}  // namespace

void catch_host_faults() {
  c_library_sigaction(SIGSEGV, nullptr, &program_action);
  install_handler();
  is_catching = true;
}

int exchange_signal_action(int signal, const struct sigaction* action, struct sigaction* previous) {
  if (signal != SIGSEGV || !is_catching) return c_library_sigaction(signal, action, previous);
  const struct sigaction replaced = program_action;
  if (action != nullptr) {
    program_action = *action;
    install_handler();
  }
  if (previous != nullptr) *previous = replaced;
  return 0;
}

uint64_t accessible_bytes(uint64_t address, uint64_t bytes, bool for_writing) {
  // This takes no fault for each fresh page. If it fails, for whatever reason, the pages are tried one by one.
  const bool is_polite = !may_fault_on_purpose() && populate(0, 0, false);
  if ((is_polite || bytes >= kWorthSystemCall) && populate(address, bytes, for_writing)) return bytes;
  if (is_polite) return populated_bytes(address, bytes, for_writing);
  volatile uint64_t checked = 0;
  sigjmp_buf recovery;
  if (sigsetjmp(recovery, 0) == 0) {
    probe_recovery = &recovery;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    while (checked < bytes) {
      auto* byte = as_pointer<volatile uint8_t*>(address + checked);
      [[maybe_unused]] const uint8_t value = for_writing ? __atomic_or_fetch(byte, 0, __ATOMIC_RELAXED) : *byte;
      checked = align_up(address + checked + 1, kPage) - address;
    }
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  probe_recovery = nullptr;
  return std::min(uint64_t{checked}, bytes);
}

}  // namespace warpsan::runtime
