// What someone at a terminal is told while a long run goes on.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "findings/transport/inbox.h"

namespace warpsan::cli {

class ProgressLine {
 public:
  explicit ProgressLine(findings::Inbox& inbox) : inbox_(inbox) {}
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// Shows a launch once it has been seen running for a while.
  void update();
  void clear();

 private:
  findings::Inbox& inbox_;
  uint64_t launch_ = 0;
  std::chrono::steady_clock::time_point seen_since_;
};

}  // namespace warpsan::cli
