// Kernel parameters, special registers, and other values that need no memory.
#include <cstring>

#include "compile/address_layout.h"
#include "engine/handlers.h"
#include "engine/kernel.h"
#include "engine/run/grid.h"
#include "engine/run/results.h"
#include "support/align.h"

namespace warpsan::engine {
namespace {

using compile::ReadSpecial;
using isa::Lanes;
using isa::Op;
using Which = ReadSpecial::Which;

uint32_t component_of(Dim3 value, unsigned component) { return std::array{value.x, value.y, value.z}.at(component); }

/// cooperative_groups reads the two halves of its workspace's address from %envreg1 and %envreg2.
uint32_t environment_register(const Grid& grid, unsigned number) {
  if (number == 1) return grid.workspace >> 32;
  return number == 2 ? grid.workspace : 0;
}

uint64_t uniform_special(const Warp& warp, ReadSpecial special) {
  const Block& block = *warp.block;
  Grid& grid = block.worker->grid;
  switch (special.which) {
    case Which::block_size:
      return component_of(grid.launch.block, special.component);
    case Which::grid_size:
      return component_of(grid.launch.grid, special.component);
    case Which::cluster_size:
      return component_of(grid.launch.cluster, special.component);
    case Which::block_index:
      return component_of(block.position, special.component);
    case Which::multiprocessors:
      return grid.device.multiprocessors;
    case Which::warps_per_multiprocessor:
      return grid.device.warps_per_multiprocessor;
    case Which::launch_number:
      return grid.launch.number;
    case Which::multiprocessor:
      return block.index % grid.device.multiprocessors;
    case Which::dynamic_shared_bytes:
      return grid.launch.dynamic_shared_bytes;
    case Which::total_shared_bytes:
      return align_up(block.shared.packed_bytes(), grid.device.shared_memory_unit);
    case Which::environment:
      return environment_register(grid, special.component);
    case Which::warp:
      return warp.index;
    case Which::active_mask:
      return warp.active;
    default:
      return grid.read_clock();
  }
}

ReadSpecial special_of(const Op* op) {
  return {static_cast<Which>(op->options >> 8), static_cast<uint8_t>(op->options)};
}

template <class T>
struct Uniform {
  template <class Simd>
  static void run(const Op* op, Lanes& lanes) {
    const auto value = static_cast<T>(uniform_special(Warp::of(lanes), special_of(op)));
    set_result<T, Simd>(Warp::of(lanes), op->slots[0], [&](unsigned /*lane*/) { return value; });
    run_next(op, lanes);
  }
};

struct ThreadIndex {
  template <class Simd>
  static void run(const Op* op, Lanes& lanes) {
    Warp& warp = Warp::of(lanes);
    const uint32_t* indices = warp.thread_indices + special_of(op).component * kWarpSize;
    set_result<uint32_t, Simd>(warp, op->slots[0], [&](unsigned lane) { return indices[lane]; });
    run_next(op, lanes);
  }
};

struct LaneNumber {
  template <class Simd>
  static void run(const Op* op, Lanes& lanes) {
    set_result<uint32_t, Simd>(Warp::of(lanes), op->slots[0], [](unsigned lane) { return lane; });
    run_next(op, lanes);
  }
};

void read_frame_bits(const Op* op, Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  for (const unsigned lane : EachLane{warp.active}) {
    warp.at<uint64_t>(op->slots[0])[lane] = compile::LocalAddress::frame_bits(warp.storage->calls.top(lane).start);
  }
  run_next(op, lanes);
}

template <class T>
struct Parameter {
  template <class Simd>
  static void run(const Op* op, Lanes& lanes) {
    Warp& warp = Warp::of(lanes);
    const Lane<T> value = widened(load_as<T>(warp.block->worker->grid.parameters.data() + op->options));
    set_result<Lane<T>, Simd>(warp, op->slots[0], [&](unsigned /*lane*/) { return value; });
    run_next(op, lanes);
  }
};

void sleep(const Op* op, Lanes& lanes) {
  // PTX ISA, "nanosleep": at most a millisecond.
  const uint32_t nanoseconds = std::min(lanes.at<uint32_t>(op->slots[0])[first_lane(lanes.active)], 1'000'000U);
  Warp::of(lanes).block->worker->grid.advance_clock(nanoseconds);
  run_next(op, lanes);
}

void evaluate(const Op* op, Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  const compile::Instruction& instruction = warp.kernel->instruction(op->immediate);
  for (const unsigned lane : EachLane{warp.active}) {
    std::array<uint64_t, compile::Evaluate::kMaxOperands> sources{}, results{};
    for (size_t i = 0; i < instruction.sources.size(); ++i) sources.at(i) = warp.bits(instruction.sources[i], lane);
    instruction.as<compile::Evaluate>()->function(sources.data(), results.data());
    for (size_t i = 0; i < instruction.results.size(); ++i) warp.write(instruction.results[i], lane, {results.at(i)});
  }
  run_next(op, lanes);
}

}  // namespace

void bind(Op& op, const compile::Evaluate& /*action*/) { op.handler = evaluate; }

void bind(Op& op, const ReadSpecial& action) {
  op.options = static_cast<uint32_t>(action.which) << 8 | action.component;
  switch (action.which) {
    case Which::thread_index:
      op.handler = isa::handler_for<ThreadIndex>();
      break;
    case Which::lane:
      op.handler = isa::handler_for<LaneNumber>();
      break;
    case Which::frame_bits:
      op.handler = read_frame_bits;
      break;
    case Which::clock:
    case Which::global_timer:
    case Which::launch_number:
      op.handler = isa::handler_for<Uniform<uint64_t>>();
      break;
    default:
      op.handler = isa::handler_for<Uniform<uint32_t>>();
  }
}

void bind(Op& op, const compile::ReadParameter& action) {
  op.options = action.offset;
  with_loaded_type(action.type, [&]<class T> { op.handler = isa::handler_for<Parameter<T>>(); });
}

void bind(Op& op, const compile::Sleep& /*action*/) { op.handler = sleep; }

void bind(Op& op, const compile::Note& /*action*/) { op.handler = isa::run_next; }

}  // namespace warpsan::engine
