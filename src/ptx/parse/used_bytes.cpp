#include "ptx/parse/used_bytes.h"

#include <cstdlib>
#include <string>
#include <utility>

namespace warpsan::ptx {
namespace {

/// The index and offset of each element that is used; none unless it is a vector load.
std::vector<std::pair<size_t, unsigned>> used_elements(const Instruction& load, uint64_t mask) {
  const std::vector<Type> types = load.types();
  if (load.opcode != "ld" || load.operands.size() < 2 || types.size() != 1 || size_of(types[0]) > 8) return {};
  const unsigned size = size_of(types[0]);
  std::vector<std::pair<size_t, unsigned>> used;
  for (size_t i = 0; i < load.operands[0].elements.size(); ++i, mask >>= size) {
    if (mask % (1U << size) != 0) used.emplace_back(i, i * size);
  }
  return used;
}

}  // namespace

std::optional<uint64_t> used_bytes_mask(std::string_view pragma) {
  constexpr std::string_view kStart = "\"used_bytes_mask ";
  if (!pragma.starts_with(kStart)) return std::nullopt;
  return std::strtoull(std::string(pragma.substr(kStart.size())).c_str(), nullptr, 0);
}

void append_used_part(Instruction instruction, uint64_t mask, std::vector<Instruction>& instructions) {
  const auto used = used_elements(instruction, mask);
  if (used.empty() || used.size() == instruction.operands[0].elements.size()) {
    instructions.push_back(std::move(instruction));
    return;
  }
  std::erase_if(instruction.modifiers,
                [](std::string_view name) { return name == "v2" || name == "v4" || name == "v8"; });
  for (const auto& [element, offset] : used) {
    Instruction& load = instructions.emplace_back(instruction);
    load.operands[0] = instruction.operands[0].elements[element];
    load.operands[1].value += offset;
  }
}

}  // namespace warpsan::ptx
