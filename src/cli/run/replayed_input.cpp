#include "cli/run/replayed_input.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "cli/failure.h"
#include "support/signals.h"

namespace warpsan::cli {
namespace {

constexpr int kMillisecondsBetweenLooks = 5;

bool becomes_ready(int file, int16_t event) {
  pollfd watched{file, event, 0};
  return poll(&watched, 1, kMillisecondsBetweenLooks) > 0;
}

}  // namespace

ReplayedInput::ReplayedInput()
    : is_terminal_(isatty(STDIN_FILENO) == 1),
      start_(is_terminal_ ? -1 : lseek(STDIN_FILENO, 0, SEEK_CUR)),
      has_ended_(is_terminal_) {}

ReplayedInput::Replay::Replay(ReplayedInput& input) {
  if (input.start_ >= 0) {
    lseek(STDIN_FILENO, input.start_, SEEK_SET);
    return;
  }
  if (pipe2(pipe_.data(), O_CLOEXEC) != 0) throw Failure("cannot make a pipe: {}", std::strerror(errno));
  fcntl(pipe_[1], F_SETFL, O_NONBLOCK);
  // The thread starts with every signal blocked, so that Ctrl-C goes to whoever waits for the program.
  const SignalsBlocked blocked;
  pump_ = std::jthread([this, &input](const std::stop_token& stop) { pump(input, stop); });
}

ReplayedInput::Replay::~Replay() {
  pump_ = {};
  if (pipe_[0] >= 0) close(pipe_[0]);
}

void ReplayedInput::Replay::connect() const {
  if (pipe_[0] >= 0) dup2(pipe_[0], STDIN_FILENO);
}

void ReplayedInput::Replay::pump(ReplayedInput& input, const std::stop_token& stop) {
  std::string& kept = input.kept_;
  std::array<char, 1 << 16> buffer{};
  for (size_t sent = 0; !stop.stop_requested() && (sent < kept.size() || !input.has_ended_);) {
    if (sent < kept.size()) {
      if (becomes_ready(pipe_[1], POLLOUT))
        sent += std::max<ssize_t>(write(pipe_[1], &kept[sent], kept.size() - sent), 0);
    } else if (becomes_ready(STDIN_FILENO, POLLIN)) {
      const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
      input.has_ended_ = count <= 0;
      kept.append(buffer.data(), std::max<ssize_t>(count, 0));
    }
  }
  close(pipe_[1]);
}

}  // namespace warpsan::cli
