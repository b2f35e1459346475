#include "debuggee/threads/bounds.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "engine/kernel.h"
#include "values/types.h"

namespace warpsan::debuggee {
namespace {

using Kind = ptx::Operand::Kind;
using Wide = __int128;

constexpr int kMostSteps = 16;

std::optional<Interval> within(Wide low, Wide high, uint64_t bytes) {
  if (low < 0 || high >> (8 * bytes - 1) != 0) return std::nullopt;
  return Interval{static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

bool is_integer(ptx::Type type) {
  using enum ptx::Type;
  return std::ranges::count(std::array{b32, u32, s32, b64, u64, s64}, type) != 0;
}

bool is_plain_integer(const ptx::SourceType& type) { return type.kind == values::TypeKind::integer && type.size >= 4; }

/// Its operands are not negative.
std::optional<Interval> compute(const ptx::Instruction& instruction, std::span<const Interval> in, uint64_t bytes) {
  const std::string_view name = instruction.opcode;
  if ((name == "mov" || name == "cvt" || (name == "cvta" && instruction.has("global"))) && in.size() == 1)
    return within(in[0].low, in[0].high, bytes);
  if (in.size() < 2 || instruction.has("hi")) return std::nullopt;
  const Wide low = in[0].low, high = in[0].high;
  if (name == "add") return within(low + in[1].low, high + in[1].high, bytes);
  if (name == "sub") return within(low - in[1].high, high - in[1].low, bytes);
  if (name == "mul") return within(low * in[1].low, high * in[1].high, bytes);
  if (name == "mad" && in.size() == 3)
    return within(low * in[1].low + in[2].low, high * in[1].high + in[2].high, bytes);
  if (name == "div" && in[1].low != 0) return within(low / in[1].high, high / in[1].low, bytes);
  if (in[1].low != in[1].high) return std::nullopt;
  const int64_t second = in[1].low;
  if (name == "shl" && second < 64) return within(low << second, high << second, bytes);
  if (name == "shr" && second < 64) return within(low >> second, high >> second, bytes);
  if (name == "and") return low == high ? within(low & second, low & second, bytes) : within(0, second, bytes);
  if (name != "rem" || second == 0) return std::nullopt;
  return low / second == high / second ? within(low % second, high % second, bytes) : within(0, second - 1, bytes);
}

}  // namespace

std::optional<Interval> special_in(std::string_view name, const engine::Launch& launch, const Box& box) {
  const size_t axis = name.size() < 2 || name[name.size() - 2] != '.' ? 3 : name.back() - 'x';
  if (axis >= 3) return std::nullopt;
  const auto between = [&](Dim3 low, Dim3 high) {
    return Interval{std::array{low.x, low.y, low.z}[axis], std::array{high.x, high.y, high.z}[axis]};
  };
  name.remove_suffix(2);
  if (name == "%tid" || name == "threadIdx") return between(box.low.thread, box.high.thread);
  if (name == "%ctaid" || name == "blockIdx") return between(box.low.block, box.high.block);
  if (name == "%ntid" || name == "blockDim") return between(launch.block, launch.block);
  if (name == "%nctaid" || name == "gridDim") return between(launch.grid, launch.grid);
  return std::nullopt;
}

IndexBounds::IndexBounds(const engine::Launch& launch, const values::Scope& scope)
    : launch_(launch), scope_(scope), definitions_(scope.body().registers.size()) {
  std::vector<uint32_t> counts(definitions_.size());
  for (const ptx::Instruction& instruction : scope.body().instructions) {
    if (instruction.operands.empty()) continue;
    const ptx::Operand& first = instruction.operands.front();
    if (first.kind == Kind::reg) definitions_[first.index] = ++counts[first.index] == 1 ? &instruction : nullptr;
    for (const ptx::Operand& part : first.elements) {
      if (first.kind == Kind::address || part.kind != Kind::reg) continue;
      ++counts[part.index];
      definitions_[part.index] = nullptr;
    }
  }
}

std::optional<Interval> IndexBounds::of_parameter(uint32_t index, uint64_t offset, uint64_t bytes) const {
  if (!scope_.function().is_kernel) return std::nullopt;
  const auto [start, size] = launch_.kernel->info.parameters[index];
  if (offset > size || bytes > size - offset || bytes > sizeof(uint64_t)) return std::nullopt;
  uint64_t value = 0;
  std::memcpy(&value, &launch_.parameters[start + offset], bytes);
  return within(value, value, bytes);
}

std::optional<Interval> IndexBounds::of_operand(const ptx::Operand& operand, const Box& box, int depth) const {
  if (operand.kind == Kind::integer) return within(operand.value, operand.value, sizeof operand.value);
  if (operand.kind == Kind::special) return special_in(operand.name, launch_, box);
  const bool is_whole_register = operand.kind == Kind::reg && operand.name.empty() && !operand.negated;
  return is_whole_register ? of_register(operand.index, box, depth + 1) : std::nullopt;
}

std::optional<Interval> IndexBounds::of_result(const ptx::Instruction& instruction, const Box& box, int depth) const {
  const std::vector<ptx::Type> types = instruction.types();
  if (instruction.guard || types.empty() || !std::ranges::all_of(types, is_integer)) return std::nullopt;
  const uint64_t bytes = uint64_t{ptx::size_of(types.front())} * (instruction.has("wide") ? 2 : 1);
  if (instruction.opcode == "ld") {
    const ptx::Operand& address = instruction.operands.back();
    if (address.elements.size() != 1 || address.elements[0].kind != Kind::parameter) return std::nullopt;
    return of_parameter(address.elements[0].index, address.value + address.elements[0].value, bytes);
  }
  std::vector<Interval> sources;
  for (const ptx::Operand& operand : std::span(instruction.operands).subspan(1)) {
    const std::optional<Interval> source = of_operand(operand, box, depth);
    if (!source) return std::nullopt;
    sources.push_back(*source);
  }
  return compute(instruction, sources, bytes);
}

std::optional<Interval> IndexBounds::of_register(uint32_t index, const Box& box, int depth) const {
  if (depth == kMostSteps || definitions_[index] == nullptr) return std::nullopt;
  return of_result(*definitions_[index], box, depth);
}

std::optional<Interval> IndexBounds::of_name(std::string_view name, const Box& box) const {
  const auto& variables = scope_.variables();
  const auto variable = std::ranges::find(variables, name, [](const auto& each) -> auto& { return each.object->name; });
  if (variable == variables.end()) return special_in(name, launch_, box);
  const auto& [places, is_optimised_out, is_ordered] = variable->whereabouts;
  if (is_optimised_out || places.size() != 1 || places[0].pieces.size() != 1 ||
      !is_plain_integer(*values::stripped(variable->object->type)))
    return std::nullopt;
  const ptx::Piece& piece = places[0].pieces.front();
  if (piece.kind == ptx::Piece::Kind::reg) {
    const std::optional<uint32_t> index = scope_.find_register(piece.symbol);
    return index ? of_register(*index, box) : std::nullopt;
  }
  const auto& parameters = scope_.function().parameters;
  const auto parameter = std::ranges::find(parameters, piece.symbol, &ptx::Variable::name);
  if (piece.kind != ptx::Piece::Kind::memory || parameter == parameters.end() || piece.offset != 0) return std::nullopt;
  return of_parameter(parameter - parameters.begin(), 0, parameter->size);
}

}  // namespace warpsan::debuggee
