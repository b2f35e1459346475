#include "cli/debug/dap/connection.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "cli/failure.h"

namespace warpsan::cli::debug::dap {
namespace {

constexpr size_t kChunkBytes = 64 << 10;

int checked(int result) {
  if (result < 0) throw Failure("cannot set up the streams for the editor: {}", std::strerror(errno));
  return result;
}

void move_to(int file, int stream) {
  checked(dup2(checked(file), stream));
  close(file);
}

/// Returns the end to read from. Into a pipe, C's library would hold lines back until the program ends.
int replace_with_terminal(int stream) {
  int reader = -1, writer = -1;
  termios raw{};
  cfmakeraw(&raw);
  checked(openpty(&reader, &writer, nullptr, &raw, nullptr));
  move_to(writer, stream);
  fcntl(reader, F_SETFD, FD_CLOEXEC);
  return reader;
}

int replace_with_pipe(int stream) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC));
  move_to(ends[1], stream);
  return ends[0];
}

bool is_readable(int file) {
  pollfd wanted{file, POLLIN, 0};
  return poll(&wanted, 1, 0) > 0;
}

/// Empty at the end, and on failure.
std::string read_some(int file) {
  std::string bytes(kChunkBytes, '\0');
  bytes.resize(std::max<ssize_t>(0, read(file, bytes.data(), bytes.size())));
  return bytes;
}

/// Up to any UTF-8 character that is cut off by the end.
size_t whole_characters(std::string_view text) {
  for (size_t back = 1; back <= std::min<size_t>(3, text.size()); ++back) {
    const size_t length = std::countl_one(static_cast<uint8_t>(text[text.size() - back]));
    if (length != 1) return length > back ? text.size() - back : text.size();
  }
  return text.size();
}

/// These are blocked once a program has been started.
bool is_told_to_end() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGHUP) == 1;
}

}  // namespace

Connection::Connection() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    original_.at(stream) = checked(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  move_to(open("/dev/null", O_RDONLY), STDIN_FILENO);
  outputs_ = {{{"stdout", replace_with_terminal(STDOUT_FILENO)}, {"stderr", replace_with_pipe(STDERR_FILENO)}}};
}

Connection::~Connection() {
  dup2(original_[STDERR_FILENO], STDERR_FILENO);
  for (const Output& output : outputs_) close(output.file);
}

std::optional<Request> Connection::next_request() {
  while (true) {
    Request request;
    try {
      const std::optional<Json> message = deframer_.next();
      if (!message) return std::nullopt;
      if (!message->is_object()) throw Failure("a message must be a JSON object");
      const auto field = [&](const char* name) { return message->value(name, Json()); };
      if (field("seq").is_number_integer()) request.number = field("seq");
      if (field("command").is_string()) request.command = field("command");
      if (field("type") != "request" || request.command.empty() || !field("seq").is_number_integer())
        throw Failure(R"(a message must have "type": "request", a number as "seq", and a "command")");
      // Lua has no empty object that differs from an empty array.
      if (!field("arguments").empty()) request.arguments = field("arguments");
      if (!request.arguments.is_object()) throw Failure(R"("arguments" must be an object)");
      return request;
    } catch (const Failure& failure) {
      refuse(request, failure.what());
    }
  }
}

std::optional<Request> Connection::receive(std::chrono::milliseconds patience) {
  if (auto request = next_request()) return request;
  std::array<pollfd, 3> files{{{is_closed_ ? -1 : original_[STDIN_FILENO], POLLIN, 0},
                               {outputs_[0].file, POLLIN, 0},
                               {outputs_[1].file, POLLIN, 0}}};
  poll(files.data(), files.size(), static_cast<int>(patience.count()));
  forward_output();
  const std::string bytes = files[0].revents != 0 ? read_some(files[0].fd) : "";
  is_closed_ = is_closed_ || (files[0].revents != 0 && bytes.empty()) || is_told_to_end();
  deframer_.add(bytes);
  return next_request();
}

void Connection::forward_output() {
  for (Output& output : outputs_) {
    // More than a pipe or a terminal holds, and yet an end to a program that never stops printing.
    std::string text = std::move(output.unfinished);
    for (size_t before = SIZE_MAX;
         text.size() != before && text.size() < 4 * kChunkBytes && is_readable(output.file);) {
      before = text.size();
      text += read_some(output.file);
    }
    const size_t whole = whole_characters(text);
    output.unfinished = text.substr(whole);
    print(output.category, std::string_view(text).substr(0, whole));
  }
}

void Connection::send(Json message) {
  message["seq"] = ++sent_;
  const std::string bytes = framed(message);
  for (std::string_view rest = bytes; !rest.empty();) {
    pollfd file{original_[STDOUT_FILENO], POLLOUT, 0};
    poll(&file, 1, -1);
    const ssize_t written = (file.revents & (POLLERR | POLLHUP)) != 0 ? 0 : write(file.fd, rest.data(), rest.size());
    if (written < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    is_closed_ = is_closed_ || written <= 0;
    rest.remove_prefix(written <= 0 ? rest.size() : written);
  }
}

void Connection::respond(const Request& request, Json body) {
  Json message{{"type", "response"}, {"request_seq", request.number}, {"command", request.command}, {"success", true}};
  if (!body.is_null()) message["body"] = std::move(body);
  send(std::move(message));
}

void Connection::refuse(const Request& request, const std::string& reason) {
  const Json error{{"id", 1}, {"format", reason}, {"showUser", request.command == "launch"}};
  send({{"type", "response"},
        {"request_seq", request.number},
        {"command", request.command},
        {"success", false},
        {"message", reason},
        {"body", {{"error", error}}}});
}

void Connection::notify(std::string_view event, Json body) {
  send({{"type", "event"}, {"event", event}, {"body", std::move(body)}});
}

void Connection::print(std::string_view category, std::string_view text) {
  if (!text.empty()) notify("output", {{"category", category}, {"output", text}});
}

}  // namespace warpsan::cli::debug::dap
