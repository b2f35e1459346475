#include "findings/transport/desk.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "support/environment.h"

namespace warpsan::findings {
namespace {

constexpr const char* kDeskVariable = "WARPSAN_DESK";

}  // namespace

Desk::Desk() : socket_(kDeskVariable) {}

Desk::~Desk() {
  socket_.shut_down();
  if (clerk_.joinable()) clerk_.join();
}

void Desk::open(std::function<std::string(ScopeId)> answer) {
  clerk_ = std::thread([this, answer = std::move(answer)] {
    for (int client = 0; (client = socket_.accept()) >= 0; close(client)) {
      ScopeId scope = 0;
      if (recv(client, &scope, sizeof scope, MSG_WAITALL) != sizeof scope) continue;
      const std::string text = answer(scope);
      send(client, text.data(), text.size(), MSG_NOSIGNAL);
    }
  });
}

std::string ask_desk(ScopeId scope) {
  const int desk = LocalSocket::connect(variable(kDeskVariable));
  std::string answer;
  ssize_t got = send(desk, &scope, sizeof scope, MSG_NOSIGNAL);
  for (std::array<char, 4096> piece{}; got > 0;) {
    got = TEMP_FAILURE_RETRY(recv(desk, piece.data(), piece.size(), 0));
    if (got > 0) answer.append(piece.data(), got);
  }
  close(desk);
  if (got < 0) throw std::system_error(errno, std::generic_category(), "the socket for tests' reports");
  return answer;
}

}  // namespace warpsan::findings
