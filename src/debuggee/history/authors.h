// Works out who last wrote each of some bytes, from what has written them, newest first.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "debuggee/history/write_log.h"
#include "debuggee/host_write.h"
#include "remote/state.h"

namespace warpsan::debuggee {

class Twin;

struct LaunchName {
  uint64_t number = 0;
  findings::LaunchInfo info;
  std::weak_ptr<Twin> twin;  ///< It goes when its module is unloaded.
};

class Authors {
 public:
  static constexpr uint64_t kMostBytes = 1 << 16;
  static constexpr size_t kMostWriters = 64;

  /// Of an object.
  Authors(uint64_t offset, uint64_t size);

  bool are_all_known() const { return unknown_ == 0; }
  void add(const LaunchName& launch, std::span<const WriteLog* const> logs);
  void add(const HostWrite& write);
  /// Nothing older is known.
  void add_forgotten();

  remote::History finish() const;

 private:
  static constexpr uint32_t kUnknown = 0;

  /// Gives the bytes that have no author yet to the last of `writers_`.
  void claim(uint64_t begin, uint64_t end);

  uint64_t offset_, size_, unknown_;
  std::vector<uint32_t> authors_;  ///< For each byte, its position in `writers_`.
  std::vector<remote::Writer> writers_{1};
};

}  // namespace warpsan::debuggee
