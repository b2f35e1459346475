// What warpsan can be asked to do. To add a subcommand, add its row in subcommands.cpp.
#pragma once

#include <span>
#include <string_view>

#include "cli/command_line.h"

namespace warpsan::cli {

struct Subcommand {
  /// Options may come before a program, and among files.
  enum class Words : uint8_t { program, files, own };

  std::string_view name, operands, summary;
  int (*action)(const CommandLine&);
  Words words = Words::program;
  bool uses_config = true;
  std::string_view options;  ///< With spaces between, if it takes only these.
};

/// The first has no name, and is the plain check.
std::span<const Subcommand> subcommands();

}  // namespace warpsan::cli
