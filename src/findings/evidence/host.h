// What the runtime saw go wrong in host code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "findings/places.h"

namespace warpsan::findings {

struct HostCall {
  std::string name;  ///< "cudaMemcpy"
  StackId stack = 0;
  std::string error;  ///< What it returns: "cudaErrorInvalidValue". Empty if a GPU lets it pass.

  void serialize(auto& archive) { archive(name, stack, error); }
};

/// What a pointer argument points to.
struct Pointee {
  enum class What : uint8_t {
    null,
    object,         ///< In or near `object`, which may have been freed.
    symbol_shadow,  ///< The host's placeholder for the device variable `name`.
    host_stack,
    host_variable,  ///< The global or static variable `name`.
    host_heap,
    host_other,
    inaccessible,  ///< Not mapped, or not open to this kind of access.
  };

  What what = What::null;
  uint64_t address = 0;
  std::optional<Object> object;
  int64_t offset = 0;  ///< From the start of `object`.
  std::string name;

  void serialize(auto& archive) { archive(what, address, object, offset, name); }
};

/// A host instruction faulted on device memory, or on pinned or managed memory that is freed or overrun.
struct HostAccess {
  StackId stack = 0;
  bool is_write = false;
  Object object;
  int64_t offset = 0;

  void serialize(auto& archive) { archive(stack, is_write, object, offset); }
};

/// A release of something other than the start of a live allocation of the kind that this call frees.
struct BadFree {
  HostCall call;
  Pointee pointer;

  void serialize(auto& archive) { archive(call, pointer); }
};

/// The allocations from one place that were live at exit.
struct Leak {
  Object first;
  uint64_t count = 0, bytes = 0;

  void serialize(auto& archive) { archive(first, count, bytes); }
};

/// A launch that the device refuses. The finding's LaunchInfo has its shape.
struct BadLaunch {
  enum class Problem : uint8_t {
    empty_grid,
    empty_block,
    grid_dimension,
    block_dimension,
    block_threads,
    launch_bounds,
    required_block,
    registers,
    shared_needs_opt_in,
    shared_over_device,
    cooperative_grid,
    cluster_blocks,    ///< More than the limit.
    cluster_shape,     ///< It does not divide the grid along `axis`.
    required_cluster,  ///< In `required_block`; empty if any will do.
    cluster_bounds,    ///< More blocks than the kernel's launch bounds allow.
  };

  HostCall call;
  Problem problem = Problem::empty_grid;
  uint64_t value = 0, limit = 0;
  char axis = 'x';
  uint64_t static_shared_bytes = 0;
  uint32_t registers_per_thread = 0;
  Dim3 required_block;
  std::string device;

  void serialize(auto& archive) {
    archive(call, problem, value, limit, axis, static_shared_bytes, registers_per_thread, required_block, device);
  }
};

struct NoKernelImage {
  HostCall call;
  std::string symbol;  ///< The kernel or variable that was needed, mangled.
  std::string device;
  unsigned capability = 0;
  std::vector<std::string> targets;
  std::string generation;
  int cuda = 0;                       ///< That the program was built with: 12040 for 12.4.
  int first_cuda = 0, last_cuda = 0;  ///< That build for the device; the last is 0 if the newest does.

  void serialize(auto& archive) {
    archive(call, symbol, device, capability, targets, generation, cuda, first_cuda, last_cuda);
  }
};

/// A copy, memset or other call on a range of memory.
struct BadCopy {
  enum class Problem : uint8_t {
    past_end,  ///< `bytes` from the pointer, where there are `available`.
    freed,
    bad_pointer,      ///< Null, inaccessible, read-only, or in a kernel's heap.
    not_device,       ///< The call needs device memory here.
    wrong_direction,  ///< Device memory where `direction` says host, which a GPU lets pass.
    bad_direction,    ///< `direction` is none that this call takes.
    pitch,            ///< Rows of `bytes`, with a pitch of `available`.
    slice_height,     ///< Slices of `bytes` rows, in a volume whose slices have `available`.
    not_a_symbol,
    overlap,  ///< The two sides, which start `available` bytes apart.
  };
  /// As cudaMemcpyKind numbers them.
  enum class Direction : uint8_t { host_to_host, host_to_device, device_to_host, device_to_device, inferred, invalid };

