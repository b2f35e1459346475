// The values that each kind of register is tried with. Any change here needs a new recording.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace warpsan::hardware {

/// SplitMix64, which gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  unsigned below(size_t limit) { return static_cast<unsigned>(((next() >> 32) * limit) >> 32); }

 private:
  uint64_t state_;
};

inline uint64_t ones(unsigned count) { return count == 0 ? 0 : ~uint64_t{0} >> (64 - count); }

/// What a form calls `$name`.
struct Kind {
  std::string_view name;
  unsigned width = 32;  ///< Of one element.
  unsigned elements = 1;
  unsigned exponent_bits = 0;  ///< 0 for integers.
  unsigned limit = 0;          ///< If set, an integer is below this, and the magnitude of a float below 2^limit.

  static const Kind& named(std::string_view name);

  unsigned register_width() const { return width * elements; }
  unsigned fraction_bits() const { return width - 1 - exponent_bits; }
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  uint64_t sign() const { return uint64_t{1} << (width - 1); }
  uint64_t infinity() const { return ones(exponent_bits) << fraction_bits(); }
  uint64_t power_of_two(int exponent) const { return static_cast<uint64_t>(exponent + bias()) << fraction_bits(); }

  std::vector<uint64_t> edges() const { return exponent_bits == 0 ? integer_edges() : float_edges(); }

  std::vector<uint64_t> integer_edges() const {
    std::vector<uint64_t> values = {0, 1, 2, 3, ones(width), ones(width) - 1};
    if (name == "amount" || name == "byte") values.insert(values.end(), {15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256});
    for (const unsigned bit : {7, 8, 15, 16, 23, 24, 31, 32, 53, 63}) {
      if (bit < width) values.insert(values.end(), {ones(bit), ones(bit) + 1, ~ones(bit)});
    }
    return values;
  }

  std::vector<uint64_t> float_edges() const {
    const uint64_t one = power_of_two(0);
    const uint64_t smallest_normal = power_of_two(1 - bias());
    const uint64_t top_fraction_bit = smallest_normal / 2;
    std::vector<uint64_t> values = {0,   1,      smallest_normal - 1, smallest_normal, power_of_two(-1), one - 1,
                                    one, one + 1};
    values.insert(values.end(), {smallest_normal + 1, one - 2, power_of_two(1), power_of_two(2 - bias()) - 1});
    values.insert(values.end(), {one | top_fraction_bit, power_of_two(1) | top_fraction_bit / 2, infinity() - 1});
    values.insert(values.end(), {infinity(), infinity() + 5, infinity() | top_fraction_bit | top_fraction_bit / 4});
    for (const int exponent : {15, 31, 32, 63, 64, 127}) {
      if (exponent <= bias()) values.push_back(power_of_two(exponent));
    }
    for (const int exponent : {-14, -126}) {  // Just under a narrower format's smallest normal.
      if (exponent <= 1 - bias()) continue;
      const unsigned narrower_fraction = exponent == -14 ? 10 : 23;
      if (narrower_fraction >= fraction_bits()) continue;
      const uint64_t last_place = uint64_t{1} << (fraction_bits() - narrower_fraction);
      values.insert(values.end(), {power_of_two(exponent) - 1, power_of_two(exponent) - last_place});
    }
    for (size_t i = 0, positives = values.size(); i < positives; ++i) values.push_back(values[i] | sign());
    return values;
  }

  uint64_t random_value(Random& random) const {
    return exponent_bits == 0 ? random_integer(random) : random_float(random);
  }

  uint64_t random_integer(Random& random) const {
    if (name == "amount" || name == "byte") return static_cast<uint64_t>(random.below(80)) - 10;
    const uint64_t bits = random.next();
    const uint64_t shortened = bits & ones(1 + random.below(width));
    // Few significant bits make ties when the value becomes a float.
    const uint64_t sparse = shortened & ~ones(random.below(width));
    return std::array{bits, shortened, ~shortened, sparse}[random.below(4)];
  }

  uint64_t random_float(Random& random) const {
    // Near 1, in the range of integers, and near the ends of each narrower format's range.
    const int centre = std::array{0, 0, 0, 0, 6, 12, -8, -16, -22, 28, 60, -126, -140, 124}[random.below(14)];
    const int exponent = centre - 4 + static_cast<int>(random.below(9));
    const uint64_t bits = random.next();
    if (exponent < -bias() || exponent > bias()) return bits;
    // Runs of zeros or ones at the end make ties and near misses.
    const uint64_t run = ones(random.below(fraction_bits()));
    const uint64_t fraction = std::array{bits, bits & ~run, bits | run}[random.below(3)] & ones(fraction_bits());
    return (bits & sign()) | power_of_two(exponent) | fraction;
  }

  uint64_t within_limit(uint64_t value) const {
    value &= ones(width);
    if (limit == 0) return value;
    if (exponent_bits == 0) return value % limit;
    const uint64_t magnitude = value & ~sign();
    const bool too_large = magnitude >= power_of_two(static_cast<int>(limit)) && magnitude < infinity();
    return too_large ? (value & ~infinity()) | power_of_two(1) : value;
  }
};

inline const Kind& Kind::named(std::string_view name) {
  static constexpr auto kKinds = std::to_array<Kind>({
      {"pred", 1},
      {"carry", 32, 1, 0, 2},
      {"b8", 8},
      {"b16", 16},
      {"b16x2", 16, 2},
      {"b32", 32},
      {"b64", 64},
      {"amount", 32},
      {"byte", 32, 1, 0, 256},
      {"position", 32, 1, 0, 32},
      {"f16", 16, 1, 5},
      {"f16x2", 16, 2, 5},
      {"bf16", 16, 1, 8},
      {"bf16x2", 16, 2, 8},
      {"f32", 32, 1, 8},
      {"angle", 32, 1, 8, 3},
      {"f64", 64, 1, 11},
  });
  for (const Kind& kind : kKinds) {
    if (kind.name == name) return kind;
  }
  throw std::invalid_argument("no such kind of register: " + std::string(name));
}

inline constexpr unsigned kCases = 4096;

/// One operand's value in each case.
using Column = std::vector<uint64_t>;

/// Starts with every pair of edge values in the first two columns. Later cases are random, or close to the column
/// before.
inline std::vector<Column> source_columns(const std::vector<const Kind*>& kinds) {
  std::vector<Column> columns;
  Random random(kinds.size());
  const size_t first_edges = kinds[0]->edges().size();
  const size_t combinations = first_edges * (kinds.size() > 1 ? kinds[1]->edges().size() : 1);
  for (const Kind* kind : kinds) {
    const std::vector<uint64_t> edges = kind->edges();
    const size_t period = columns.empty() ? 1 : first_edges;
    const auto element = [&](unsigned index, bool is_first) {
      if (index < combinations && columns.size() < 2 && is_first) return edges[index / period % edges.size()];
      const unsigned style = random.below(index < combinations ? 2 : 10);
      if (style == 0) return edges[random.below(edges.size())];
      if (style == 2 && !columns.empty()) {
        const uint64_t nearby = columns.back()[index] + random.below(3) - 1;
        return nearby ^ (kind->sign() * random.below(2));
      }
      return kind->random_value(random);
    };
    Column column(kCases);
    for (unsigned index = 0; index < kCases; ++index) {
      for (unsigned part = 0; part < kind->elements; ++part) {
        column[index] |= kind->within_limit(element(index, part == 0)) << (part * kind->width);
      }
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace warpsan::hardware
