// The session's calls block. During a long one, this keeps reading from the editor and forwarding output.
#pragma once

#include <functional>
#include <thread>

#include "cli/debug/dap/connection.h"

namespace warpsan::cli::debug::dap {

/// Its thread has the connection, and whatever `on_turn` uses, until it is destroyed.
class Listener {
 public:
  /// `on_turn` is called for each request, and with nothing every few milliseconds.
  Listener(Connection& connection, std::function<void(std::optional<Request>)> on_turn);

 private:
  std::jthread thread_;
};

}  // namespace warpsan::cli::debug::dap
