#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace warpsan {

/// The file that nvcc makes from `source`, a path below tests/unit.
inline std::string compile_with_nvcc(const std::string& source, const std::string& options) {
  const auto output = std::filesystem::temp_directory_path() / ("warpsan-test-" + std::to_string(getpid()));
  // Paths go through the environment, so that the shell takes them as they are.
  setenv("TEST_SOURCE", (WARPSAN_SOURCE_DIR "/tests/unit/" + source).c_str(), 1);
  setenv("TEST_OUTPUT", output.c_str(), 1);
  const std::string command = "nvcc " + options + R"( "$TEST_SOURCE" -o "$TEST_OUTPUT")";
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
  std::ostringstream contents;
  contents << std::ifstream(output, std::ios::binary).rdbuf();
  std::filesystem::remove(output);
  return contents.str();
}

}  // namespace warpsan
