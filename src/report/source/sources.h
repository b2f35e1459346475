// The program's source files, read when a report first needs them, and what can be looked up in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/diagnostic.h"

namespace warpsan::report {

/// A call, a launch or the head of a function definition, as written.
struct Call {
  uint32_t line = 0;                       ///< Where the function's name is.
  std::string before;                      ///< The code on that line in front of the name.
  std::vector<std::string> configuration;  ///< Between <<< and >>>.
  std::vector<std::string> arguments;
};

struct Declaration {
  Frame at;
  std::string type;    ///< Of an element: "float" for `float* p` and for `__shared__ float a[8][8]`.
  int dimensions = 0;  ///< 0 for a scalar, 1 for a pointer.
};

class SourceFile {
 public:
  /// A file that cannot be read has no lines.
  explicit SourceFile(std::string path);

  bool has_line(uint32_t line) const { return line >= 1 && line < starts_.size(); }
  /// As written, without the line ending. Lines count from 1; one that does not exist is empty.
  std::string_view text(uint32_t line) const { return slice(text_, line); }
  /// The same with spaces in place of comments.
  std::string_view code(uint32_t line) const { return slice(code_, line); }
  /// False for C++ in a script's long string.
  bool is_python(uint32_t line) const;

  /// The calls to `function` that cover `line`, from left to right.
  std::vector<Call> calls(std::string_view function, uint32_t line) const;
  /// The nearest head of `function` at or above `line`.
  std::optional<Call> definition(std::string_view function, uint32_t line) const;
  /// The nearest declaration of `name` at or above `line`.
  std::optional<Declaration> declaration(std::string_view name, uint32_t line) const;
  /// The right-hand side of the nearest `name = ...;` or `#define name ...` at or above `line`; may be empty.
  std::string value(std::string_view name, uint32_t line) const;
  /// Follows a typedef, `using` or #define of this file to a built-in type.
  std::optional<uint32_t> size_of(std::string_view type, uint32_t line) const;
  bool defines_struct(std::string_view type) const;

 private:
  struct Use {
    size_t at;  ///< In code_.
    uint32_t line;
  };

  std::string_view slice(const std::string& whole, uint32_t line) const;
  /// Where `word` stands at or above `line`, nearest line first.
  std::vector<Use> uses_above(std::string_view word, uint32_t line) const;
  std::string_view code_before(Use use) const;
  /// Sets `end` to the position after the closing parenthesis.
  std::optional<Call> parse_call(Use name, size_t length, size_t& end) const;

  std::string path_, text_, code_;
  std::string strings_;         ///< Of a script: its text, with spaces for all that is outside its strings.
  std::vector<size_t> starts_;  ///< Of each line, and then the end of the last.
  mutable std::map<std::string, std::vector<Use>, std::less<>> uses_;
};

/// From now on the file is taken to hold this text, as it did when a capture was made.
void supply_source(const std::string& path, std::string text);

class Sources {
 public:
  const SourceFile& file(const std::string& path) { return files_.try_emplace(path, path).first->second; }
  std::string_view code(const Frame& frame) { return file(frame.file).code(frame.line); }

 private:
  std::map<std::string, SourceFile> files_;
};

}  // namespace warpsan::report
