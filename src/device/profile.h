// A model of one GPU, read from a file such as devices/h100.toml.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/dim3.h"

namespace warpsan::device {

/// The message is ready for the user.
struct BadProfile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What a launch must keep within. Shared memory is in bytes.
struct Limits {
  Dim3 block, grid;
  uint32_t threads_per_block = 0, registers_per_block = 0;
  uint32_t shared_per_block = 0, shared_per_block_opt_in = 0, shared_reserved_per_block = 0;
  uint32_t multiprocessors = 0;
  uint32_t threads_per_multiprocessor = 0, blocks_per_multiprocessor = 0;
  uint32_t registers_per_multiprocessor = 0, shared_per_multiprocessor = 0;
};

struct Profile {
  std::string name;     ///< "h100"
  std::string product;  ///< As cudaDeviceProp gives it.
  uint64_t memory_bytes = 0;
  bool peer_access = false;  ///< Whether two of these can map each other's memory.
  /// By the name of the cudaDeviceAttr without its prefix: "WarpSize".
  std::map<std::string, int, std::less<>> attributes;

  // These repeat attributes, for use at every launch.
  unsigned capability = 0;  ///< 90 for compute capability 9.0.
  Limits limits;

  void set_capability(unsigned new_capability);
};

std::vector<std::string> built_in_names();

/// A built-in profile, by its name in any letter case, or else the TOML file at that path. Throws BadProfile.
Profile load_profile(std::string_view name_or_path);

}  // namespace warpsan::device
