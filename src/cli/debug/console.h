// gdb's commands, on a session.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/debug/session.h"

namespace warpsan::cli::debug {

class Console {
 public:
  /// `write` gets whole lines.
  Console(Session& session, bool color, std::function<void(std::string_view)> write);
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  struct Outcome {
    bool failed = false;  ///< The reason has been written.
    bool quits = false;
    std::optional<Stop> stop;  ///< If the program has moved.
  };
  Outcome execute(std::string_view line);
  /// What the last word of a partly typed line may become.
  std::vector<std::string> complete(std::string_view line);
  /// How much of a completion the line ends with; npos if it does not fit.
  static size_t typed_part(std::string_view line, std::string_view completion);
  /// What an empty line stands for; may be empty.
  const std::string& repeated_line() const;
  /// Whether lines go to a breakpoint's script.
  bool is_recording() const;
  /// For a front end that moves the program, or chooses a frame, by itself.
  void follow(const Stop& stop);
  Focus& focus();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsan::cli::debug
