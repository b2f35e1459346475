// The instructions that PTX is lowered to. They work on whole warps, and none has a guard.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "findings/evidence/device.h"
#include "isa/operation.h"
#include "ptx/type.h"
#include "texture/request.h"

namespace warpsan::compile {

using Reg = uint32_t;
using BlockId = uint32_t;
using SiteId = uint32_t;
inline constexpr uint32_t kNone = ~0U;
inline constexpr unsigned kWarpsInGroup = 4;

/// A lane-wise operation.
struct Compute : isa::Routine {
  /// What the passes may assume of it.
  enum class Algebra : uint8_t {
    opaque,
    copy,
    negate_predicate,
    add,
    multiply,
    shift_left,
    multiply_wide_signed,
    multiply_wide_unsigned,
    extend_signed,
    extend_unsigned,
    // Addresses absorb none of these.
    subtract,
    negate,
    complement,
    truncate,
    multiply_add,
    multiply_add_wide_signed,
    multiply_add_wide_unsigned,
    shift_right,
    bit_and,
    select,
  };

  uint32_t options = 0;
  isa::BitFlow flow = isa::BitFlow::mixes;
  uint8_t control_sources = 0;
  Algebra algebra = Algebra::opaque;
  bool ignores_nan_bits = false;     ///< Its sources are f32, and every NaN among them has the same effect.
  bool gives_canonical_nan = false;  ///< Its result is an f32, and never another NaN.
  std::array<uint8_t, isa::Op::kMaxSlots> source_bytes{};  ///< The bits above these are not read.
};

/// PTX ISA, "Special Registers". Those that are constant here are lowered to constants.
struct ReadSpecial {
  enum class Which : uint8_t {
    // The same for a whole launch
    block_size,
    grid_size,
    cluster_size,  ///< 0 in a launch that names none.
    multiprocessors,
    warps_per_multiprocessor,
    dynamic_shared_bytes,
    total_shared_bytes,
    environment,
    launch_number,
    // The same for a block
    block_index,
    multiprocessor,
    // Fixed for a thread
    thread_index,
    lane,
    warp,
    // Different each time
    active_mask,
    frame_bits,
    clock,
    global_timer,
  };

  Which which = Which::lane;
  uint8_t component = 0;  ///< x, y or z; or the number of an %envreg.
};

struct ReadParameter {
  uint32_t offset = 0;
  ptx::Type type = ptx::Type::b32;
};

/// Gives a register that is read before it is set a value that nobody wrote.
struct Undefine {};

/// Marks a function's part of the stack as unwritten.
struct EnterFrame {
  uint32_t offset = 0, bytes = 0;
};

/// alloca, stacksave and stackrestore.
struct DynamicStack {
  enum class Step : uint8_t { allocate, save, restore };

  Step step = Step::allocate;
  uint32_t alignment = 0;
  uint32_t object = 0;  ///< In Code::local_objects.
};

/// Works out addresses for one lane at a time, from more sources than an op holds.
struct Evaluate {
  static constexpr unsigned kMaxOperands = 32;

  void (*function)(const uint64_t* sources, uint64_t* results) = nullptr;
};

/// Classifies `source * scale` over the active lanes, as a memory::AccessPattern.
struct Locate {
  enum class Index : uint8_t { s32, u32, s64 };

  Index index = Index::s64;
  uint32_t scale = 1;

  bool operator==(const Locate&) const = default;
};

enum class MemoryOrder : uint8_t { weak, relaxed, acquire, release, acq_rel, seq_cst };
enum class Scope : uint8_t { block, cluster, device, system };

enum class AtomicOp : uint8_t {
  add,
  min,
  max,
  increment,
  decrement,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_exchange,
  mbarrier_arrive,  ///< Values: the arrivals, and how many of them leave for good.
  mbarrier_expect,  ///< Value: the change in pending bytes.
};

/// The bits of an mbarrier object, which PTX leaves opaque. What an arrival returns has the same form.
struct MbarrierBits {
  static constexpr unsigned kExpectedShift = 20, kBytesShift = 40, kPhaseShift = 63;
  static constexpr uint32_t kCountMask = (1U << kExpectedShift) - 1;
  static constexpr uint32_t kBytesMask = (1U << 21) - 1;

  static constexpr int32_t pending_bytes(uint64_t state) {
    return static_cast<int32_t>(state >> kBytesShift << 11) >> 11;
  }
};

/// Asynchronous operations of each kind are committed and awaited apart from the others.
enum class AsyncQueue : uint8_t { copies, bulk_groups, bulk_transfers, matrix };

/// Sources: a pattern, a base that all lanes share, then the values. Until `locate_addresses`, the first is the
/// address.
struct Access {
  static constexpr unsigned kFirstValue = 2;

