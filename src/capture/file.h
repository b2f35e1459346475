// A capture as a file. docs/gpu.md has the format.
#pragma once

#include <cstdio>
#include <filesystem>
#include <stdexcept>

#include "capture/capture.h"

namespace warpsan::capture {

/// The message is a predicate for the file: "is cut short".
struct BadCapture : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// By its name or by its first bytes.
bool is_capture_file(const std::filesystem::path& path);

/// Says whether all of it was written; if not, `errno` says why.
bool write(const Capture& capture, std::FILE* file);

/// Whatever it gives is safe to replay. Throws BadCapture.
Capture read(std::FILE* file, uint64_t most_bytes = largest_capture());
Capture read(const std::filesystem::path& path);

}  // namespace warpsan::capture
