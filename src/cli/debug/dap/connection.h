// The editor's end of the standard streams.
#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>

#include "cli/debug/dap/framing.h"

namespace warpsan::cli::debug::dap {

struct Request {
  int64_t number = 0;
  std::string command;
  Json arguments = Json::object();
};

/// Takes standard input and output for the protocol. While it lasts, whatever this process or its children print goes
/// to the editor as `output` events, and they read nothing. For one thread at a time.
class Connection {
 public:
  Connection();
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Meanwhile it forwards output, and answers malformed messages.
  std::optional<Request> receive(std::chrono::milliseconds patience);
  /// The editor has gone, or this process has been told to end.
  bool is_closed() const { return is_closed_; }

  void respond(const Request& request, Json body);
  void refuse(const Request& request, const std::string& reason);
  void notify(std::string_view event, Json body = Json::object());
  void print(std::string_view category, std::string_view text);
  /// All that has been printed so far.
  void forward_output();

 private:
  struct Output {
    std::string_view category;
    int file = -1;
    std::string unfinished;  ///< The start of a character.
  };

  std::optional<Request> next_request();
  void send(Json message);

  std::array<int, 3> original_{};
  std::array<Output, 2> outputs_;
  Deframer deframer_;
  int64_t sent_ = 0;
  bool is_closed_ = false;
};

}  // namespace warpsan::cli::debug::dap
