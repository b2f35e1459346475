// A Unix socket with no name in the file system, which answers only its own user.
#pragma once

#include <string_view>

namespace warpsan::findings {

class LocalSocket {
 public:
  /// Names itself in that variable, for the processes that are started later. Throws std::system_error.
  explicit LocalSocket(const char* variable);
  ~LocalSocket();
  LocalSocket(const LocalSocket&) = delete;
  LocalSocket& operator=(const LocalSocket&) = delete;

  int descriptor() const { return socket_; }
  /// Waits for a connection, and gives its socket; or -1 after `shut_down`, or if it does not block and has none.
  int accept() const;
  void shut_down() const;

  /// Gives a socket. Throws std::system_error.
  static int connect(std::string_view name);

 private:
  int socket_;
};

}  // namespace warpsan::findings
