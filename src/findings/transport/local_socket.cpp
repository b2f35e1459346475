#include "findings/transport/local_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <system_error>

namespace warpsan::findings {
namespace {

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "the socket to the launcher");
  return result;
}

int new_socket() { return checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

sockaddr* generic(sockaddr_un& address) { return reinterpret_cast<sockaddr*>(&address); }

bool is_own_user(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

LocalSocket::LocalSocket(const char* variable) : socket_(new_socket()) {
  // Given no name, Linux chooses one: a zero and five hex digits.
  sockaddr_un address{.sun_family = AF_UNIX};
  checked(bind(socket_, generic(address), sizeof address.sun_family));
  checked(listen(socket_, SOMAXCONN));
  socklen_t size = sizeof address;
  checked(getsockname(socket_, generic(address), &size));
  setenv(variable, &address.sun_path[1], 1);
}

LocalSocket::~LocalSocket() { close(socket_); }

int LocalSocket::accept() const {
  while (true) {
    const int client = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC);
    if (client < 0 || is_own_user(client)) return client;
    close(client);
  }
}

void LocalSocket::shut_down() const { shutdown(socket_, SHUT_RDWR); }

int LocalSocket::connect(std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t size =
      offsetof(sockaddr_un, sun_path) + 1 + name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const int client = new_socket();
  if (TEMP_FAILURE_RETRY(::connect(client, generic(address), size)) == 0) return client;
  close(client);
  return checked(-1);
}

}  // namespace warpsan::findings
