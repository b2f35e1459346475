#include "replay/programs.h"

#include <fmt/core.h>

#include <algorithm>

#include "compile/address_layout.h"
#include "engine/kernel.h"
#include "engine/system_call.h"
#include "replay/obstacle.h"
#include "runtime/kernels/grid_barrier.h"

namespace warpsan::replay {
namespace {

using engine::OriginFlow;
using findings::Obstacle;
using Modules = std::vector<std::shared_ptr<const ptx::Module>>;

[[noreturn]] void reject(const ptx::ParseError& error) {
  throw Obstructed{Obstacle::unreadable_code, fmt::format("line {}: {}", error.line, error.what())};
}

Modules parse(const std::vector<std::string>& units) {
  Modules modules;
  try {
    for (const std::string& unit : units) modules.push_back(std::make_shared<const ptx::Module>(unit));
  } catch (const ptx::ParseError& error) {
    reject(error);
  }
  runtime::add_grid_barrier(modules);
  return modules;
}

void trace_addresses(const engine::Kernel& kernel, Outline& outline) {
  const OriginFlow flow(kernel.code);
  engine::Origins all = 0;
  for (const engine::AccessSite& site : kernel.accesses) {
    if (site.access.fetch || site.access.is_on_surface) throw Obstructed{Obstacle::textures};
    all |= flow.of_address(*site.instruction);
  }
  outline.follows_pointers = (all & OriginFlow::kAnywhere) != 0;
  for (unsigned bit = OriginFlow::kFirstRoot; const OriginFlow::Root& root : flow.roots()) {
    if ((all >> bit++ & 1) != 0 && root.is_parameter) outline.address_parameters.insert(root.value);
  }
  for (const compile::Register& reg : kernel.code.registers) {
    if (!reg.constant || !compile::may_be_global_address(*reg.constant)) continue;
    if (const auto variable = kernel.memory.nearest(*reg.constant)) outline.variables.insert(variable->object.name);
  }
}

/// PTX ISA, "add" and "mul": with no rounding modifier, the assembler may fuse the two.
void read_instructions(const engine::Kernel& kernel, Outline& outline) {
  bool multiplies = false, adds = false;
  for (const compile::Site& site : kernel.code.sites) {
    if (site.instruction == nullptr) continue;
    const ptx::Instruction& instruction = *site.instruction;
    if (instruction.has("tensor")) throw Obstructed{Obstacle::textures};
    outline.may_round_otherwise |=
        instruction.has("approx") || instruction.has("full") || instruction.opcode.ends_with("mma");
    if (instruction.has("rn") || std::ranges::none_of(instruction.types(), ptx::is_float)) continue;
    multiplies |= instruction.opcode == "mul";
    adds |= instruction.opcode == "add" || instruction.opcode == "sub";
  }
  outline.may_round_otherwise |= multiplies && adds;
}

}  // namespace

LoadedCode::LoadedCode(const capture::Code& code, memory::AddressSpace& memory)
    : modules_(parse(*code)), program_(modules_, memory, 0) {}

const Outline& LoadedCode::outline(const std::string& kernel) {
  if (const auto known = outlines_.find(kernel); known != outlines_.end()) return known->second;
  Outline outline;
  try {
    outline.kernel = program_.find_kernel(kernel);
  } catch (const ptx::ParseError& error) {
    reject(error);
  }
  if (outline.kernel == nullptr) throw Obstructed{Obstacle::no_ptx};
  if (!engine::runtime_calls(*outline.kernel).empty())
    throw Obstructed{Obstacle::unsupported_code, "calls of the CUDA runtime in a kernel"};
  trace_addresses(*outline.kernel, outline);
  read_instructions(*outline.kernel, outline);
  outline.uses_heap =
      std::ranges::any_of(modules_, [](const auto& module) { return module->find_function("malloc") != nullptr; });
  return outlines_[kernel] = std::move(outline);
}

std::vector<findings::Object> LoadedCode::variables() const {
  std::vector<findings::Object> all;
  for (const auto& module : modules_) {
    const auto is_function = [&](const ptx::Relocation& to) { return module->find_function(to.symbol) != nullptr; };
    for (const ptx::Variable& variable : module->variables()) {
      if (variable.space == ptx::Space::shared || variable.linkage == ptx::Linkage::external || variable.size == 0 ||
          std::ranges::any_of(variable.relocations, is_function))
        continue;
      const bool is_constant = variable.space == ptx::Space::constant;
      all.push_back(
          {.kind = is_constant ? findings::ObjectKind::constant_variable : findings::ObjectKind::global_variable,
           .size = variable.size,
           .name = std::string(variable.name)});
    }
  }
  return all;
}

std::shared_ptr<memory::Allocation> LoadedCode::storage_of(const std::string& variable) const {
  return program_.find_variable(variable);
}

}  // namespace warpsan::replay
