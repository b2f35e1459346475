// wmma, mma, ldmatrix, stmatrix and movmatrix. Their memory accesses become ordinary ones, so every check applies.
#include <algorithm>
#include <bit>
#include <span>

#include "compile/lower/lowering.h"
#include "compile/lower/matrix.h"
#include "compile/lower/modifiers.h"

namespace warpsan::compile {
namespace {

using findings::AccessKind;
using matrix::Element;
using matrix::Form;
using matrix::Fragment;
using matrix::Role;
using ptx::Type;

/// PTX ISA, "Matrix Fragments for WMMA".
size_t registers_named(const Form& form, Role role, Element element, const Fragment& fragment) {
  const bool is_repeated = form.family == matrix::Family::wmma && role != Role::accumulator && element == Element::f16;
  return is_repeated ? 8 : fragment.registers();
}

Type register_type(const Fragment& fragment) { return fragment.bits == 64 ? Type::f64 : Type::b32; }

std::vector<Reg> rearranged(Builder out, const std::vector<Reg>& registers, const Fragment& from, const Fragment& to) {
  matrix::Rearrangement rearrangement(from, to);
  std::vector<Reg> results;
  if (const auto copies = rearrangement.as_copies()) {
    for (const unsigned source : *copies) results.push_back(registers[source]);
    return results;
  }
  return emit_step(out, std::move(rearrangement), to.registers(), out.width(registers[0]), registers);
}

/// Calls `access(address, offset)` for each access of the tile.
void walk_tile(Builder out, const matrix::Tile& tile, Reg start, Reg stride, unsigned element_bits, auto access) {
  const bool is_wide = out.width(start) == Width::wide;
  const auto times = [&](Reg a, Reg b) { return out.compute(is_wide ? "mul.wide.u32" : "mul.lo.s32", {a, b}); };
  const auto plus = [&](Reg a, Reg b) { return out.compute(is_wide ? "add.s64" : "add.s32", {a, b}); };
  const Reg pitch = element_bits >= 8
                        ? out.compute("mul.lo.s32", {stride, out.narrow(element_bits / 8)})
                        : out.compute("shr.u32", {stride, out.narrow(std::countr_zero(8 / element_bits))});
  const Reg lane = out.produce(ReadSpecial{ReadSpecial::Which::lane}, Width::narrow);
  const Reg line = out.compute("shr.u32", {lane, out.narrow(std::countr_zero(tile.lanes_per_line))});
  const Reg word = out.compute("and.b32", {lane, out.narrow(tile.lanes_per_line - 1)});
  const Reg first = plus(start, plus(times(line, pitch), times(word, out.narrow(tile.word_bytes))));
  for (unsigned lines = 0; lines < tile.lines; lines += tile.lines_per_access()) {
    const Reg address = lines == 0 ? first : plus(first, times(pitch, out.narrow(lines)));
    for (unsigned offset = 0; offset < tile.line_bytes; offset += tile.lanes_per_line * tile.word_bytes)
      access(address, offset);
  }
}

void require_only(const ptx::Instruction& instruction, std::initializer_list<std::string_view> modifiers) {
  const auto is_known = [&](std::string_view modifier) { return std::ranges::count(modifiers, modifier) != 0; };
  if (!std::ranges::all_of(instruction.modifiers, is_known)) throw CannotLower();
}

}  // namespace

/// The lanes wait for each other as in __syncwarp, unless they have just done so and nothing since needs ordering.
void FunctionLowering::meet_whole_warp(bool only_reads) {
  const auto needs_ordering = [&](const Instruction& each) {
    return each.is<Access>() && (!only_reads || each.as<Access>()->kind != AccessKind::read);
  };
  if (block_ == whole_warp_block_ && std::ranges::none_of(kernel_.blocks[block_].instructions, needs_ordering)) return;
  end_block(Collective{.kind = Collective::Kind::sync, .is_aligned = true}, true, {}, {build().narrow(kAllLanes)});
  whole_warp_block_ = block_;
}

std::vector<Reg> FunctionLowering::read_vector(const Operand& vector, size_t count, Type type) {
  std::vector<Reg> registers;
  for (const Operand* element : flatten(vector)) {
    const bool is_single = element->kind == Operand::Kind::f64 && type == Type::b32;  // A decimal literal.
    registers.push_back(read(*element, is_single ? Type::f32 : type));
  }
  if (registers.size() != count) throw CannotLower();
  return registers;
}

void FunctionLowering::write_vector(const Operand& vector, const std::vector<Reg>& values, size_t count) {
  const auto targets = flatten(vector);
  if (targets.size() != count) throw CannotLower();
  for (size_t i = 0; i < count; ++i) write(*targets[i], values[i % values.size()], Type::b32);
}

void FunctionLowering::lower_matrix() {
  const std::string_view opcode = instruction_->opcode;
  try {
    if (opcode == "wgmma") return lower_warpgroup();
    if (opcode == "movmatrix") return lower_matrix_transpose();
    if (opcode == "ldmatrix" || opcode == "stmatrix") return lower_square_access();
    if (instruction_->has("load") || instruction_->has("store")) return lower_tile_access();
    lower_matrix_product();
  } catch (const std::out_of_range&) {
    throw CannotLower();
  }
}

void FunctionLowering::lower_matrix_product() {
  const Form form = form_of(*instruction_);
  meet_whole_warp(false);
  std::vector<Reg> sources;
  const auto take = [&](size_t index, Role role, Element element) {
    Fragment fragment = matrix::fragment_of(form, role, element);
    const auto named =
        read_vector(operand(index), registers_named(form, role, element, fragment), register_type(fragment));
    std::copy_n(named.begin(), fragment.registers(), std::back_inserter(sources));
    return fragment;
  };
  const Fragment a = take(1, Role::a, form.a);
  const Fragment b = take(2, Role::b, form.b);
  take(3, Role::accumulator, form.c);
  if (form.is_sparse) sources.push_back(read(operand(4), Type::b32));
  const Fragment d = matrix::fragment_of(form, Role::accumulator, form.d);
  matrix::Product product(form, a, b, form.is_sparse ? operand(5).value : 0);
  write_vector(operand(0), emit_step(build(), std::move(product), d.registers(), width_of(register_type(d)), sources),
               d.registers());
}

void FunctionLowering::lower_tile_access() {
  const Form form = form_of(*instruction_);
  const bool is_store = instruction_->has("store");
  const Role role = choose<Role>(*instruction_, {{"a", Role::a}, {"b", Role::b}}).value_or(Role::accumulator);
  const matrix::Tile tile(form, role);
  const Fragment fragment = matrix::fragment_of(form, role, form.a);
  const size_t named = registers_named(form, role, form.a, fragment);
  const Operand& address = operand(is_store ? 0 : 1);

  meet_whole_warp(!is_store);
  Builder out = build();
  Access access{.kind = is_store ? AccessKind::write : AccessKind::read,
                .space = instruction_->space(),
                .type = register_type(fragment)};
  const unsigned bits = matrix::bits_of(form.a);
  const Reg start = read_address(address, access.space);
  const Reg stride =
      instruction_->operands.size() > 2 ? read(operand(2), Type::u32) : out.narrow(tile.line_bytes * 8 / bits);
  emit_step(out, CheckTile{access.space, is_store, bits, tile.word_bytes, tile.alignment}, 0, {}, {start, stride});

  const std::vector<Reg> words =
      is_store ? rearranged(out, read_vector(operand(1), named, access.type), fragment, tile.fragment)
               : new_registers(tile.fragment.registers(), width_of(access.type));
  size_t done = 0;
  walk_tile(out, tile, start, stride, bits, [&](Reg line, unsigned offset) {
    access.offset = static_cast<int32_t>(offset);
    emit_plain_access(out, access, line, {words.at(done++)});
  });
  if (!is_store) write_vector(operand(0), rearranged(out, words, tile.fragment, fragment), named);
}

/// Each of the first lanes reads or writes the whole row whose address it gives.
void FunctionLowering::lower_square_access() {
  require_only(*instruction_, {"sync", "aligned", "m8n8", "x1", "x2", "x4", "trans", "shared", "shared::cta", "b16"});
  const bool is_store = instruction_->opcode == "stmatrix";
  const unsigned count = choose<unsigned>(*instruction_, {{"x2", 2}, {"x4", 4}}).value_or(1);
  const Fragment fragment = matrix::square_fragment(count, instruction_->has("trans"));
  const Fragment rows = matrix::square_rows(count);
  const Access access{.kind = is_store ? AccessKind::write : AccessKind::read,
                      .space = instruction_->space(),
                      .elements = static_cast<uint8_t>(rows.registers())};

  meet_whole_warp(!is_store);
  const std::vector<Reg> words = is_store
                                     ? rearranged(build(), read_vector(operand(1), count, Type::b32), fragment, rows)
                                     : new_registers(rows.registers(), Width::narrow);
  const auto make_access = [&] {
    is_store ? emit_access(access, operand(0), {}, words) : emit_access(access, operand(1), words, {});
  };
  if (const unsigned lanes = 8 * count; lanes == kWarpSize) {
    make_access();
  } else {
    for (const Reg word : is_store ? std::span<const Reg>() : words) build().copy(word, build().narrow(0));
    const BlockId done = kernel_.new_block();
    const Reg lane = build().produce(ReadSpecial{ReadSpecial::Which::lane}, Width::narrow);
    branch_to(done, build().compute("setp.ge.u32", {lane, build().narrow(lanes)}));
    make_access();
    continue_in(done);
  }
  if (!is_store) write_vector(operand(0), rearranged(build(), words, rows, fragment), count);
}

void FunctionLowering::lower_matrix_transpose() {
  require_only(*instruction_, {"sync", "aligned", "m8n8", "trans", "b16"});
  meet_whole_warp(false);
  const std::vector<Reg> source = read_vector(operand(1), 1, Type::b32);
  write_vector(operand(0),
               rearranged(build(), source, matrix::square_fragment(1, false), matrix::square_fragment(1, true)), 1);
}

}  // namespace warpsan::compile
