// The launcher's options, as the environment carries them to the checked program and its children.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpsan::findings {

inline constexpr const char* kChannelVariable = "WARPSAN_CHANNEL";
/// warpsan's part of LD_PRELOAD.
inline constexpr const char* kLibrariesVariable = "WARPSAN_LIBRARIES";
inline constexpr const char* kScopeVariable = "WARPSAN_SCOPE";
/// If it is set, only the findings of the process with that id are wanted.
inline constexpr const char* kOnlyProcessVariable = "WARPSAN_ONLY_PROCESS";

/// The exit status when warpsan itself fails, or meets something that it cannot check.
inline constexpr int kFailureStatus = 125;

/// When the work that streams are given is done.
enum class StreamOrder : uint8_t {
  eager,     ///< At once.
  late,      ///< When the host waits for it.
  reversed,  ///< When the host waits for anything.
};

/// The launches whose findings are wanted. Patterns are POSIX extended expressions, for mangled names.
struct LaunchChoice {
  std::string included, excluded;  ///< Empty for all, and for none.
  uint64_t skipped = 0;            ///< Of those that the patterns leave.
  uint64_t most = 0;               ///< 0 for no limit.

  bool operator==(const LaunchChoice&) const = default;
};

/// Of a grid, numbered from 0 with x varying fastest.
struct BlockChoice {
  uint64_t first = 0, last = 0;
};

struct Options {
  std::vector<std::string> devices;  ///< Profile names, one for each GPU. Empty: one that can run the binary.
  std::string driver;                ///< As --driver has it. Empty: the profile's.
  std::string system;                ///< As --os has it. Empty: the profile's.
  uint64_t seed = 1;
  unsigned workers = 0;          ///< Host threads for a launch; 0 for one on each core.
  std::optional<uint32_t> fill;  ///< The word that fresh memory holds, in place of warpsan's own.
  StreamOrder streams = StreamOrder::eager;
  LaunchChoice launches;
  std::optional<BlockChoice> blocks;  ///< For a replay.

  // What to send to the launcher's feed.
  bool trace = false;
  bool effects = false;
  std::vector<uint64_t> wanted_digests;  ///< Of the effects whose contents are to be sent too.

  static Options from_environment();
  void export_to_environment() const;
};

}  // namespace warpsan::findings
