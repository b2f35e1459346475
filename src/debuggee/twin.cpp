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

const ptx::Location& outermost(const ptx::Body& body, uint32_t at) {
  return body.locations[at].inlined_at ? outermost(body, *body.locations[at].inlined_at) : body.locations[at];
}

/// Whether it is below the head of the function, in the same file.
bool is_own_line(const ptx::Body& body, uint32_t at) {
  const ptx::Location& head = outermost(body, body.instructions.front().location.value_or(at));
  return outermost(body, at).file == head.file && outermost(body, at).line >= head.line;
}

/// Where paths meet, nvcc merges their values with moves that have no line of their own. Those seem to be on the last
/// line of the path that comes last in the text, which the thread may not have taken.
bool only_merges(const ptx::Body& body, uint32_t index) {
  const auto& all = body.instructions;
  for (uint32_t at = index; all[at].location == all[index].location && !all[at].guard; --at) {
    const std::string_view name = all[at].opcode;
    if (name == "bra") return at != index;
    if (at == 0 || (name != "mov" && name != "ret" && (name != "st" || !all[at].has("param")))) break;
  }
  return false;
}

bool names(const remote::Trigger& breakpoint, const Level& level) {
  return std::ranges::count(breakpoint.functions, level.function) != 0 ||
         std::ranges::any_of(breakpoint.lines,
                             [&](const auto& each) { return each.line == level.line && each.file == level.file; });
}

}  // namespace

uint32_t pieces_of(const ptx::Variable& parameter) { return divide_up(parameter.size, sizeof(uint64_t)); }

Twin::Twin(engine::Kernel& of_kernel)
    : plain(of_kernel),
      are_blocks_unordered(std::ranges::none_of(of_kernel.race_plan.kernel().sites, &races::Site::is_strong)),
      can_be_repeated(has_only_undoable_calls(of_kernel)) {
  std::set<const ptx::Function*> seen;
  for (const compile::Context& context : plain.code.contexts) {
    if (seen.insert(context.function).second)
      std::ranges::move(remote::outline_of(*context.module, *context.function), std::back_inserter(outline_));
  }
  Journal::listen_to_stores(plain);
}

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
  std::vector<uint32_t> prologues(code.contexts.size());
  for (uint32_t context = 0; context < prologues.size(); ++context)
    prologues[context] = remote::prologue_length(body_of(context));
  starts_statement_.resize(noted_->ops.size());
  for (uint32_t pc = 0; pc < noted_->ops.size(); ++pc) {
    const compile::Instruction& instruction = noted_->instruction(pc);
    if (!instruction.is<Note>() || instruction.as<Note>()->of != Note::Of::position) continue;
    const auto [context, written] = code.sites[instruction.site];
    if (written->location && body_of(context).locations[*written->location].line == 0) continue;
    const uint32_t index = index_of(instruction.site);
    if (index < prologues[context] || only_merges(body_of(context), index)) continue;
    starts_statement_[pc] = true;
    statements_.push_back(pc);
  }
  std::ranges::sort(statements_, {}, [&](uint32_t pc) { return noted_->instruction(pc).site; });
}

void Twin::number_slots() {
  uint32_t count = 0;
  for (uint32_t context = 0; context < plain.code.contexts.size(); ++context) {
    const ptx::Function& function = *plain.code.contexts[context].function;
    Slots& slots = slots_.emplace_back(Slots{count});
    slots.parameters = count += body_of(context).registers.size();
    for (const ptx::Variable& each : function.parameters) count += pieces_of(each);
    slots.result = count;
    for (const ptx::Variable& each : function.results) count += pieces_of(each);
  }
}

uint32_t Twin::slot_of(uint32_t context, Note note) const {
  const Slots& slots = slots_[context];
  if (note.of == Note::Of::reg) return slots.registers + note.index;
  return (note.of == Note::Of::parameter ? slots.parameters : slots.result) + note.index;
}

std::optional<compile::Reg> Twin::variable_register(uint32_t slot) const {
  for (uint32_t pc = 0; pc < noted_->ops.size(); ++pc) {
    const compile::Instruction& each = noted_->instruction(pc);
    if (each.is<Note>() && !each.results.empty() &&
        slot_of(plain.code.sites[each.site].context, *each.as<Note>()) == slot)
      return each.results[0];
  }
  return std::nullopt;
}

const ptx::Body& Twin::body_of(uint32_t context) const {
  return plain.code.contexts[context].module->body(*plain.code.contexts[context].function);
}

uint32_t Twin::index_of(compile::SiteId site) const {
  const auto [context, instruction] = plain.code.sites[site];
  return instruction != nullptr ? instruction - body_of(context).instructions.data() : 0;
}

/// Those within the site's own context.
void Twin::add_levels(compile::SiteId site, std::vector<Level>& levels) const {
  const uint32_t number = plain.code.sites[site].context;
  const compile::Context& context = plain.code.contexts[number];
  const ptx::Body& body = body_of(number);
  const auto add = [&](const ptx::Location& location, uint32_t depth) {
    const std::string_view function = location.function.empty() ? context.function->name : location.function;
    const std::string_view file = context.module->file_path(location.file);
    levels.push_back({site, depth, number, function, file, location.line, location.column,
                      file.empty() || libraries_.contains({function, file})});
  };
  const std::optional<uint32_t> innermost = location_near(body, index_of(site));
  if (!innermost) return add({}, 0);
  uint32_t depth = 0;
  for (std::optional<uint32_t> at = innermost; at; at = body.locations[*at].inlined_at)
    add(body.locations[*at], depth++);

  // Under -G, nvcc's DWARF leaves out some pieces of inlined calls. They belong to the last line of the function's own.
  if (!context.module->is_for_debugging() || is_own_line(body, *innermost)) return;
  for (uint32_t index = index_of(site); index-- > 0;) {
    const std::optional<uint32_t> earlier = body.instructions[index].location;
    if (!earlier || !is_own_line(body, *earlier)) continue;
    levels.back().function = "inlined code";
    return add(outermost(body, *earlier), depth - 1);
  }
}

const std::vector<Level>& Twin::levels(compile::SiteId site) {
  const auto [known, is_new] = levels_.try_emplace(site);
  const compile::Code& code = plain.code;
  for (compile::SiteId at = site; is_new && at != compile::kNone; at = code.contexts[code.sites[at].context].inlined_at)
    add_levels(at, known->second);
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
