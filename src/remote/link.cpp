#include "remote/link.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "support/wire.h"

namespace warpsan::remote {
namespace {

/// A signal can cut either kind of transfer short.
template <class Byte>
void transfer(auto move, int socket, Byte* bytes, size_t count) {
  while (count != 0) {
    const ssize_t moved = TEMP_FAILURE_RETRY(move(socket, bytes, count, MSG_NOSIGNAL));
    if (moved <= 0) throw LinkLost();
    bytes += moved;
    count -= moved;
  }
}

}  // namespace

Link::~Link() { close(socket_); }

void Link::send_bytes(const std::string& bytes) const {
  const std::string framed = encode(bytes);
  transfer(::send, socket_, framed.data(), framed.size());
}

std::string Link::receive_bytes() const {
  cereal::size_type size = 0;
  transfer(recv, socket_, reinterpret_cast<char*>(&size), sizeof size);
  std::string bytes(size, '\0');
  transfer(recv, socket_, bytes.data(), bytes.size());
  return bytes;
}

void Link::send(const Event& event) const { send_bytes(encode(event)); }
void Link::send(const Request& request) const { send_bytes(encode(request)); }
void Link::send(const Reply& reply) const { send_bytes(encode(reply)); }

Event Link::receive_event() const { return decode<Event>(receive_bytes()); }
Request Link::receive_request() const { return decode<Request>(receive_bytes()); }
Reply Link::receive_reply() const { return decode<Reply>(receive_bytes()); }

}  // namespace warpsan::remote