  HostCall call;
  Problem problem = Problem::past_end;
  bool is_source = false;
  Pointee pointer;
  uint64_t bytes = 0, available = 0;
  std::optional<Direction> direction;  ///< If the call states one.
  bool other_side_on_device = false;

  void serialize(auto& archive) {
    archive(call, problem, is_source, pointer, bytes, available, direction, other_side_on_device);
  }
};

struct BadLifecycle {
  enum class Problem : uint8_t {
    before_registration,
    after_teardown,
    after_fork,
    in_host_function,
    destroyed_handle,
    unknown_handle,
    foreign_handle,  ///< Of `handle_device`, and used with `used_device`.
  };

  HostCall call;
  Problem problem = Problem::unknown_handle;
  std::string noun;  ///< "stream", "event", "memory pool"
  uint64_t handle = 0;
  std::optional<Origin> created, destroyed;  ///< Of the handle; or where the runtime started.
  int handle_device = 0, used_device = 0;

  void serialize(auto& archive) {
    archive(call, problem, noun, handle, created, destroyed, handle_device, used_device);
  }
};

struct FailedCall {
  enum class Problem : uint8_t {
    null_argument,
    bad_argument,  ///< `argument` is `value`.
    over_limit,    ///< `argument` is `value`, and may be at most `limit`.
    no_such_device,
    no_visible_device,
    out_of_memory,  ///< `value` bytes wanted, `limit` free.
    absurd_size,
    not_a_kernel,
    event_not_recorded,
    event_not_timed,
    heap_in_use,
    peer_unreachable,
    peer_already_enabled,
    peer_not_enabled,
    already_registered,
    not_pinned,
    not_managed,
    event_not_awaited,
    not_found,      ///< `argument` is the name that was given.
    not_in_kernel,  ///< Device code may not pass this value for `argument`.
    foreign_to_grid,
    wait_too_deep,  ///< In a grid at depth `value`.
    wait_not_available,
    too_many_pending,  ///< `limit` launches are pending, or may be if it is a probe.
    misplaced_pool,    ///< Of `value` bytes.
    misplaced_piece,
    driver_rule,  ///< `argument` says which, in a word.
  };

  HostCall call;
  Problem problem = Problem::bad_argument;
  std::string argument;
  int64_t value = 0, limit = 0;
  std::optional<Origin> related;  ///< Where the event was created, or the memory allocated.
  bool is_probe = false;          ///< Programs make such calls to find out, and handle the failure.

  void serialize(auto& archive) { archive(call, problem, argument, value, limit, related, is_probe); }
};

/// A kernel hands its own shared or local memory to work that it queues.
struct PrivatePointer {
  HostCall call;
  Object object;
  std::string kernel;  ///< The child, mangled; empty for a copy or memset.
  uint32_t parameter = 0;

  void serialize(auto& archive) { archive(call, object, kernel, parameter); }
};

/// Host code that warpsan cannot run or check.
struct UnsupportedUse {
  enum class What : uint8_t {
    runtime_call,
    feature,  ///< Of a call that is otherwise supported; `detail` names it.
    driver_call,
    vendor_library,    ///< `detail` is its path.
    stripped_runtime,  ///< `detail` is the path of the file that holds it.
    unpatchable,       ///< `detail` is the file's path and the reason.
    no_ptx,            ///< `detail` is the kernel or variable that was needed.
    damaged_fatbin,
    malformed_ptx,
    internal_error,
  };

  HostCall call;
  What what = What::runtime_call;
  std::string detail;
  std::vector<std::string> targets;

  void serialize(auto& archive) { archive(call, what, detail, targets); }
};

}  // namespace warpsan::findings
