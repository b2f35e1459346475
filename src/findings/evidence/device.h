// What the engine saw go wrong in a kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "findings/places.h"

namespace warpsan::findings {

enum class AccessKind : uint8_t { read, write, atomic };

/// The bad accesses that one instruction made to one object. The thread and address are those of the first.
struct BadAccessSite {
  DeviceSite site;
  ThreadId thread;
  AccessKind kind = AccessKind::read;
  uint32_t bytes = 0;
  uint64_t address = 0;
  int64_t offset = 0;                             ///< From the start of the object, if there is one.
  int64_t lowest_offset = 0, highest_offset = 0;  ///< Over all `count` accesses.
  uint64_t count = 0;

  void serialize(auto& archive) {
    archive(site, thread, kind, bytes, address, offset, lowest_offset, highest_offset, count);
  }
};

struct BadAccess {
  enum class Problem : uint8_t {
    out_of_bounds,
    use_after_free,
    dead_frame,  ///< A local variable of a function that has returned.
    misaligned,
    null_pointer,
    host_pointer,  ///< Mapped in the host process, and not known to CUDA.
    wild_pointer,
    other_device,        ///< Memory of a device to which peer access is not enabled.
    wrong_space,         ///< For example a shared address in ld.global, or an atomic on local memory.
    read_only,           ///< A store to constant memory or to a __grid_constant__ parameter.
    no_such_block,       ///< A rank beyond the cluster.
    block_not_started,   ///< Nothing shows that the block whose shared memory it is has begun.
    block_exited,        ///< Nothing keeps that block from exiting first.
    block_out_of_reach,  ///< Another block's shared memory, in an instruction for the thread's own.
    too_many_arrivals,   ///< More than the mbarrier's phase still waits for.
    completes_phase,     ///< An arrival that is marked `.noComplete`.
  };

  Problem problem = Problem::out_of_bounds;
  std::optional<Object> object;
  std::vector<BadAccessSite> sites;  ///< The first to happen comes first.
  bool traps = false;                ///< Whether a GPU would end the launch here.
  bool after_failed_malloc = false;  ///< A malloc in a kernel has returned null before.
  uint64_t heap_bytes = 0;           ///< The size of the device heap, if `after_failed_malloc`.

  void serialize(auto& archive) { archive(problem, object, sites, traps, after_failed_malloc, heap_bytes); }
};

/// A failed assert, a trap, a call stack that outgrew its limit, or operands that an instruction may not have.
struct DeviceAbort {
  enum class Cause : uint8_t {
    assertion,
    trap,
    stack_overflow,
    bad_function_pointer,
    bulk_size,
    bad_tensor_map,
    tensor_map_space,  ///< It is in local or shared memory.
    tensor_shape,      ///< The instruction does not fit the map's rank, mode or type.
    tensor_alignment,  ///< In shared memory.
    tensor_coordinates,
    vector_alignment,  ///< Of a vector that is accessed in parts here.
    discard_alignment,
    copy_alignment,
    source_size,  ///< A cp.async is to read more than it copies.
    mbarrier_count,
    mbarrier_space,
  };

  Cause cause = Cause::trap;
  DeviceSite site;
  ThreadId thread;
  std::string expression;  ///< Of an assertion, with the position that it gives for itself.
  DeviceFrame stated_position;
  uint64_t stack_bytes = 0, stack_limit = 0;

  void serialize(auto& archive) { archive(cause, site, thread, expression, stated_position, stack_bytes, stack_limit); }
};

/// A kernel passed free something other than the start of a live block from its own malloc.
struct BadDeviceFree {
  DeviceSite site;
  ThreadId thread;
  uint64_t address = 0;
  std::optional<Object> object;
  int64_t offset = 0;

  void serialize(auto& archive) { archive(site, thread, address, object, offset); }
};

/// Device code that a thread reached and warpsan cannot run.
struct UnsupportedCode {
  enum class What : uint8_t { instruction, function, malformed_ptx };

  What what = What::instruction;
  std::string detail;  ///< The instruction's full name, the function's mangled name, or the parser's message.
  DeviceSite site;

  void serialize(auto& archive) { archive(what, detail, site); }
};

}  // namespace warpsan::findings
