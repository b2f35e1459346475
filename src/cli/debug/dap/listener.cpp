#include "cli/debug/dap/listener.h"

#include "support/signals.h"

namespace warpsan::cli::debug::dap {

Listener::Listener(Connection& connection, std::function<void(std::optional<Request>)> on_turn) {
  // The signals are for the thread that waits for the program.
  const SignalsBlocked blocked;
  thread_ = std::jthread([&connection, on_turn = std::move(on_turn)](const std::stop_token& stop) {
    while (!stop.stop_requested()) on_turn(connection.receive(std::chrono::milliseconds(10)));
  });
}

}  // namespace warpsan::cli::debug::dap
