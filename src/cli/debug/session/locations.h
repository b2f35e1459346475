// Finds what people type after `break` in the device code that is known so far.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "remote/messages.h"
#include "report/source/symbolizer.h"

namespace warpsan::cli::debug {

/// "24", "sum.cu:24", "sum" or "sum.cu:sum".
struct Location {
  /// Throws Failure.
  explicit Location(std::string_view text);

  std::string file, function;
  uint32_t line = 0;
};

class Locations {
 public:
  struct Match {
    std::vector<remote::SourceLine> lines;
    std::vector<std::string> functions;
    std::optional<report::Frame> place;
  };

  /// That of a program's own file. Libraries, scripts and code that is compiled later tell of theirs at its launch.
  void read_program(const std::filesystem::path& program, report::Symbolizer& symbolizer);
  /// Says which are not the user's own.
  std::vector<uint32_t> add(const std::vector<remote::FunctionOutline>& outlines, report::Symbolizer& symbolizer);

  /// A line with no code stands for the next that has some, in the same function.
  Match match(const Location& location) const;
  /// Whether all of that file's device code is known.
  bool is_complete(const std::string& file) const;
  /// The whole path; empty if no device code is known to be in such a file.
  std::string path_of(const std::string& file) const;
  /// That of the first of the user's kernels; may be empty.
  std::string main_file() const;
  bool has_lines() const;

  // The user's own.
  std::vector<std::string> function_names() const;
  std::vector<std::string> files() const;

 private:
  struct Function {
    remote::FunctionOutline outline;
    std::string name;
    bool is_library = false, is_from_program = false;
    // As they are shown. A kernel in a script's string has other lines there.
    std::string file;
    uint32_t head = 0, entry = 0;
    std::map<uint32_t, uint32_t> lines;  ///< To the compiler's.
  };

  void match_line(const Location& location, Match& match) const;

  std::vector<Function> functions_;
  std::multimap<std::string, size_t> by_symbol_;
};

}  // namespace warpsan::cli::debug