  findings::AccessKind kind = findings::AccessKind::read;
  ptx::Space space = ptx::Space::generic;
  ptx::Type type = ptx::Type::b32;
  uint8_t elements = 1;
  MemoryOrder order = MemoryOrder::weak;
  Scope scope = Scope::device;
  AtomicOp atomic = AtomicOp::add;
  bool is_volatile = false;
  /// In shared memory, it is in flight until its queue is awaited. An mbarrier arrival takes over its queue's accesses.
  bool is_async = false;
  AsyncQueue queue = AsyncQueue::copies;
  bool is_partial = false;  ///< A load of as many bytes as its value says, and zeros for the rest.
  bool is_mbarrier = false;
  bool polls = false;  ///< Strong or volatile, and it decides when a loop around it ends.
  int32_t offset = 0;
  uint32_t index = 0;          ///< In Code::accesses.
  bool is_on_surface = false;  ///< Its address is from a LocateInSurface.
  /// A read of the texels that a sampler chooses. It has no address, and its values are the handle and the operands.
  std::optional<texture::Fetch> fetch;

  unsigned bytes() const { return ptx::size_of(type) * elements; }
};

struct Fence {
  MemoryOrder order = MemoryOrder::seq_cst;
  Scope scope = Scope::device;
};

/// commit_group, wait_group and fence.proxy.async.
struct AsyncCopyOrder {
  enum class Step : uint8_t { commit, wait, proxy_fence };

  Step step = Step::commit;
  uint32_t groups_left = 0;
  AsyncQueue queue = AsyncQueue::copies;
};

/// barrier.cluster. A test gives the lanes whose wait is over.
struct ClusterBarrier {
  enum class Step : uint8_t { arrive, test };

  Step step = Step::arrive;
};

struct Sleep {};

/// Only in code for the debugger, and it does nothing. One with no source comes before each PTX instruction; the others
/// show a value that their site's context has just got.
struct Note {
  enum class Of : uint8_t { position, reg, parameter, result };

  Of of = Of::position;
  uint32_t index = 0;  ///< In ptx::Body::registers; or among the 8-byte pieces of all the parameters, or of the result.
};

struct MatrixStep;

/// A part of a tensor-core instruction.
struct Matrix {
  std::shared_ptr<const MatrixStep> step;
};

/// Sources: the handle and the operands. Results: the address, and whether to make the access.
struct LocateInSurface : texture::SurfaceAccess {};

/// A call to one of the functions that the driver or the device runtime supplies.
struct SystemCall {
  enum class Function : uint8_t { printf, malloc, free, assert_fail, runtime };

  Function function = Function::printf;
  std::string_view name;  ///< Of the device runtime's function, without its prefix: "LaunchDeviceV2".
};

/// Starts a function that is really called. Its results are the arguments.
struct Arrive {};

// Terminators: exactly one ends each basic block, and only there can lanes wait.

struct Jump {};

/// Goes to Block::taken where the source is true.
struct Branch {};

struct Exit {};

/// Sources: the barrier's number, the thread count or 0 for all, and a predicate for the reductions.
struct Barrier {
  enum class Kind : uint8_t { sync, arrive, count, all, any, warpgroup };

  Kind kind = Kind::sync;
  bool aligned = true;
};

/// Sources: the member mask, then the operands as PTX orders them. A second result is dropped if nothing reads it.
struct Collective {
  enum class Kind : uint8_t {
    shuffle_index,
    shuffle_up,
    shuffle_down,
    shuffle_butterfly,
    vote_all,
    vote_any,
    vote_uniform,
    ballot,
    match_any,
    match_all,
    reduce_add,
    reduce_min,
    reduce_max,
    reduce_min_signed,
    reduce_max_signed,
    reduce_and,
    reduce_or,
    reduce_xor,
    elect,
    sync,
  };

  Kind kind = Kind::sync;
  bool is_wide = false;     ///< A match of 64-bit values.
  bool is_aligned = false;  ///< All 32 lanes must come to this one instruction.
};

/// Sources: the function's address, then the arguments.
struct Call {
  uint32_t frame_bytes = 0;  ///< The stack that the caller is using.
};

struct Return {};

struct Abort {
  findings::DeviceAbort::Cause cause = findings::DeviceAbort::Cause::trap;
};

struct Unsupported {
  findings::UnsupportedCode::What what = findings::UnsupportedCode::What::instruction;
  std::string detail;
};

struct Instruction {
  std::variant<Compute, ReadSpecial, ReadParameter, Undefine, EnterFrame, Locate, Access, Fence, AsyncCopyOrder, Sleep,
               SystemCall, Arrive, Jump, Branch, Exit, Barrier, Collective, Call, Return, Abort, Unsupported,
               DynamicStack, Evaluate, ClusterBarrier, Matrix, LocateInSurface, Note>
      action;
  std::vector<Reg> results, sources;
  SiteId site = 0;

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(action);
  }
  template <class T>
  const T* as() const {
    return std::get_if<T>(&action);
  }
  template <class T>
  T* as() {
    return std::get_if<T>(&action);
  }

  Compute::Algebra algebra() const { return is<Compute>() ? as<Compute>()->algebra : Compute::Algebra::opaque; }
  /// Whether it does nothing but set its results.
  bool is_pure() const {
    return is<Compute>() || is<ReadSpecial>() || is<ReadParameter>() || is<Undefine>() || is<Locate>();
  }
};

}  // namespace warpsan::compile
