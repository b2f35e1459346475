// Places in the source, as the editor counts them.
#pragma once

#include <filesystem>

#include "cli/debug/dap/framing.h"
#include "report/diagnostic.h"

namespace warpsan::cli::debug::dap {

struct Positions {
  uint32_t first_line = 1, first_column = 1;

  /// The fields that stack frames and breakpoints have in common.
  Json of(const report::Frame& frame) const {
    if (frame.file.empty() || frame.line == 0) return {{"line", 0}, {"column", 0}};
    const std::filesystem::path path = std::filesystem::absolute(frame.file).lexically_normal();
    return {{"source", {{"name", path.filename().string()}, {"path", path.string()}}},
            {"line", frame.line - 1 + first_line},
            {"column", first_column}};
  }
};

}  // namespace warpsan::cli::debug::dap
