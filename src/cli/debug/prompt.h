// Reads commands from standard input: from a terminal with editing, history and completion, by libedit.
#pragma once

#include <histedit.h>

#include <memory>
#include <optional>
#include <string>

#include "cli/debug/console.h"

namespace warpsan::cli::debug {

/// Only one may exist at a time.
class Prompt {
 public:
  explicit Prompt(Console& console);
  ~Prompt();
  Prompt(const Prompt&) = delete;
  Prompt& operator=(const Prompt&) = delete;

  /// Nothing at the end of the input, or if warpsan is told to end. Ctrl-C drops what has been typed.
  std::optional<std::string> read_line();

 private:
  std::optional<std::string> read_from_terminal();
  std::optional<std::string> read_from_pipe();
  /// False at the end of the input, or on a signal.
  bool read_byte(char& byte);
  int read_character(wchar_t& character);
  unsigned char complete();
  static Prompt& of(EditLine* editor);

  Console& console_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{nullptr, el_end};  ///< Null without a terminal.
  std::unique_ptr<History, void (*)(History*)> history_{nullptr, history_end};
  std::string history_file_;
  bool is_cancelled_ = false;
};

}  // namespace warpsan::cli::debug
