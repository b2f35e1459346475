// How large a buffer in the host's own memory is, as far as that can be known without help from the compiler.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "findings/evidence/host.h"
#include "runtime/host/stack_cache.h"

namespace warpsan::runtime {

struct HostBuffer {
  findings::Pointee::What what = findings::Pointee::What::host_other;
  /// The buffer ends no more than so many bytes after the address.
  std::optional<uint64_t> room;
  std::string_view name;  ///< Of a variable.
};

/// `room` is certain where it is below `wanted`. The first byte at `address` must be readable.
HostBuffer find_host_buffer(uint64_t address, uint64_t wanted, StackCache& stacks);

}  // namespace warpsan::runtime
