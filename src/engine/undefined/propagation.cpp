#include "engine/undefined/propagation.h"

#include <algorithm>

#include "engine/handlers.h"
#include "engine/inspector.h"
#include "engine/kernel.h"
#include "engine/matrix/steps.h"
#include "engine/run/grid.h"
#include "engine/run/watch.h"
#include "engine/undefined/arithmetic.h"
#include "engine/undefined/in_memory.h"
#include "engine/undefined/register_lanes.h"
#include "memory/fill.h"

namespace warpsan::engine {
namespace {

using compile::Instruction;
using compile::Reg;
using As = findings::UndefinedUse::As;

// A loop whose bound nobody wrote may run for billions of turns. It has been reported, so the launch is ended.
constexpr uint64_t kMostUndefinedBranches = 100'000;

LaneMask undefined_lanes(const Warp& warp, Reg reg) {
  return warp.storage->shadow.lanes(warp.kernel->reg(reg).slot) & warp.active;
}

findings::UndefinedUse& log_use(Warp& warp, uint32_t pc, unsigned lane, As as, const memory::Taint& taint,
                                bool ends_launch) {
  return warp.block->worker->log.find_or_add({pc, static_cast<uint32_t>(as), taint.source}, warp.block->index,
                                             ends_launch, [&] {
                                               findings::UndefinedUse use = memory::trace(taint);
                                               use.as = as;
                                               use.site = warp.describe(pc, lane);
                                               use.thread = warp.thread(lane);
                                               use.count = 0;
                                               return use;
                                             });
}

/// Reports the lanes in which the register is undefined, and gives them. They then count as defined.
LaneMask require_defined(Warp& warp, uint32_t pc, Reg reg, As as) {
  const LaneMask lanes = undefined_lanes(warp, reg);
  if (lanes == 0) return 0;
  const memory::Taint taint = warp.read(reg, first_lane(lanes)).undefined.taint;
  log_use(warp, pc, first_lane(lanes), as, taint, false).count += count_lanes(lanes);
  warp.storage->shadow.define(warp.kernel->reg(reg).slot, lanes);
  if (as == As::branch && ++warp.block->undefined_branches == kMostUndefinedBranches) {
    log_use(warp, pc, first_lane(lanes), as, taint, true);
    warp.block->trap(warp, Trap::hang);
  }
  return lanes;
}

void check_uses(Warp& warp, uint32_t pc, const Instruction& instruction) {
  const std::vector<Reg>& sources = instruction.sources;
  if (instruction.is<compile::Branch>()) require_defined(warp, pc, sources[0], As::branch);
  if (instruction.is<compile::Locate>() || instruction.is<compile::Call>()) {
    warp.undefined_address |= require_defined(warp, pc, sources[0], As::address);
  }
  const bool is_fetch = instruction.is<compile::Access>() && instruction.as<compile::Access>()->fetch;
  if (is_fetch || instruction.is<compile::LocateInSurface>()) {
    for (const Reg reg : sources) warp.undefined_address |= require_defined(warp, pc, reg, As::address);
  }
  if (instruction.is<compile::Collective>()) require_defined(warp, pc, sources[0], As::synchronization);
  if (instruction.is<compile::Barrier>()) {
    for (const Reg reg : sources) require_defined(warp, pc, reg, As::synchronization);
  }
  if (instruction.is<compile::Evaluate>() || instruction.is<compile::DynamicStack>() ||
      instruction.is<compile::Matrix>()) {
    for (const Reg reg : sources) warp.undefined_address |= require_defined(warp, pc, reg, As::address);
  }
  if (instruction.is<compile::SystemCall>()) {
    for (const Reg reg : sources) warp.undefined_address |= require_defined(warp, pc, reg, As::argument);
  }
}

/// At the start of a basic block, forgets the undefined values that will never be read. Says whether any are left.
bool forget_dead_values(Warp& warp) {
  const Kernel& kernel = *warp.kernel;
  const bool keeps_all = kernel.instruction(warp.pc).is<compile::Arrive>();
  const std::vector<isa::Slot>& live = kernel.live_slots(kernel.block_of(warp.pc));
  return warp.storage->shadow.keep_live(
      warp.active | ~warp.live, [&](isa::Slot slot) { return keeps_all || std::ranges::binary_search(live, slot); });
}

const ptx::SourceVariable* variable_in(const compile::Code& code, const Instruction& undefine) {
  const ptx::Register* declared = code.registers[undefine.results[0]].declared;
  const compile::Context& context = code.contexts[code.sites[undefine.site].context];
  if (declared == nullptr) return nullptr;
  const auto& variables = context.module->source_variables(*context.function);
  const auto found = std::ranges::find(variables, declared->name, &ptx::SourceVariable::symbol);
  return found != variables.end() ? &*found : nullptr;
}

uint32_t record_unset_variable(Warp& warp, uint32_t pc) {
  const compile::Code& code = warp.kernel->code;
  const Instruction& undefine = warp.kernel->instruction(pc);
  findings::UndefinedSource source{.kind = findings::UndefinedSource::Kind::unset_variable,
                                   .site = warp.describe(pc, first_lane(warp.active)),
                                   .kernel = warp.kernel->info.name};
  if (const ptx::SourceVariable* variable = variable_in(code, undefine)) {
    const compile::Context& context = code.contexts[code.sites[undefine.site].context];
    source.object = {.kind = findings::ObjectKind::local_variable, .size = variable->size, .name = variable->name};
    source.object->declared = {std::string(context.function->name),
                               std::string(context.module->file_path(variable->file)), variable->line};
    source.is_whole_value = true;
  }
  return memory::record_source(std::move(source));
}

void undefine(const isa::Op* op, isa::Lanes& lanes) {
  Warp& warp = Warp::of(lanes);
  const auto pc = static_cast<uint32_t>(op->immediate);
  const Reg reg = warp.kernel->instruction(pc).results[0];
  const ptx::Register* declared = warp.kernel->reg(reg).declared;
  const bool is_predicate = declared != nullptr && declared->type == ptx::Type::pred;
  const uint32_t source = warp.record_once({pc, 0, 0}, [&] { return record_unset_variable(warp, pc); });
  const LaneValue unset{is_predicate ? 0 : memory::fill_word * uint64_t{0x100000001},
                        {~uint64_t{0}, {.source = source}}};
  write_lanes(warp, reg, warp.active, unset, {});
  warp.pc = pc + 1;
}

}  // namespace

void report_undefined(Warp& warp, uint32_t pc, unsigned lane, As as, const memory::Taint& taint) {
  ++log_use(warp, pc, lane, as, taint, false).count;
}

void step_carefully(Warp& warp) {
  if (warp.block->is_inspected) return warp.block->launch().inspector->step(warp);
  run_one_op(warp);
}

void run_one_op(Warp& warp) {
  const Kernel& kernel = *warp.kernel;
  const uint32_t pc = warp.pc;
  Watch* watch = warp.block->watch;
  if (pc == kernel.start_of(kernel.block_of(pc)) && !forget_dead_values(warp) && !warp.block->is_stepped) {
    warp.careful = false;
    return;
  }
  if (watch != nullptr) watch->observe(warp, pc);

  const Instruction& instruction = kernel.instruction(pc);
  LaneMask tainted = 0;
  for (const Reg reg : instruction.sources) tainted |= undefined_lanes(warp, reg);
  if (tainted != 0 && instruction.is<compile::Compute>()) {
    propagate_through(warp, instruction, tainted);
  } else if (tainted != 0 && moves_matrix_elements(instruction)) {
    propagate_through_matrix(warp, instruction);
  } else if (!instruction.is<compile::Arrive>()) {
    if (tainted != 0) check_uses(warp, pc, instruction);
    if (warp.active == 0) return;
    for (const Reg reg : instruction.results) warp.storage->shadow.define(kernel.reg(reg).slot, warp.active);
  }

  static const isa::Op kStop = stop_op();
  const std::array alone{kernel.ops[pc], kStop};
  warp.pc = pc + 1;
  alone[0].handler(alone.data(), warp);
  const auto* access = instruction.as<compile::Access>();
  if (tainted != 0 && access != nullptr && access->kind != findings::AccessKind::read) {
    note_undefined_store(warp, kernel.accesses[access->index], tainted & warp.active);
  }
}

void bind(isa::Op& op, const compile::Undefine& /*action*/) { op.handler = undefine; }

}  // namespace warpsan::engine
