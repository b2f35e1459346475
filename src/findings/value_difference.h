// Compares what two runs have in one buffer, element by element.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "findings/observations.h"

namespace warpsan::findings {

struct ElementType {
  Effect::Type type = Effect::Type::unknown;  ///< If so, it is guessed from the values.
  uint32_t bytes = 4;                         ///< 1, 2, 4 or 8.
};

struct ValueDifference {
  struct Element {
    uint64_t offset = 0;
    std::optional<std::string> first, varied;
  };

  uint32_t element_bytes = 0;
  uint64_t differing = 0, compared = 0;
  std::vector<Element> shown;
  bool is_permutation = false;
  /// The largest difference over the largest value. Only if all that differ are finite floats in both runs.
  std::optional<double> relative_size;
  bool is_close = false;  ///< That is no more than a long sum may lose to rounding.
};

ValueDifference compare_values(std::span<const Word> first, std::span<const Word> varied, ElementType element);

}  // namespace warpsan::findings
