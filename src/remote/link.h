// One process's connection to the debugger.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "remote/messages.h"

namespace warpsan::remote {

/// The other end has gone.
struct LinkLost : std::runtime_error {
  LinkLost() : std::runtime_error("the program has ended") {}
};

/// All but the constructor throw LinkLost.
class Link {
 public:
  /// It then owns the socket.
  explicit Link(int socket) : socket_(socket) {}
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  int socket() const { return socket_; }

  void send(const Event& event) const;
  void send(const Request& request) const;
  void send(const Reply& reply) const;
  Event receive_event() const;
  Request receive_request() const;
  Reply receive_reply() const;

 private:
  void send_bytes(const std::string& bytes) const;
  std::string receive_bytes() const;

  int socket_;
};

}  // namespace warpsan::remote
