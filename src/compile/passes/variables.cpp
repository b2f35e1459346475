// A debugger changes a variable by writing its register, which the passes must then neither bypass nor hoist.
#include <set>
#include <string_view>

#include "compile/passes/passes.h"
#include "ptx/source.h"

namespace warpsan::compile {
namespace {

using Names = std::set<std::string_view>;

bool is_pointer(const ptx::SourceType& type) {
  using enum ptx::SourceType::Kind;
  return type.kind == alias || type.kind == qualified ? is_pointer(*type.target)
                                                      : type.kind == pointer || type.kind == reference;
}

/// Not pointers: that a loop polls is known by which of its addresses are on the stack.
void add_registers(const ptx::SourceScope& scope, Names& names) {
  for (const ptx::SourceObject& object : scope.objects) {
    for (const ptx::Placement& placement : object.placements) {
      for (const ptx::Piece& piece : placement.pieces) {
        if (piece.kind == ptx::Piece::Kind::reg && !is_pointer(*object.type)) names.insert(piece.symbol);
      }
    }
  }
  for (const ptx::SourceScope& inner : scope.inner) add_registers(inner, names);
}

}  // namespace

void expose_variables(Code& code) {
  std::map<const ptx::Function*, Names> by_function;
  for (const Context& context : code.contexts) {
    const auto [names, is_new] = by_function.try_emplace(context.function);
    const ptx::SourceScope* scope = is_new ? context.module->source_scope(*context.function) : nullptr;
    if (scope != nullptr) add_registers(*scope, names->second);
  }
  for (Block& block : code.blocks) {
    for (Instruction& each : block.instructions) {
      if (!each.is<Note>() || each.as<Note>()->of != Note::Of::reg) continue;
      const Names& names = by_function.at(code.contexts[code.sites[each.site].context].function);
      if (names.contains(code.registers[each.sources[0]].declared->name)) each.results = each.sources;
    }
  }
}

}  // namespace warpsan::compile
