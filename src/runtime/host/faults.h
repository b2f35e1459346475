// The handler for SIGSEGV. It stays in front of the program's own, and passes every fault on after looking at it.
#pragma once

#include <csignal>
#include <cstdint>

namespace warpsan::runtime {

/// From now on, the host's accesses to device memory are reported.
void catch_host_faults();

/// Stands in for sigaction, and lets the program see only its own action for SIGSEGV.
int exchange_signal_action(int signal, const struct sigaction* action, struct sigaction* previous);

/// How many of the `bytes` at a host address can be read, or written. Their values do not change.
uint64_t accessible_bytes(uint64_t address, uint64_t bytes, bool for_writing);

}  // namespace warpsan::runtime
