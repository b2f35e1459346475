// PTX ISA, "Texture Instructions" and "Surface Instructions", on the handles of texture and surface objects.
#include <algorithm>
#include <bit>

#include "compile/lower/lowering.h"
#include "compile/lower/modifiers.h"

namespace warpsan::compile {
namespace {

using findings::AccessKind;
using ptx::Type;
using texture::Fetch;
using texture::Geometry;
using Kind = ptx::Operand::Kind;

constexpr size_t kChannels = 4;

Geometry geometry_of(const ptx::Instruction& instruction) {
  const auto geometry = choose<Geometry>(instruction, {{"1d", {1}},
                                                       {"2d", {2}},
                                                       {"3d", {3}},
                                                       {"a1d", {1, false, true}},
                                                       {"a2d", {2, false, true}},
                                                       {"cube", {2, true}},
                                                       {"acube", {2, true, true}}});
  if (!geometry) throw CannotLower();
  return *geometry;
}

Fetch fetch_of(const ptx::Instruction& instruction) {
  using enum Fetch::Level;
  return {.geometry = geometry_of(instruction),
          .level = choose<Fetch::Level>(instruction, {{"level", given}, {"grad", from_gradients}}).value_or(base),
          .has_integer_coordinates = instruction.modifiers.back() == "s32",
          .gathers = instruction.opcode == "tld4",
          .channel = choose<uint8_t>(instruction, {{"g", 1}, {"b", 2}, {"a", 3}}).value_or(0)};
}

/// A .texref, .samplerref or .surfref variable, which CUDA 12 has no way to bind, is no handle.
const ptx::Operand& handle_in(const ptx::Operand& operand) {
  if (operand.kind != Kind::address || operand.elements.size() != 2) throw CannotLower();
  if (operand.elements[0].kind != Kind::reg) throw CannotLower();
  return operand.elements[0];
}

AtomicOp reduction_of(const ptx::Instruction& instruction) {
  using enum AtomicOp;
  const auto update =
      choose<AtomicOp>(instruction, {{"add", add}, {"min", min}, {"max", max}, {"and", bit_and}, {"or", bit_or}});
  if (!update) throw CannotLower();
  return *update;
}

}  // namespace

void FunctionLowering::read_components(const Operand& vector, unsigned count, Type type, std::vector<Reg>& values) {
  const auto components = flatten(vector);
  if (components.size() < count) throw CannotLower();
  for (unsigned i = 0; i < count; ++i) values.push_back(read(*components[i], type));
}

std::vector<Reg> FunctionLowering::read_place(const Operand& place, Geometry geometry, Type type) {
  std::vector<Reg> values{read(handle_in(place), Type::u64)};
  read_components(place.elements[1], geometry.coordinates() + (geometry.is_layered ? 1 : 0), type, values);
  if (geometry.is_layered) values[1] = read(*flatten(place.elements[1])[0], Type::u32);
  return values;
}

void FunctionLowering::write_texel(const Operand& target, const std::vector<Reg>& channels) {
  const bool asks_if_resident = target.kind == Kind::pair;
  const auto targets = flatten(asks_if_resident ? target.elements[0] : target);
  const bool is_packed = instruction_->has("f16x2");
  if (targets.size() != (is_packed ? kChannels / 2 : kChannels)) throw CannotLower();
  for (size_t i = 0; i < targets.size(); ++i) {
    Reg value = channels[i];
    if (is_packed) value = build().compute("cvt.rn.f16x2.f32", {channels[2 * i + 1], channels[2 * i]});
    if (instruction_->has("f16")) value = build().compute("cvt.rn.f16.f32", {value});
    write(*targets[i], value, Type::b32);
  }
  // No array is sparse.
  if (asks_if_resident) write(target.elements[1], build().narrow(~0U), Type::pred);
}

void FunctionLowering::lower_fetch() {
  Fetch fetch = fetch_of(*instruction_);
  const unsigned count = fetch.geometry.coordinates();
  std::vector<Reg> sources = read_place(operand(1), fetch.geometry, last_type());
  size_t next = 2;
  if (fetch.level == Fetch::Level::given) read_components(operand(next++), 1, last_type(), sources);
  while (fetch.level == Fetch::Level::from_gradients && next < 4) {
    read_components(operand(next++), count, Type::f32, sources);
  }
  fetch.has_offsets = next < instruction_->operands.size() && operand(next).kind == Kind::vector;
  if (fetch.has_offsets) read_components(operand(next++), count, Type::s32, sources);
  if (next != instruction_->operands.size()) throw CannotLower();  // A depth to compare with.

  sources.insert(sources.begin(), Access::kFirstValue, build().wide(0));
  const std::vector<Reg> channels = new_registers(kChannels, Width::narrow);
  build().emit(Access{.space = ptx::Space::global, .type = Type::b8, .fetch = fetch}, channels, std::move(sources));
  write_texel(operand(0), channels);
}

/// An ordinary access, in the lanes for which the surface gives an address.
void FunctionLowering::lower_surface_access() {
  using enum texture::SurfaceAccess::Outside;
  // The formatted forms take their conversion or signedness from the surface.
  if (!instruction_->has("b")) throw CannotLower();
  const bool loads = instruction_->opcode == "suld";
  const auto data = flatten(operand(loads ? 0 : 1));
  const size_t most = instruction_->opcode == "sured" ? 1 : 16 / std::max(ptx::size_of(last_type()), 4U);
  if (!std::has_single_bit(data.size()) || data.size() > most) throw CannotLower();
  Access access{.kind = loads ? AccessKind::read : AccessKind::write,
                .space = ptx::Space::global,
                .type = last_type(),
                .elements = static_cast<uint8_t>(data.size()),
                .is_on_surface = true};
  std::vector<Reg> values;
  if (!loads) read_components(operand(1), data.size(), access.type, values);
  if (instruction_->opcode == "sured") {
    access.kind = AccessKind::atomic;
    access.order = MemoryOrder::relaxed;
    access.atomic = reduction_of(*instruction_);
    values.push_back(values.front());
  }

  const LocateInSurface where{
      {geometry_of(*instruction_),
       choose<texture::SurfaceAccess::Outside>(*instruction_, {{"clamp", clamp}, {"zero", zero}}).value_or(trap),
       static_cast<uint8_t>(access.bytes())}};
  const Reg address = code_.new_register(Width::wide);
  const Reg is_made = code_.new_register(Width::narrow);
  build().emit(where, {address, is_made}, read_place(operand(loads ? 1 : 0), where.geometry, Type::s32));
  const std::vector<Reg> results = new_registers(loads ? data.size() : 0, width_of(access.type));
  for (const Reg result : results) build().copy(result, code_.constant(0, width_of(access.type)));

  const BlockId after = kernel_.new_block();
  branch_to(after, is_made, false);
  values.insert(values.begin(), {address, build().wide(0)});
  build().emit(access, results, std::move(values));
  continue_in(after);
  for (size_t i = 0; i < results.size(); ++i) write(*data[i], results[i], access.type);
}

/// A handle is no pointer to a variable of an opaque type (observed).
void FunctionLowering::lower_is_opaque_type() {
  if (operand(1).kind != Kind::reg) throw CannotLower();
  write(operand(0), build().narrow(0), Type::pred);
}

}  // namespace warpsan::compile
