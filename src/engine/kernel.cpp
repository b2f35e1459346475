#include "engine/kernel.h"

#include <algorithm>

#include "compile/address_layout.h"
#include "engine/compiled/promotion.h"
#include "engine/handlers.h"
#include "engine/run/block.h"
#include "engine/run/thread_pool.h"

namespace warpsan::engine {
namespace {

using compile::BlockId;
using compile::Instruction;
using compile::Reg;

void fill_slots(isa::Op& op, const Kernel& kernel, const std::vector<Reg>& first, const std::vector<Reg>& second) {
  size_t count = 0;
  for (const auto* registers : {&first, &second}) {
    for (const Reg reg : *registers) {
      // Instructions with more operands than an op holds read them from the Instruction.
      if (count < op.slots.size()) op.slots.at(count++) = kernel.reg(reg).slot;
    }
  }
}

class Binder {
 public:
  Binder(Kernel& kernel, const Instruction& instruction, uint32_t pc)
      : kernel_(kernel), instruction_(instruction), pc_(pc) {}

  isa::Op make_op() {
    op_.immediate = static_cast<int32_t>(pc_);
    fill_slots(op_, kernel_, instruction_.results, instruction_.sources);
    std::visit(*this, instruction_.action);
    return op_;
  }

  void operator()(const auto& action) { engine::bind(op_, action); }

  void operator()(const compile::Compute& action) {
    op_.handler = kernel_.race_plan.speculation().gates.contains(&instruction_) ? pass_gate : action.handler;
    op_.options = action.options;
  }

  void operator()(const compile::Jump& /*action*/) {
    if (kernel_.instruction(kernel_.after(pc_)).is<compile::Exit>()) return engine::bind(op_, compile::Exit{});
    op_.handler = jump_handler(set_target(1, block().next));
  }

  void operator()(const compile::Branch& /*action*/) {
    const bool taken_polls = set_target(1, block().taken);
    const bool next_polls = set_target(2, block().next);
    op_.handler = branch_handler(taken_polls || next_polls);
  }

  void operator()(const compile::Barrier& action) {
    fill_slots(op_, kernel_, instruction_.sources, {});
    engine::bind(op_, action, kernel_.after(pc_), kernel_.code.is_syncthreads(instruction_));
  }

  void operator()(const compile::Collective& action) {
    std::vector<Reg> results = instruction_.results;
    results.resize(2, instruction_.sources[0]);
    fill_slots(op_, kernel_, results, instruction_.sources);
    op_.options = instruction_.results.size();
    engine::bind(op_, action);
  }

  void operator()(const compile::Access& action) {
    AccessSite& site = kernel_.accesses[action.index];
    site = {.access = action, .instruction = &instruction_, .pc = pc_};
    site.is_speculative = kernel_.race_plan.speculation().is_speculative[action.index];
    site.race_triggers = kernel_.race_plan.triggers(action.index);
    site.race_site = &kernel_.race_plan.kernel().sites[action.index];
    if (action.kind == findings::AccessKind::read) action.fetch ? bind_fetch(site) : bind_load(site);
    if (action.kind == findings::AccessKind::write) bind_store(site);
    if (action.kind == findings::AccessKind::atomic) (action.elements == 1 ? bind_atomic : bind_wide_atomic)(site);
    if (site.direct == nullptr) {
      engine::bind(op_, compile::Unsupported{});
      return;
    }
    const uint64_t base = kernel_.reg(instruction_.sources[1]).constant.value_or(0);
    const bool is_local = action.space == ptx::Space::local ||
                          (action.space == ptx::Space::generic && compile::window_of(base) == compile::Window::local);
    fill_slots(op_, kernel_, instruction_.sources, instruction_.results);
    op_.handler = is_local && site.on_stack != nullptr ? site.on_stack : site.direct;
    op_.options = action.index;
    op_.immediate = action.offset;
  }

 private:
  const compile::Block& block() const { return kernel_.code.blocks[kernel_.block_of(pc_)]; }

