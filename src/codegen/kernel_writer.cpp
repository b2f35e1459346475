// Blocks and their terminators. As in the interpreter, the lanes at the lowest block run; but which blocks can have
// lanes waiting is known, so choosing the next is a test or two.
#include "codegen/kernel_writer.h"

#include <llvm/Analysis/VectorUtils.h>

#include <set>

#include "codegen/lane_loop.h"
#include "codegen/step_writer.h"

namespace warpsan::codegen {
namespace {

using jit::BlockId;
using jit::Services;
using jit::Stop;
using jit::WarpState;
using Odds = Builder::Odds;

class KernelWriter {
 public:
  KernelWriter(const jit::Blueprint& blueprint, llvm::Module& module)
      : blueprint_(blueprint), out_(module, blueprint), meanings_(module.getContext()) {}

  void write() {
    llvm::BasicBlock* start = out_.GetInsertBlock();
    for (const jit::Block& block : blueprint_.blocks) {
      if (!block.steps.empty()) out_.SetInsertPoint(out_.new_block());
      arrivals_.push_back(block.steps.empty() ? nullptr : out_.CreatePHI(out_.getInt32Ty(), 2));
    }
    out_.SetInsertPoint(start);
    write_entries();
    for (id_ = 0; id_ < blueprint_.blocks.size(); ++id_) {
      if (!block().steps.empty()) write_block();
    }
  }

 private:
  const jit::Block& block() const { return blueprint_.blocks[id_]; }
  Ir live() { return out_.load(out_.getInt32Ty(), out_.warp, offsetof(WarpState, live)); }

  void write_entries() {
    Ir lanes = live();
    llvm::BasicBlock* nowhere = out_.new_block();
    llvm::SwitchInst* choice = out_.CreateSwitch(out_.function->getArg(1), nowhere);
    for (const auto& [number, id] : llvm::enumerate(blueprint_.entries)) {
      out_.SetInsertPoint(out_.new_block());
      choice->addCase(out_.getInt32(number), out_.GetInsertBlock());
      run(id, lanes);
    }
    out_.SetInsertPoint(nowhere);
    out_.CreateUnreachable();
  }

  void write_block() {
    out_.SetInsertPoint(arrivals_[id_]->getParent());
    if (block().lane_loop) try_lane_loop();
    StepWriter writer(out_, meanings_, block(), arrivals_[id_]);
    for (const auto& [position, step] : llvm::enumerate(block().steps)) {
      writer.begin(step, block().pc + position);
      std::visit([&](const auto& action) { write(writer, action); }, step.action);
      writer.registers.forget(step.dying);
    }
  }

  /// Only on the way in: edges that are written later, such as the loop's own, keep the lanes together.
  void try_lane_loop() {
    Ir lanes = arrivals_[id_];
    llvm::BasicBlock* together = out_.new_block();
    write_lane_loop(out_, meanings_, id_, lanes, together);
    std::set<BlockId> waiting(block().waiting.begin(), block().waiting.end());
    waiting.insert(block().lane_loop->exits.begin(), block().lane_loop->exits.end());
    run_lowest(waiting);
    out_.SetInsertPoint(together);
    arrivals_[id_] = llvm::PHINode::Create(out_.getInt32Ty(), 2, "", out_.new_block());
    run(id_, lanes);
    out_.SetInsertPoint(arrivals_[id_]->getParent());
  }

  static void write(StepWriter& writer, const auto& action) { writer.write(action); }

  void write(StepWriter& writer, const jit::Leave& /*action*/) {
    writer.registers.send_all_home();
    out_.stop(Stop::before, writer.pc, writer.lanes);
  }

  void write(StepWriter& writer, const jit::Syncthreads& /*action*/) {
    writer.registers.send_all_home();
    if (!block().waiting.empty()) writer.stop_before_if(out_.CreateICmpNE(writer.lanes, live()));
    out_.stop(Stop::barrier, writer.pc, writer.lanes);
  }

  void write(StepWriter& writer, const jit::Exit& /*action*/) { exit_all(writer.lanes, writer.pc, writer.pc); }

  void write(StepWriter& writer, const jit::Jump& /*action*/) {
    if (blueprint_.blocks[block().next].only_exits()) return exit_all(writer.lanes, writer.pc, writer.pc);
    spend_budget(writer);
    writer.registers.send_all_home();
    send_all(block().next, writer.lanes, writer.pc);
  }

  void write(StepWriter& writer, const jit::Branch& /*action*/) {
    spend_budget(writer);
    const Value predicate = writer.registers.get(writer.step->sources[0]);
    writer.registers.forget(writer.step->dying);
    writer.registers.send_all_home();
    Ir lanes = writer.lanes;
    const auto all_take_it = [&] { send_all(block().taken, lanes, writer.pc); };
    if (predicate.is_uniform()) {
      out_.divert_if(out_.CreateIsNeg(predicate.base), Odds::even, all_take_it);
      return send_all(block().next, lanes, writer.pc);
    }
    Ir taken = out_.CreateAnd(lanes_where(predicate), lanes);
    out_.divert_if(out_.CreateICmpEQ(taken, lanes), Odds::even, all_take_it);
    out_.divert_if(out_.CreateIsNull(taken), Odds::even, [&] { send_all(block().next, lanes, writer.pc); });
    std::set<BlockId> waiting(block().waiting.begin(), block().waiting.end());
    set_aside(block().taken, taken, writer.pc, waiting);
    set_aside(block().next, out_.CreateXor(lanes, taken), writer.pc, waiting);
    run_lowest(waiting);
  }

