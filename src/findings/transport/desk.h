// Where a checked process asks the launcher about the findings of one test. Only the launcher can put them into words.
#pragma once

#include <functional>
#include <string>
#include <thread>

#include "findings/messages.h"
#include "findings/transport/local_socket.h"

namespace warpsan::findings {

class Desk {
 public:
  /// Names itself in the environment, for the processes that are started later. Throws std::system_error.
  Desk();
  ~Desk();
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;

  /// Answers on a thread of its own.
  void open(std::function<std::string(ScopeId)> answer);

 private:
  LocalSocket socket_;
  std::thread clerk_;
};

/// Throws std::system_error.
std::string ask_desk(ScopeId scope);

}  // namespace warpsan::findings
