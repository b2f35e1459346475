#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "findings/gpu_options.h"
#include "findings/options.h"
#include "report/suppressions.h"
#include "vary/plan.h"

namespace warpsan::cli {

/// What a run must have done to count as checked.
enum class Required : uint8_t { nothing, call, launch };

struct CommandLine {
  /// Does what the line asks for, and gives the exit status.
  int (*action)(const CommandLine&) = nullptr;
  std::vector<std::string> words;  ///< What follows the options and any subcommand, untouched.
  findings::Options options;
  std::optional<std::string> json_path, sarif_path, html_path;
  std::string trace_path;  ///< Empty for standard error.
  std::optional<std::chrono::duration<double>> timeout;
  std::optional<Required> required;
  std::optional<bool> color;  ///< If the user has decided.
  std::optional<std::string> config;
  std::vector<report::Suppression> suppressions;
  std::string shell;  ///< To complete for.
  vary::Plan plan;
  findings::GpuOptions gpu;
  std::optional<std::string> capture_path;
  std::vector<std::string> debugger_commands;
  bool is_batch = false, speaks_dap = false;
  bool lists_devices = false;

  bool colors(std::FILE* stream) const;
};

/// Throws Failure.
CommandLine parse_command_line(int argc, char** argv);

/// A line for a shell that checks the same words with these options.
std::string plain_command(const CommandLine& line, const findings::Options& options);

}  // namespace warpsan::cli
