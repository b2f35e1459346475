#include "cli/debug/dap/listener.h"

#include <csignal>

namespace warpsan::cli::debug::dap {

Listener::Listener(Connection& connection, std::function<void(std::optional<Request>)> on_turn) {
  // The signals are for the thread that waits for the program.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::jthread([&connection, on_turn = std::move(on_turn)](const std::stop_token& stop) {
    while (!stop.stop_requested()) on_turn(connection.receive(std::chrono::milliseconds(10)));
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace warpsan::cli::debug::dap
