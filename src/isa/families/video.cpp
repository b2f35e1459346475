// PTX ISA, "Video Instructions", which CUDA's SIMD intrinsics such as __vabsdiffu4 compile to.
// Left out, since no intrinsic uses them: SIMD forms that reorder the elements of their sources, and scalar forms
// with .sat, .min or .max, on which GPUs and the manual disagree.
#include "isa/form.h"
#include "isa/lanewise.h"
#include "isa/relations.h"

namespace warpsan::isa {
namespace {

enum class Primary : uint8_t { add, sub, absdiff, min, max, avrg, shl, shr, set };

/// A scalar instruction's selector: 0 to 3 for .b0 to .b3, then .h0, .h1 and the whole word.
struct Selector {
  static constexpr unsigned kWord = 6;

  unsigned code = kWord;

  unsigned width() const { return code < 4 ? 8 : 16 << (code / kWord); }
  unsigned index() const { return code < 4 ? code : code % 2; }
  int64_t read(uint32_t word, bool is_signed) const { return field(word, index(), width(), is_signed); }
};

struct Video {
  Primary primary : 4 = Primary::add;
  bool accumulates : 1 = false;  ///< .add
  bool sat : 1 = false;
  bool wraps : 1 = false;
  Relations relations : 3 = 0;
  bool d_signed : 1 = false;
  bool a_signed : 1 = false;
  bool b_signed : 1 = false;
  uint16_t d_selector : 4 = Selector::kWord;  ///< In a SIMD instruction, a bit for each element to be used.
  uint16_t a_selector : 3 = Selector::kWord;
  uint16_t b_selector : 3 = Selector::kWord;

