#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <string_view>

namespace warpsan::report {

/// A source file that lasts as long as this object.
struct TemporarySource {
  std::string path = testing::TempDir() + "warpsan source " + std::to_string(getpid()) + ".cu";

  explicit TemporarySource(std::string_view text) { std::ofstream(path, std::ios::binary) << text; }
  ~TemporarySource() { unlink(path.c_str()); }
  TemporarySource(const TemporarySource&) = delete;
  TemporarySource& operator=(const TemporarySource&) = delete;
};

}  // namespace warpsan::report
