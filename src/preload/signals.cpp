// warpsan sees the host's use of pinned and managed memory by its page faults, in correct programs too. So its SIGSEGV
// handler stays in front of the program's, and that signal is never blocked: Linux would end the process at a fault.
#include <csignal>

#include "preload/next.h"
#include "runtime/host/faults.h"

namespace {

using warpsan::preload::call_next;

template <warpsan::CallName Function>
int set_mask(int how, const sigset_t* signals, sigset_t* previous) {
  sigset_t others = signals != nullptr ? *signals : sigset_t{};
  if (how != SIG_UNBLOCK) sigdelset(&others, SIGSEGV);
  return call_next<Function, int>(how, signals != nullptr ? &others : nullptr, previous);
}

sighandler_t set_fault_handler(sighandler_t handler, unsigned flags) {
  struct sigaction action{}, previous{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return warpsan::runtime::exchange_signal_action(SIGSEGV, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

/// dlsym is not safe in a signal handler or after vfork, which is where these may well be called first.
[[gnu::constructor]] void look_up_early() {
  set_mask<"sigprocmask">(SIG_BLOCK, nullptr, nullptr);
  set_mask<"pthread_sigmask">(SIG_BLOCK, nullptr, nullptr);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int set_action(int signal, const struct sigaction* action, struct sigaction* previous) asm("sigaction");
int set_action(int signal, const struct sigaction* action, struct sigaction* previous) {
  if (action == nullptr || signal == SIGSEGV) return warpsan::runtime::exchange_signal_action(signal, action, previous);
  struct sigaction unblocked = *action;
  sigdelset(&unblocked.sa_mask, SIGSEGV);
  return warpsan::runtime::exchange_signal_action(signal, &unblocked, previous);
}

sighandler_t set_handler(int signal, sighandler_t handler) asm("signal");
sighandler_t set_handler(int signal, sighandler_t handler) {
  // glibc's other name for signal.
  return signal == SIGSEGV ? set_fault_handler(handler, SA_RESTART) : ssignal(signal, handler);
}

/// What `signal` is under -std=c99 and the like.
sighandler_t set_handler_once(int signal, sighandler_t handler) asm("__sysv_signal");
sighandler_t set_handler_once(int signal, sighandler_t handler) {
  return signal == SIGSEGV ? set_fault_handler(handler, SA_RESETHAND | SA_NODEFER) : sysv_signal(signal, handler);
}

int set_process_mask(int how, const sigset_t* signals, sigset_t* previous) asm("sigprocmask");
int set_process_mask(int how, const sigset_t* signals, sigset_t* previous) {
  return set_mask<"sigprocmask">(how, signals, previous);
}

int set_thread_mask(int how, const sigset_t* signals, sigset_t* previous) asm("pthread_sigmask");
int set_thread_mask(int how, const sigset_t* signals, sigset_t* previous) {
  return set_mask<"pthread_sigmask">(how, signals, previous);
}
}
#pragma GCC visibility pop