  int64_t apply(int64_t a, int64_t b) const {
    const int64_t shift = wraps ? b & 31 : clamped<int64_t>(b, 0, 32);
    switch (primary) {
      case Primary::add:
        return a + b;
      case Primary::sub:
        return a - b;
      case Primary::absdiff:
        return greater(a, b) - lesser(a, b);
      case Primary::min:
        return lesser(a, b);
      case Primary::max:
        return greater(a, b);
      case Primary::avrg:
        return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
      case Primary::shl:
        return a << shift;
      case Primary::shr:
        return a >> shift;
      default:
        return holds(relations, a, b) ? 1 : 0;
    }
  }
};

uint32_t with_field(uint32_t word, unsigned index, unsigned width, int64_t value) {
  const uint32_t mask = low_bits<uint32_t>(width) << (index * width);
  return (word & ~mask) | ((static_cast<uint32_t>(value) << (index * width)) & mask);
}

/// vadd, vsub, vabsdiff, vmin, vmax, vshl, vshr and vset
uint32_t scalar(const Video& video, uint32_t a, uint32_t b, uint32_t c) {
  const Selector to{video.d_selector};
  const int64_t result = video.apply(Selector{video.a_selector}.read(a, video.a_signed),
                                     Selector{video.b_selector}.read(b, video.b_signed));
  return video.accumulates ? c + static_cast<uint32_t>(result) : with_field(c, to.index(), to.width(), result);
}

uint32_t scalar_of_two(const Video& video, uint32_t a, uint32_t b) { return scalar(video, a, b, 0); }

struct MultiplyAdd {
  bool a_signed : 1 = false;
  bool b_signed : 1 = false;
  bool negates_product : 1 = false;
  bool negates_c : 1 = false;
  bool adds_one : 1 = false;
  bool sat : 1 = false;
  uint16_t shift : 4 = 0;
  uint16_t a_selector : 3 = Selector::kWord;
  uint16_t b_selector : 3 = Selector::kWord;
};

/// Unlike the manual, a GPU takes all three 32-bit operands as signed.
uint32_t vmad(const MultiplyAdd& form, uint32_t a, uint32_t b, uint32_t c) {
  const bool is_signed = form.a_signed || form.b_signed || form.negates_product || form.negates_c;
  int64_t sum = static_cast<int32_t>(Selector{form.a_selector}.read(a, form.a_signed));
  sum *= static_cast<int32_t>(Selector{form.b_selector}.read(b, form.b_signed));
  if (form.negates_product) sum = -sum;
  sum += Selector{}.read(form.negates_c ? ~c : c, true) + (form.adds_one || form.negates_c ? 1 : 0);
  sum = is_signed ? sum >> form.shift : static_cast<int64_t>(static_cast<uint64_t>(sum) >> form.shift);
  return static_cast<uint32_t>(form.sat ? saturate_to(sum, 32, is_signed) : sum);
}

/// vadd2, vadd4, vsub2, vsub4, vavrg2, vavrg4, vabsdiff2, vabsdiff4, vmin2, vmin4, vmax2, vmax4, vset2 and vset4
template <unsigned kElements>
uint32_t simd(const Video& video, uint32_t a, uint32_t b, uint32_t c) {
  constexpr unsigned kWidth = 32 / kElements;
  for (unsigned i = 0; i < kElements; ++i) {
    if (((video.d_selector >> i) & 1) == 0) continue;
    int64_t result = video.apply(field(a, i, kWidth, video.a_signed), field(b, i, kWidth, video.b_signed));
    if (video.sat) result = saturate_to(result, kWidth, video.d_signed);
    c = video.accumulates ? c + result : with_field(c, i, kWidth, result);
  }
  return c;
}

/// The one form that is often hot, in block matching and image differences: unsigned and with no mask.
template <bool kAccumulate>
uint32_t vabsdiff4_u32(uint32_t a, uint32_t b, uint32_t c) {
  const auto byte = [=](unsigned index) {
    const uint32_t x = (a >> (8 * index)) & 0xff;
    const uint32_t y = (b >> (8 * index)) & 0xff;
    return (greater(x, y) - lesser(x, y)) << (kAccumulate ? 0 : 8 * index);
  };
  return (kAccumulate ? c : 0) + byte(0) + byte(1) + byte(2) + byte(3);
}

Video take_video(Form& form, Primary primary) {
  const auto take_signedness = [&] { return form.take_type({Type::u32, Type::s32}) == Type::s32; };
  form.take_selectors();
  Video video{.primary = primary, .accumulates = form.take("add")};
  if (primary == Primary::set) {
    video.relations = form.take_comparison(Type::s32);
  } else {
    video.d_signed = take_signedness();
  }
  video.a_signed = take_signedness();
  video.b_signed = take_signedness();
  if (primary == Primary::shl || primary == Primary::shr) video.wraps = form.require_one_of({"wrap", "clamp"}) == 0;
  return video;
}

std::optional<unsigned> scalar_selector(const ptx::Operand& operand) {
  constexpr std::array<std::string_view, 7> kNames = {"b0", "b1", "b2", "b3", "h0", "h1", ""};
  for (unsigned code = 0; code < kNames.size(); ++code) {
    if (operand.name == kNames[code]) return code;
  }
  return std::nullopt;
}

Operation scalar_operation(Form& form, Primary primary) {
  if (form.operands().size() < 3) return {};
  const auto d = scalar_selector(form.operands()[0]);
  const auto a = scalar_selector(form.operands()[1]);
  const auto b = scalar_selector(form.operands()[2]);
  if (!d || !a || !b) return {};
  Video video = take_video(form, primary);
  video.d_selector = *d;
  video.a_selector = *a;
  video.b_selector = *b;
  const bool has_third = video.accumulates || *d != Selector::kWord;
  const Routine routine = has_third ? lane_by_lane<scalar>() : lane_by_lane<scalar_of_two>();
  return with_options(video, uniform(routine, Type::b32, has_third ? 3 : 2));
}

Operation decode_vmad(Form& form) {
  const auto operands = form.operands();
  if (operands.size() != 4) return {};
  const auto a = scalar_selector(operands[1]);
  const auto b = scalar_selector(operands[2]);
  if (!a || !b) return {};
  const Video video = take_video(form, Primary::add);
  MultiplyAdd options{video.a_signed,      video.b_signed,  operands[1].negated != operands[2].negated,
                      operands[3].negated, form.take("po"), form.take("sat")};
  if (const auto scale = form.take_one_of({"shr7", "shr15"})) options.shift = *scale == 0 ? 7 : 15;
  options.a_selector = *a;
  options.b_selector = *b;
  return with_options(options, uniform(lane_by_lane<vmad>(), Type::b32, 3));
}

/// From a mask such as .b310.
unsigned elements_named(std::string_view mask) {
  if (mask.empty()) return 0xf;
  unsigned elements = 0;
  for (const char digit : mask.substr(1)) elements |= 1U << ((digit - '0') & 3);
  return elements;
}

Operation simd_operation(Form& form, Primary primary) {
  if (form.operands().size() != 4) return {};
  const bool of_bytes = form.opcode().ends_with('4');
  const std::string_view a = form.operands()[1].name;
  const std::string_view b = form.operands()[2].name;
  if (!a.empty() && a != (of_bytes ? "b3210" : "h10")) return {};
  if (!b.empty() && b != (of_bytes ? "b7654" : "h32")) return {};
  Video video = take_video(form, primary);
  video.d_selector = elements_named(form.operands()[0].name);
  video.sat = primary != Primary::set && form.take("sat");
  if (form.opcode() == "vabsdiff4" && !video.a_signed && !video.b_signed && !video.sat && video.d_selector == 0xf) {
    return uniform(video.accumulates ? vectorised<vabsdiff4_u32<true>>() : vectorised<vabsdiff4_u32<false>>(),
                   Type::b32, 3);
  }
  return with_options(video, uniform(of_bytes ? lane_by_lane<simd<4>>() : lane_by_lane<simd<2>>(), Type::b32, 3));
}

template <Primary kPrimary>
Operation decode_video(Form& form) {
  const bool is_simd = form.opcode().ends_with('2') || form.opcode().ends_with('4');
  return is_simd ? simd_operation(form, kPrimary) : scalar_operation(form, kPrimary);
}

constexpr auto kDecoders = std::to_array<Decoder>({
    {"vadd", decode_video<Primary::add>},
    {"vadd2", decode_video<Primary::add>},
    {"vadd4", decode_video<Primary::add>},
    {"vsub", decode_video<Primary::sub>},
    {"vsub2", decode_video<Primary::sub>},
    {"vsub4", decode_video<Primary::sub>},
    {"vabsdiff", decode_video<Primary::absdiff>},
    {"vabsdiff2", decode_video<Primary::absdiff>},
    {"vabsdiff4", decode_video<Primary::absdiff>},
    {"vmin", decode_video<Primary::min>},
    {"vmin2", decode_video<Primary::min>},
    {"vmin4", decode_video<Primary::min>},
    {"vmax", decode_video<Primary::max>},
    {"vmax2", decode_video<Primary::max>},
    {"vmax4", decode_video<Primary::max>},
    {"vset", decode_video<Primary::set>},
    {"vset2", decode_video<Primary::set>},
    {"vset4", decode_video<Primary::set>},
    {"vavrg2", decode_video<Primary::avrg>},
    {"vavrg4", decode_video<Primary::avrg>},
    {"vshl", decode_video<Primary::shl>},
    {"vshr", decode_video<Primary::shr>},
    {"vmad", decode_vmad},
});

}  // namespace

Family video_family() { return kDecoders; }

}  // namespace warpsan::isa
