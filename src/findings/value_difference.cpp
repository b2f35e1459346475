#include "findings/value_difference.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "support/scramble.h"

namespace warpsan::findings {
namespace {

using Type = Effect::Type;
using Bits = std::optional<uint64_t>;

constexpr size_t kMostShown = 4;

double half_value(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

double float_value(uint64_t bits, Type type) {
  if (type == Type::f16) return half_value(bits);
  if (type == Type::f64) return std::bit_cast<double>(bits);
  return std::bit_cast<float>(static_cast<uint32_t>(type == Type::bf16 ? bits << 16 : bits));
}

double tolerance(Type type) {
  if (type == Type::f64) return 1e-9;
  return type == Type::f32 ? 1e-3 : 5e-2;
}

std::optional<std::string> text_of(Bits bits, ElementType element) {
  if (!bits) return std::nullopt;
  if (element.type == Type::f64) return fmt::to_string(float_value(*bits, element.type));
  if (element.type != Type::integer) return fmt::to_string(static_cast<float>(float_value(*bits, element.type)));
  const unsigned spare = element.bytes == 1 ? 0 : 64 - 8 * element.bytes;
  return fmt::to_string(static_cast<int64_t>(*bits << spare) >> spare);
}

Bits element_of(const Word& word, unsigned at, unsigned bytes) {
  if ((word.written >> at & ((1U << bytes) - 1)) == 0) return std::nullopt;
  return word.bits >> (8 * at) & ~uint64_t{0} >> (64 - 8 * bytes);
}

/// Sums of these are equal if they are over the same values, in any order.
uint64_t weight_of(Bits bits) { return bits ? scramble(*bits + 1) : 0; }

/// Calls `visit(offset, first, varied)` for each element that either run has written.
void for_each_element(std::span<const Word> first, std::span<const Word> varied, unsigned bytes, const auto& visit) {
  while (!first.empty() || !varied.empty()) {
    const uint64_t offset = std::min(first.empty() ? UINT64_MAX : first.front().offset,
                                     varied.empty() ? UINT64_MAX : varied.front().offset);
    const auto take = [&](std::span<const Word>& words) {
      if (words.empty() || words.front().offset != offset) return Word{};
      return std::exchange(words, words.subspan(1)).front();
    };
    const Word ours = take(first), theirs = take(varied);
    for (unsigned at = 0; at < 8; at += bytes) {
      const Bits a = element_of(ours, at, bytes), b = element_of(theirs, at, bytes);
      if (a || b) visit(offset + at, a, b);
    }
  }
}

/// Read as floats, the integers that programs use are tiny, and hashes have any exponent.
Type guess_type(std::span<const Word> first, std::span<const Word> varied, unsigned bytes) {
  if (bytes < 4) return Type::integer;
  const Type type = bytes == 4 ? Type::f32 : Type::f64;
  uint64_t likely = 0, unlikely = 0;
  for_each_element(first, varied, bytes, [&](uint64_t, Bits a, Bits b) {
    for (const uint64_t bits : {a.value_or(0), b.value_or(0)}) {
      const double size = std::abs(float_value(bits, type));
      if (bits != 0 && !std::isnan(size)) ++(size > 1e-15 && size < 1e15 ? likely : unlikely);
    }
  });
  return likely > 9 * unlikely ? type : Type::integer;
}

}  // namespace

ValueDifference compare_values(std::span<const Word> first, std::span<const Word> varied, ElementType element) {
  if (element.type == Type::f16 || element.type == Type::bf16) element.bytes = 2;
  if (element.type == Type::unknown) element.type = guess_type(first, varied, element.bytes);
  ValueDifference difference{.element_bytes = element.bytes};
  const auto value_of = [&](Bits bits) {
    return bits && element.type != Type::integer ? float_value(*bits, element.type) : NAN;
  };
  uint64_t balance = 0;
  double largest = 0, largest_difference = 0;
  bool are_finite = true;
  for_each_element(first, varied, element.bytes, [&](uint64_t offset, Bits a, Bits b) {
    ++difference.compared;
    const double x = value_of(a);
    if (std::isfinite(x)) largest = std::max(largest, std::abs(x));
    if (a == b) return;
    if (++difference.differing <= kMostShown)
      difference.shown.push_back({offset, text_of(a, element), text_of(b, element)});
    balance += weight_of(a) - weight_of(b);
    const double gap = std::abs(x - value_of(b));
    are_finite &= std::isfinite(gap);
    if (are_finite) largest_difference = std::max(largest_difference, gap);
  });
  if (difference.differing == 0) return difference;
  difference.is_permutation = balance == 0;
  if (are_finite)
    difference.relative_size = largest_difference == 0 ? 0 : largest_difference / std::max(largest, largest_difference);
  difference.is_close = are_finite && *difference.relative_size <= tolerance(element.type);
  return difference;
}

}  // namespace warpsan::findings
