// The handler for each kind of instruction. Each is defined beside its kin.
//
// Unless said otherwise, an op's slots are its results and then its sources, and `immediate` is its program counter.
#pragma once

#include "compile/instruction.h"
#include "engine/access/part.h"
#include "isa/op.h"

namespace warpsan::engine {

// run/values.cpp
void bind(isa::Op& op, const compile::ReadSpecial& action);
void bind(isa::Op& op, const compile::ReadParameter& action);
void bind(isa::Op& op, const compile::Sleep& action);
void bind(isa::Op& op, const compile::Evaluate& action);
void bind(isa::Op& op, const compile::Note& action);

// run/cluster.cpp
void bind(isa::Op& op, const compile::ClusterBarrier& action);

// run/dynamic_stack.cpp
void bind(isa::Op& op, const compile::DynamicStack& action);

// run/control.cpp. The slots of a jump or branch are its predicate, then where it goes if true, and if false.
isa::Handler jump_handler(bool closes_polling_loop);
isa::Handler branch_handler(bool closes_polling_loop);
void bind(isa::Op& op, const compile::Exit& action);
void bind(isa::Op& op, const compile::Abort& action);
void bind(isa::Op& op, const compile::Unsupported& action);

// run/calls.cpp
void bind(isa::Op& op, const compile::EnterFrame& action);
void bind(isa::Op& op, const compile::Arrive& action);
void bind(isa::Op& op, const compile::Call& action);
void bind(isa::Op& op, const compile::Return& action);

// run/system_calls.cpp
void bind(isa::Op& op, const compile::SystemCall& action);

// access/. The slots of an access are its sources and then its results; `options` is its index, `immediate` its offset.
void bind(isa::Op& op, const compile::Locate& action);
void bind_load(AccessSite& site);
void bind_store(AccessSite& site);
/// Leaves the handlers null for a type that the operation does not have.
void bind_atomic(AccessSite& site);
void bind_wide_atomic(AccessSite& site);

// matrix/steps.cpp
void bind(isa::Op& op, const compile::Matrix& action);

// texture/
void bind_fetch(AccessSite& site);
void bind(isa::Op& op, const compile::LocateInSurface& action);

// sync/
void bind(isa::Op& op, const compile::Barrier& action, uint32_t next_pc, bool is_syncthreads);
void bind(isa::Op& op, const compile::Collective& action);
void bind(isa::Op& op, const compile::Fence& action);
void bind(isa::Op& op, const compile::AsyncCopyOrder& action);

// race_check/block_races.cpp. In place of the handler of a Compute that is a Gate.
void pass_gate(const isa::Op* op, isa::Lanes& lanes);

// undefined/propagation.cpp
void bind(isa::Op& op, const compile::Undefine& action);

}  // namespace warpsan::engine
