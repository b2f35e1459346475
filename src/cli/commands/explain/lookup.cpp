#include "cli/commands/explain/lookup.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "report/source/syntax.h"
#include "support/nearest.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

using nearest::folded;

constexpr size_t kMostNearMisses = 4;
/// A short message is too likely to be part of another sentence.
constexpr size_t kShortestMessage = 8;

/// What NVIDIA's messages once said, as old answers quote them.
constexpr auto kFormerMessages = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"all CUDA-capable devices are busy or unavailable", "cudaErrorDevicesUnavailable"},
    {"no CUDA-capable device is available", "cudaErrorNoDevice"},
});

std::string without_prefix(std::string_view name) {
  std::string rest = folded(name);
  for (const std::string_view prefix : {"cuda", "error"}) {
    if (rest.starts_with(prefix)) rest.erase(0, prefix.size());
  }
  return rest;
}

/// In decimal, or after "0x".
std::optional<int> code_in(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), number, is_hex ? 16 : 10);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

Found errors_where(const auto& test) {
  Found found;
  for (const CudaError& error : cuda_errors()) {
    if (test(error)) found.errors.push_back(&error);
  }
  return found;
}

Found by_number(int number) {
  Found found = errors_where([&](const CudaError& error) { return error.code == number; });
  found.number = number;
  for (const CudaError& error : cuda_errors()) {
    if (error.old_code == number && error.code != number) found.formerly = &error;
  }
  return found;
}

std::vector<std::string> messages_of(const CudaError& error) {
  std::vector<std::string> messages;
  if (!error.message.empty()) messages.push_back(folded(error.message));
  for (const auto& [message, name] : kFormerMessages) {
    if (name == error.name) messages.push_back(folded(message));
  }
  return messages;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    for (end = start; end < text.size() && report::syntax::is_word_character(text[end]);) ++end;
    if (end != start) words.push_back(text.substr(start, end - start));
  }
  return words;
}

/// "invalid device function" holds no other message, but "unspecified launch failure in prior launch" does.
Found by_longest_message(const std::string& text) {
  const auto length_within = [&, line = folded(text)](const CudaError& error) {
    size_t longest = 0;
    for (const std::string& message : messages_of(error)) {
      if (line.find(message) != std::string::npos) longest = std::max(longest, message.size());
    }
    return longest;
  };
  const size_t longest = length_within(std::ranges::max(cuda_errors(), {}, length_within));
  return errors_where(
      [&](const CudaError& error) { return longest >= kShortestMessage && length_within(error) == longest; });
}

}  // namespace

Found look_up_exactly(const std::string& text) {
  if (const std::optional<int> number = code_in(trimmed(text))) return by_number(*number);
  const std::string whole = folded(text), name = without_prefix(text);
  if (whole.empty()) return {};
  Found found = errors_where([&](const CudaError& error) {
    return without_prefix(error.name) == name ||
           (!error.driver_name.empty() && without_prefix(error.driver_name) == name) ||
           std::ranges::count(messages_of(error), whole) != 0;
  });
  for (const Topic& kind : kinds_of_finding()) {
    if (folded(kind.heading) == whole) return {.kinds = {&kind}};
  }
  return found;
}

Found look_up_within(const std::string& text) {
  for (const Topic& kind : kinds_of_finding()) {
    if (text.find('[' + std::string(kind.heading) + ']') != std::string::npos) return {.kinds = {&kind}};
  }
  const std::vector<std::string_view> words = words_of(text);
  Found found = errors_where([&](const CudaError& error) {
    return std::ranges::any_of(words, [&](std::string_view word) {
      return folded(word) == folded(error.name) ||
             (!error.driver_name.empty() && folded(word) == folded(error.driver_name));
    });
  });
  if (found.empty()) found = by_longest_message(text);
  // A line has other numbers too, such as its own in the source.
  constexpr auto kBeforeCode = std::to_array<std::string_view>(
      {"error", "err", "code", "status", "result", "returned", "failure", "cudaerror", "cudaerrort", "curesult"});
  for (size_t i = 1; i < words.size() && found.empty(); ++i) {
    const std::optional<int> number = code_in(words[i]);
    if (number && std::ranges::count(kBeforeCode, folded(words[i - 1])) != 0) found = by_number(*number);
  }
  return found;
}

std::vector<std::string> near_misses(const std::string& text) {
  std::vector<std::string> spellings, names;
  const auto add = [&](std::string spelling, std::string_view name) {
    if (spelling.empty()) return;
    spellings.push_back(std::move(spelling));
    names.emplace_back(name);
  };
  if (const std::optional<int> number = code_in(trimmed(text))) {
    const auto above = std::ranges::upper_bound(cuda_errors(), *number, {}, &CudaError::code);
    for (auto error = above - (above != cuda_errors().begin() ? 1 : 0); error != cuda_errors().end() && error <= above;
         ++error)
      names.push_back(std::to_string(error->code) + " (" + std::string(error->name) + ")");
    return names;
  }
  for (const Topic& kind : kinds_of_finding()) add(folded(kind.heading), kind.heading);
  for (const CudaError& error : cuda_errors()) {
    add(without_prefix(error.name), error.name);
    add(without_prefix(error.driver_name), error.name);
    add(folded(error.message), error.name);
  }
  std::vector<std::string> near;
  for (const std::string& spelling : nearest_names(without_prefix(text), spellings, 3 * kMostNearMisses)) {
    const std::string& name = names[std::ranges::find(spellings, spelling) - spellings.begin()];
    if (near.size() < kMostNearMisses && std::ranges::count(near, name) == 0) near.push_back(name);
  }
  return near;
}

}  // namespace warpsan::cli