  /// Says whether the edge closes a polling loop.
  bool set_target(size_t slot, BlockId target) {
    op_.slots.at(slot) = static_cast<isa::Slot>(kernel_.start_of(target));
    return kernel_.start_of(target) <= pc_ && kernel_.code.blocks[target].heads_polling_loop;
  }

  Kernel& kernel_;
  const Instruction& instruction_;
  uint32_t pc_;
  isa::Op op_;
};

KernelInfo summarize(const compile::Code& code, const ptx::Function& function, const ptx::Module& module) {
  KernelInfo info{.name = std::string(function.name),
                  .static_shared_bytes = code.static_shared_bytes,
                  .local_bytes = code.frame_bytes,
                  .max_threads = function.max_threads,
                  .required_threads = function.required_threads,
                  .required_cluster = function.required_cluster,
                  .needs_cluster = function.needs_cluster,
                  .max_cluster_blocks = function.max_cluster_blocks,
                  .grid_counts_clusters = function.grid_counts_clusters,
                  .ptx_target = module.target()};
  for (const compile::ParameterSlot& slot : code.parameters) {
    info.parameters.push_back({slot.offset, slot.size});
    info.parameter_bytes = slot.offset + slot.size;
  }
  return info;
}

}  // namespace

isa::Op stop_op() {
  return {.handler = [](const isa::Op* /*op*/, isa::Lanes& /*lanes*/) {}};
}

Kernel::Kernel(compile::Code compiled, const ptx::Function& function, const ptx::Module& module,
               memory::AddressSpace& space)
    : code(std::move(compiled)),
      info(summarize(code, function, module)),
      memory(space),
      accesses(code.accesses.size()) {
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    starts_.push_back(instructions_.size());
    for (const Instruction& each : code.blocks[id].instructions) {
      instructions_.push_back(&each);
      blocks_.push_back(id);
    }
  }
  for (uint32_t pc = 0; pc < instructions_.size(); ++pc) ops.push_back(Binder(*this, instruction(pc), pc).make_op());
  launch_prologue = bind_prologue(code.launch_prologue);
  block_prologue = bind_prologue(code.block_prologue);
}

Kernel::~Kernel() = default;

std::vector<isa::Op> Kernel::bind_prologue(const std::vector<Instruction>& instructions) {
  std::vector<isa::Op> prologue;
  prologue.reserve(instructions.size() + 1);
  for (const Instruction& each : instructions) prologue.push_back(Binder(*this, each, 0).make_op());
  prologue.push_back(stop_op());
  return prologue;
}

const std::vector<isa::Slot>& Kernel::live_slots(BlockId block) const {
  std::call_once(has_live_slots_, [&] {
    for (const compile::Block& each : code.blocks) {
      std::vector<isa::Slot>& slots = live_slots_.emplace_back();
      for (const Reg live : each.live_in) slots.push_back(reg(live).slot);
      std::ranges::sort(slots);
    }
  });
  return live_slots_[block];
}

bool Kernel::is_debug_build(uint32_t pc) const {
  const compile::Context& root = code.contexts[code.contexts[code.sites[instruction(pc).site].context].root];
  return !root.module->source_variables(*root.function).empty();
}

std::unique_ptr<Block> Kernel::take_block() {
  const std::scoped_lock lock(mutex_);
  if (idle_blocks_.empty()) return std::make_unique<Block>(*this);
  std::unique_ptr<Block> block = std::move(idle_blocks_.back());
  idle_blocks_.pop_back();
  return block;
}

void Kernel::give_back(std::unique_ptr<Block> block) {
  const std::scoped_lock lock(mutex_);
  if (idle_blocks_.size() < core_count()) idle_blocks_.push_back(std::move(block));
}

std::shared_ptr<Promotion> Kernel::promotion_for(jit::Layout layout) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(promotions_, layout, &Promotion::layout);
  return found != promotions_.end() ? *found : promotions_.emplace_back(std::make_shared<Promotion>(*this, layout));
}

const KernelInfo& info(const Kernel& kernel) { return kernel.info; }

}  // namespace warpsan::engine
