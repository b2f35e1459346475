// cp.async.bulk.tensor, and the instructions that edit a tensor map.
#include <bit>
#include <cstddef>
#include <cstring>

#include "compile/address_layout.h"
#include "compile/lower/bulk.h"
#include "compile/lower/modifiers.h"
#include "compile/tensor_map.h"

namespace warpsan::compile {
namespace {

using findings::AccessKind;
using ptx::Space;
using ptx::Type;
using Element = TensorMap::Element;

constexpr uint32_t kOpaqueMapBytes = 128;

template <auto kMember>
void evaluate(const uint64_t* sources, uint64_t* results) {
  TensorCopy copy;
  std::memcpy(static_cast<void*>(&copy), sources, sizeof copy);
  const auto answer = (copy.*kMember)();
  std::memcpy(results, &answer, sizeof answer);
}

/// The elements that a reduction can work on.
constexpr auto kReducibleElements = std::to_array<std::pair<Element, Type>>({
    {Element::u32, Type::u32},
    {Element::s32, Type::s32},
    {Element::u64, Type::u64},
    {Element::s64, Type::s64},
    {Element::f16, Type::f16},
    {Element::bf16, Type::bf16},
    {Element::f32, Type::f32},
    {Element::f32_ftz, Type::f32},
    {Element::tf32, Type::f32},
    {Element::tf32_ftz, Type::f32},
    {Element::f64, Type::f64},
});

struct Field {
  size_t offset;
  Type type;
};

std::optional<Field> replaced_field(const ptx::Instruction& instruction) {
  return choose<Field>(instruction, {{"global_address", {offsetof(TensorMap, address), Type::u64}},
                                     {"global_stride", {offsetof(TensorMap, strides), Type::u64}},
                                     {"global_dim", {offsetof(TensorMap, sizes), Type::u32}},
                                     {"box_dim", {offsetof(TensorMap, box), Type::u16}},
                                     {"element_stride", {offsetof(TensorMap, steps), Type::u8}},
                                     {"rank", {offsetof(TensorMap, last_dimension), Type::u8}},
                                     {"elemtype", {offsetof(TensorMap, element), Type::u8}},
                                     {"swizzle_mode", {offsetof(TensorMap, swizzle), Type::u8}},
                                     {"fill_mode", {offsetof(TensorMap, fills_with_nan), Type::u8}}});
}

}  // namespace

struct BulkLowering::Tensor {
  Words copy;  ///< A TensorCopy, short of its offset.
  Reg bytes, shared_bytes, element, fill;
};

struct BulkLowering::TensorPiece {
  Reg offset, address, bytes;
};

BulkLowering::Tensor BulkLowering::read_tensor(const ptx::Operand& operand, Reg shared, bool is_load) {
  if (operand.kind != ptx::Operand::Kind::address || operand.elements.size() != 2) throw CannotLower();
  const Reg map =
      build().compute("add.s64", {function_.read(operand.elements[0], Type::u64), build().wide(operand.value)});
  function_.abort_if(build().compute("not.pred", {function_.is_in_window(map, Window::global)}),
                     Cause::tensor_map_space);

  Words copy = function_.new_registers(sizeof(TensorMap) / 8, Width::wide);
  for (size_t i = 0; i < copy.size(); ++i)
    function_.emit_access({.space = Space::global, .type = Type::b64, .offset = static_cast<int32_t>(8 * i)}, map,
                          {copy[i]}, {});
  const auto coordinates = FunctionLowering::flatten(operand.elements[1]);
  const bool has_filter_offsets = instruction_.has("im2col");
  const bool is_im2col = has_filter_offsets || instruction_.has("im2col_no_offs");
  copy.insert(copy.end(), {build().wide(coordinates.size()), build().wide(is_im2col ? 1 : 0),
                           build().wide(is_load ? 1 : 0), shared});
  const auto append = [&](const std::vector<const ptx::Operand*>& given, size_t count, std::string_view widen) {
    for (size_t i = 0; i < count; ++i)
      copy.push_back(i < given.size() ? build().compute(widen, {function_.read(*given[i], Type::b32)})
                                      : build().wide(0));
  };
  append(coordinates, TensorMap::kMaxRank, "cvt.s64.s32");
  append(has_filter_offsets ? FunctionLowering::flatten(function_.operand(3)) : std::vector<const ptx::Operand*>{},
         TensorMap::kMaxRank - 2, "cvt.u64.u16");

  const Words outline = function_.new_registers(sizeof(TensorCopy::Outline) / 8, Width::narrow);
  build().emit(Evaluate{evaluate<&TensorCopy::outline>}, outline, copy);
  when(equals(outline[0], 1), [&] {
    const Reg fault = build().compute("cvt.u32.u8", {outline[1]});
    for (const Cause cause : {Cause::tensor_shape, Cause::tensor_alignment, Cause::tensor_coordinates})
      function_.abort_if(equals(fault, static_cast<uint64_t>(cause)), cause);
    function_.end_block(Abort{Cause::bad_tensor_map}, false);
  });
  return {copy, outline[2], outline[3], outline[4], outline[5]};
}

void BulkLowering::for_each_piece(const Tensor& tensor, const std::function<void(const TensorPiece&)>& body) {
  for_each_offset(tensor.shared_bytes, kPieceBytes, [&](Reg offset) {
    Words sources = tensor.copy;
    sources.push_back(offset);
    Code& code = function_.code_;
    const Reg is_in_box = code.new_register(Width::narrow);
    const TensorPiece piece{offset, code.new_register(Width::wide), code.new_register(Width::narrow)};
    build().emit(Evaluate{evaluate<&TensorCopy::piece>}, {is_in_box, piece.address, piece.bytes}, sources);
    when(equals(is_in_box, 1), [&] { body(piece); });
  });
}

void BulkLowering::load_tensor_piece(const Tensor& tensor, const TensorPiece& piece, Reg to) {
  const Words words = function_.new_registers(kPieceBytes / 4, Width::narrow);
  Access load{.space = Space::global, .elements = kPieceBytes / 4};
  const auto load_whole = [&] { function_.emit_access(load, piece.address, words, {}); };
  const auto load_part = [&] {
    load.is_partial = true;
    function_.emit_access(load, piece.address, words, {piece.bytes});
  };
  when(equals(piece.bytes, kPieceBytes), load_whole, load_part);
  when(build().compute("setp.ge.u32", {tensor.element, build().narrow(static_cast<uint32_t>(Element::tf32))}), [&] {
    for (const Reg word : words) build().copy(word, build().compute("cvt.rn.tf32.f32", {word}));
  });
  when(build().compute("setp.lt.u32", {piece.bytes, build().narrow(kPieceBytes)}), [&] {
    Builder out = build();
    for (uint32_t i = 0; i < words.size(); ++i) {
      const Reg inside =
          out.compute("max.s32", {out.compute("sub.s32", {piece.bytes, out.narrow(4 * i)}), out.narrow(0)});
      const Reg fill = out.compute("shl.b32", {tensor.fill, out.compute("shl.b32", {inside, out.narrow(3)})});
      out.copy(words[i], out.compute("or.b32", {words[i], fill}));
    }
  });
  store_piece(Space::shared, to, words);
}

/// A piece that is only partly inside the tensor is stored whole (observed).
void BulkLowering::store_tensor_piece(const Tensor& tensor, const TensorPiece& piece, Reg from) {
  when(build().compute("not.pred", {equals(piece.bytes, 0)}), [&] {
    const Words words = load_piece(Space::shared, from);
    if (!reduction_) return store_piece(Space::global, piece.address, words);
    function_.abort_if(
        build().compute("setp.le.u32", {tensor.element, build().narrow(static_cast<uint32_t>(Element::u16))}),
        Cause::tensor_shape);
    for (const auto& [element, type] : kReducibleElements) {
      when(equals(tensor.element, static_cast<uint64_t>(element)),
           [&] { reduce(type, Space::global, piece.address, from, build().narrow(kPieceBytes)); });
    }
  });
}

void BulkLowering::lower_tensor_copy() {
  const bool is_load = instruction_.space() == Space::shared;
  const Reg shared = function_.read_address(function_.operand(is_load ? 0 : 1), Space::shared);
  const Tensor tensor = read_tensor(function_.operand(is_load ? 1 : 0), shared, is_load);
  deliver(shared, tensor.bytes, 2, [&](Reg tile) {
    for_each_piece(tensor, [&](const TensorPiece& piece) {
      const Reg place = advanced(tile, piece.offset);
      return is_load ? load_tensor_piece(tensor, piece, place) : store_tensor_piece(tensor, piece, place);
    });
  });
}

void BulkLowering::replace_field() {
  const ptx::Operand& value = function_.operand(instruction_.operands.size() - 1);
  if (instruction_.has("interleave_layout") && value.value == 0) return;
  const auto field = replaced_field(instruction_);
  const bool is_newer = (instruction_.has("elemtype") && value.value > static_cast<int64_t>(Element::tf32_ftz)) ||
                        (instruction_.has("swizzle_mode") && value.value > TensorMap::kWidestSwizzle);
  if (!field || is_newer) throw CannotLower();
  const int64_t ordinal = instruction_.operands.size() > 2 ? function_.operand(1).value : 0;
  const Access store{.kind = AccessKind::write,
                     .space = instruction_.space(),
                     .type = field->type,
                     .offset = static_cast<int32_t>(field->offset + ordinal * ptx::size_of(field->type))};
  function_.emit_access(store, function_.operand(0), {}, {function_.read(value, field->type)});
}

void BulkLowering::lower_tensor_map() {
  if (instruction_.has("replace")) return replace_field();
  // tensormap.cp_fenceproxy: the warp meets, and each lane copies a word.
  const auto meet = [&] {
    function_.end_block(Collective{.kind = Collective::Kind::sync, .is_aligned = true}, true, {},
                        {build().narrow(~0U)});
  };
  meet();
  const Reg lane = build().produce(ReadSpecial{ReadSpecial::Which::lane}, Width::narrow);
  const Reg offset = build().compute("mul.lo.u32", {lane, build().narrow(kOpaqueMapBytes / kWarpSize)});
  const Words word = function_.new_registers(1, Width::narrow);
  const Reg from = advanced(function_.read_address(function_.operand(1), Space::shared), offset);
  function_.emit_access({.space = Space::shared}, from, word, {});
  const Reg to = advanced(function_.read_address(function_.operand(0), Space::global), offset);
  function_.emit_access({.kind = AccessKind::write, .space = Space::global}, to, {}, word);
  meet();
  function_.lower_fence();
}

}  // namespace warpsan::compile
