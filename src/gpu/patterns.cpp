#include "gpu/patterns.h"

#include <bit>
#include <cctype>

#include "support/rewriting.h"
#include "support/symbols.h"

namespace warpsan::gpu {
namespace {

std::string without_spaces_after_commas(std::string_view text) { return replaced(text, ", ", ","); }

bool has_words(const std::string& text, const std::string& words) {
  const auto is_in_word = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (size_t at = 0; (at = text.find(words, at)) != std::string::npos; ++at) {
    if (!is_in_word(at - 1) && !is_in_word(at + words.size())) return true;
  }
  return false;
}

}  // namespace

uint64_t patterns_naming(const std::string& symbol, const std::vector<findings::LaunchPattern>& patterns) {
  if (patterns.empty()) return 0;
  const std::string name = without_spaces_after_commas(function_name(symbol));
  uint64_t naming = 0;
  for (uint64_t bit = 1; const findings::LaunchPattern& pattern : patterns) {
    const bool may_be_words = symbol != findings::LaunchPattern::kAnyGraph && !pattern.is_symbol;
    if (pattern.kernel == findings::LaunchPattern::kAnyKernel || pattern.kernel == symbol ||
        (may_be_words && has_words(name, without_spaces_after_commas(pattern.kernel))))
      naming |= bit;
    bit <<= 1;
  }
  return naming;
}

bool LaunchCounter::count(uint64_t naming) {
  bool is_chosen = false;
  for (; naming != 0; naming &= naming - 1) {
    const int index = std::countr_zero(naming);
    const uint64_t turn = ++counts_[index];
    is_chosen |= turn >= patterns_[index].first && turn <= patterns_[index].last;
  }
  return is_chosen;
}

}  // namespace warpsan::gpu
