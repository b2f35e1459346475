#include "debuggee/twin.h"

#include <algorithm>
#include <tuple>

#include "compile/compile.h"
#include "debuggee/history/journal.h"
#include "support/align.h"

namespace warpsan::debuggee {
namespace {

using compile::Note;

/// Code that the compiler made up has line 0, and takes the last line before it.
std::optional<uint32_t> location_near(const ptx::Body& body, uint32_t index) {
  std::optional<uint32_t> at = body.instructions.empty() ? std::nullopt : body.instructions[index].location;
  if (!at || body.locations[*at].line != 0 || body.locations[*at].inlined_at) return at;
  while (index > 0 && at && body.locations[*at].line == 0) at = body.instructions[--index].location;
  while (at && body.locations[*at].inlined_at) at = body.locations[*at].inlined_at;
  return at;
}

bool has_only_undoable_calls(const engine::Kernel& kernel) {
  using enum compile::SystemCall::Function;
  return std::ranges::none_of(kernel.code.blocks, [](const compile::Block& block) {
    return std::ranges::any_of(block.instructions, [](const compile::Instruction& instruction) {
      const auto* call = instruction.as<compile::SystemCall>();
      return call != nullptr && call->function != printf && call->function != assert_fail;
    });
  });
}

bool names(const remote::Trigger& breakpoint, const Level& level) {
  return std::ranges::count(breakpoint.functions, level.function) != 0 ||
         std::ranges::any_of(breakpoint.lines,
                             [&](const auto& each) { return each.line == level.line && each.file == level.file; });
}

}  // namespace

uint32_t pieces_of(const ptx::Variable& parameter) { return divide_up(parameter.size, sizeof(uint64_t)); }

Twin::Twin(engine::Kernel& of_kernel) : plain(of_kernel), can_be_repeated(has_only_undoable_calls(of_kernel)) {
  std::set<const ptx::Function*> seen;
  for (const compile::Context& context : plain.code.contexts) {
    if (seen.insert(context.function).second)
      std::ranges::move(remote::outline_of(*context.module, *context.function), std::back_inserter(outline_));
  }
  Journal::listen_to_stores(plain);
}

std::vector<remote::FunctionOutline> Twin::outline() const { return outline_; }

bool Twin::may_have(const remote::Trigger& breakpoint) const {
  return std::ranges::any_of(outline_, [&](const remote::FunctionOutline& function) {
    return std::ranges::count(breakpoint.functions, function.name) != 0 ||
           std::ranges::any_of(breakpoint.lines, [&](const remote::SourceLine& each) {
             return each.file == function.file && std::ranges::binary_search(function.lines, each.line);
           });
  });
}

/// Under -G, the first instruction of the line in each call. Optimised code has copies of a line, and pieces of it here
/// and there, so each basic block with any gets a mark.
std::vector<Mark> Twin::marks_of(const remote::Trigger& breakpoint) {
  if (!may_have(breakpoint)) return {};
  const engine::Kernel& kernel = noted();
  std::vector<Mark> marks;
  std::set<std::tuple<uint32_t, uint32_t, compile::BlockId>> marked;
  for (const uint32_t pc : statements_) {
    const compile::SiteId site = kernel.instruction(pc).site;
    const auto [context, instruction] = kernel.code.sites[site];
    const ptx::Module& module = *kernel.code.contexts[context].module;
    const std::string_view own_name = kernel.code.contexts[context].function->name;
    const auto& locations = body_of(context).locations;
    const bool marks_each_block = !module.is_for_debugging() && breakpoint.functions.empty();
    std::optional<uint32_t> at = instruction->location;
    for (uint32_t frame = 0; at || frame == 0; ++frame) {
      const ptx::Location location = at ? locations[*at] : ptx::Location{};
      const Level level{.function = location.function.empty() ? own_name : location.function,
                        .file = module.file_path(location.file),
                        .line = location.line};
      at = location.inlined_at;
      if (names(breakpoint, level) &&
          marked.emplace(context, at.value_or(compile::kNone), marks_each_block ? kernel.block_of(pc) : 0).second) {
        marks.push_back({pc, frame});
      }
    }
  }
  return marks;
}

engine::Kernel& Twin::noted() {
  if (noted_) return *noted_;
  const compile::Context& root = plain.code.contexts.front();
  noted_ = std::make_unique<engine::Kernel>(compile::compile_with_notes(plain.code, *plain.linker), *root.function,
                                            *root.module, plain.memory);
  noted_->traced_lines = plain.traced_lines;
  for (size_t index = 0; index < plain.accesses.size(); ++index) {
    noted_->accesses[index].race_site = plain.accesses[index].race_site;
    noted_->accesses[index].race_triggers = plain.accesses[index].race_triggers;
  }
  Journal::listen_to_stores(*noted_);
  find_statements();
  number_slots();
  return *noted_;
}

void Twin::find_statements() {
  const compile::Code& code = noted_->code;
  std::vector<uint32_t> prologues;
  for (uint32_t context = 0; context < code.contexts.size(); ++context)
    prologues.push_back(remote::prologue_length(body_of(context)));
  starts_statement_.resize(noted_->ops.size());
  for (uint32_t pc = 0; pc < noted_->ops.size(); ++pc) {
    const compile::Instruction& instruction = noted_->instruction(pc);
    if (!instruction.is<Note>() || instruction.as<Note>()->of != Note::Of::position) continue;
    const auto [context, written] = code.sites[instruction.site];
    if (written->location && body_of(context).locations[*written->location].line == 0) continue;
    if (index_of(instruction.site) < prologues[context]) continue;
    starts_statement_[pc] = true;
    statements_.push_back(pc);
  }
  std::ranges::sort(statements_, {}, [&](uint32_t pc) { return noted_->instruction(pc).site; });
}

void Twin::number_slots() {
  for (uint32_t context = 0; context < plain.code.contexts.size(); ++context) {
    const ptx::Function& function = *plain.code.contexts[context].function;
    Slots& slots = slots_.emplace_back(Slots{slot_count_});
    slots.parameters = slot_count_ += body_of(context).registers.size();
    for (const ptx::Variable& each : function.parameters) slot_count_ += pieces_of(each);
    slots.result = slot_count_;
    for (const ptx::Variable& each : function.results) slot_count_ += pieces_of(each);
  }
}

uint32_t Twin::slot_of(uint32_t context, Note note) const {
  const Slots& slots = slots_[context];
  if (note.of == Note::Of::reg) return slots.registers + note.index;
  return (note.of == Note::Of::parameter ? slots.parameters : slots.result) + note.index;
}

const ptx::Body& Twin::body_of(uint32_t context) const {
  return plain.code.contexts[context].module->body(*plain.code.contexts[context].function);
}

uint32_t Twin::index_of(compile::SiteId site) const {
  const auto [context, instruction] = plain.code.sites[site];
  return instruction != nullptr ? instruction - body_of(context).instructions.data() : 0;
}

const std::vector<Level>& Twin::levels(compile::SiteId site) {
  const auto [known, is_new] = levels_.try_emplace(site);
  const compile::Code& code = plain.code;
  for (compile::SiteId at = site; is_new && at != compile::kNone;) {
    const uint32_t number = code.sites[at].context;
    const compile::Context& context = code.contexts[number];
    const ptx::Body& body = body_of(number);
    std::optional<uint32_t> position = location_near(body, index_of(at));
    for (uint32_t depth = 0; position || depth == 0; ++depth) {
      const ptx::Location location = position ? body.locations[*position] : ptx::Location{};
      const std::string_view function = location.function.empty() ? context.function->name : location.function;
      known->second.push_back({at, depth, number, function, context.module->file_path(location.file), location.line,
                               location.column, !position || library_functions.contains(function)});
      position = location.inlined_at;
    }
    at = context.inlined_at;
  }
  return known->second;
}

const values::Scope& Twin::scope(const Level& level) {
  const compile::Context& context = plain.code.contexts[level.context];
  return scopes_
      .try_emplace({level.site, level.inline_depth}, *context.module, *context.function, index_of(level.site),
                   level.inline_depth)
      .first->second;
}

}  // namespace warpsan::debuggee