  Ir lanes_where(const Value& predicate) {
    Chunks truths = out_.chunks_of(predicate);
    for (Ir& chunk : truths) chunk = out_.CreateIsNeg(chunk);
    return out_.mask_of(truths);
  }

  StepWriter::Results shuffle(const jit::Collective& collective, const Value& source) {
    Ir all = llvm::concatenateVectors(out_, out_.chunks_of(source));
    const llvm::SmallVector<int> picks(collective.source_lanes->begin(), collective.source_lanes->end());
    Value values, in_range;
    for (unsigned chunk = 0; chunk < out_.chunk_count; ++chunk) {
      const auto own_picks = llvm::ArrayRef(picks).slice(size_t{chunk} * out_.chunk_lanes, out_.chunk_lanes);
      values.chunks.push_back(out_.CreateShuffleVector(all, own_picks));
      Ir truths = out_.truths_of(out_.getInt32(collective.in_range), chunk);
      in_range.chunks.push_back(out_.CreateSExt(truths, values.chunks[0]->getType()));
    }
    return {values, in_range};
  }

  void write(StepWriter& writer, const jit::Collective& collective) {
    const auto in_line = [&]() -> StepWriter::Results {
      writer.require(out_.CreateICmpEQ(writer.lanes, out_.getInt32(kAllLanes)));
      const Value source = writer.registers.get(writer.step->sources[1]);
      if (collective.is_ballot) return {{.chunks = out_.chunks_of(Builder::uniform(lanes_where(source)))}};
      StepWriter::Results results = shuffle(collective, source);
      results.resize(writer.step->results.size());
      return results;
    };
    const auto meet = [&] { return out_.call_service(offsetof(Services, meet), writer.lanes, writer.pc); };
    const StepWriter::Way way = in_line;
    writer.attempt(llvm::ArrayRef(&way, collective.source_lanes || collective.is_ballot ? 1 : 0), meet, Stop::before);
    writer.registers.forget(writer.step->dying);
    writer.registers.send_all_home();
    send_all(block().next, writer.lanes, blueprint_.blocks[block().next].pc);
  }

  /// Once it has run out, the interpreter makes the lanes step aside as they go round a loop.
  void spend_budget(StepWriter& writer) {
    Ir budget = out_.load(out_.getInt32Ty(), out_.warp, offsetof(WarpState, budget));
    if (block().next <= id_ || block().taken <= id_)
      writer.stop_before_if(out_.CreateICmpSLE(budget, out_.getInt32(1)));
    out_.store(out_.CreateSub(budget, out_.getInt32(1)), out_.warp, offsetof(WarpState, budget));
  }

  void run(BlockId id, Ir lanes) {
    arrivals_[id]->addIncoming(lanes, out_.GetInsertBlock());
    out_.CreateBr(arrivals_[id]->getParent());
  }

  Ir take_waiting(BlockId id) {
    Ir lanes = out_.waiting_at(id);
    out_.set_waiting(id, out_.getInt32(0));
    return lanes;
  }

  /// Some lanes wait at one of these.
  void run_lowest(const auto& waiting) {
    for (const BlockId id : waiting) {
      const auto resume = [&] { run(id, take_waiting(id)); };
      if (id == *waiting.rbegin()) return resume();
      out_.divert_if(out_.CreateIsNotNull(out_.waiting_at(id)), Odds::even, resume);
    }
    out_.CreateUnreachable();
  }

  /// What follows runs only if other lanes are left.
  void retire(Ir lanes, uint32_t pc, uint32_t pc_of_last) {
    out_.divert_if(out_.CreateICmpEQ(lanes, live()), Odds::even, [&] { out_.stop(Stop::exit, pc_of_last, lanes); });
    out_.call_service(offsetof(Services, retire), lanes, pc);
  }

  void set_aside(BlockId target, Ir lanes, uint32_t pc, std::set<BlockId>& waiting) {
    if (blueprint_.blocks[target].only_exits()) {
      retire(lanes, pc, pc);
    } else {
      out_.add_waiting(target, lanes);
      waiting.insert(target);
    }
  }

  /// The interpreter has the last lanes leave at one instruction, and others at the branch before it.
  void exit_all(Ir lanes, uint32_t pc, uint32_t pc_of_last) {
    if (block().waiting.empty()) return out_.stop(Stop::exit, pc_of_last, lanes);
    retire(lanes, pc, pc_of_last);
    run_lowest(block().waiting);
  }

  void send_all(BlockId target, Ir lanes, uint32_t pc) {
    if (blueprint_.blocks[target].only_exits()) return exit_all(lanes, pc, blueprint_.blocks[target].pc);
    const std::vector<BlockId>& waiting = block().waiting;
    for (const BlockId id : waiting) {
      if (id >= target) break;
      out_.divert_if(out_.CreateIsNotNull(out_.waiting_at(id)), Odds::even, [&] {
        out_.add_waiting(target, lanes);
        run(id, take_waiting(id));
      });
    }
    run(target, std::ranges::binary_search(waiting, target) ? out_.CreateOr(lanes, take_waiting(target)) : lanes);
  }

  const jit::Blueprint& blueprint_;
  Builder out_;
  Meanings meanings_;
  std::vector<llvm::PHINode*> arrivals_;  ///< The lanes that run each block, at its start.
  BlockId id_ = 0;
};

}  // namespace

void write_kernel(const jit::Blueprint& blueprint, llvm::Module& module) { KernelWriter(blueprint, module).write(); }

}  // namespace warpsan::codegen
