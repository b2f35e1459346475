#include "report/source/syntax.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "support/text.h"

namespace warpsan::report::syntax {
namespace {

/// A quote inside a number, as in 1'000, starts no literal.
bool starts_literal(std::string_view code, size_t at) {
  return code[at] == '"' || (code[at] == '\'' && (at == 0 || !is_word_character(code[at - 1])));
}

/// The position of the quote that ends the literal, or of the end of its line.
size_t end_of_literal(std::string_view code, size_t open) {
  size_t at = open + 1;
  while (at < code.size() && code[at] != code[open] && code[at] != '\n') at += code[at] == '\\' ? 2 : 1;
  return at;
}

size_t after_word(std::string_view code, size_t at) {
  while (at < code.size() && is_word_character(code[at])) ++at;
  return at;
}

/// Skips `[j]`, `.x` and `->next`, but not a method call.
size_t after_selectors(std::string_view code, size_t at) {
  while (at < code.size()) {
    size_t next = kNowhere;
    if (code[at] == '[') next = after_brackets(code, at);
    if (code[at] == '.') next = after_word(code, at + 1);
    if (code.substr(at).starts_with("->")) next = after_word(code, at + 2);
    if (next == kNowhere || code.substr(next).starts_with('(')) break;
    at = next;
  }
  return at;
}

/// Goes back from the start of a member to the start of `object.member` or `pointer->member`.
size_t start_of_owner(std::string_view code, size_t at) {
  while (true) {
    const std::string_view before = code.substr(0, at);
    if (!before.ends_with('.') && !before.ends_with("->")) return at;
    const size_t owner_end = at - (before.ends_with('.') ? 1 : 2);
    const std::string_view owner = last_word(code.substr(0, owner_end));
    if (owner.empty()) return at;
    at = owner_end - owner.size();
  }
}

void classify_use(Subscript& subscript, std::string_view code) {
  constexpr std::array kUpdates = {"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"};
  const std::string_view before = trimmed(code.substr(0, subscript.begin));
  const std::string_view after = trimmed(code.substr(subscript.end));
  const bool assigned = after.starts_with('=') && !after.starts_with("==");
  const bool updated = std::ranges::any_of(kUpdates, [&](const char* update) { return after.starts_with(update); }) ||
                       before.ends_with("++") || before.ends_with("--") || before.ends_with("(&");
  subscript.loaded = !assigned;
  subscript.stored = assigned || updated;
}

}  // namespace

std::string blank_comments(std::string text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (starts_literal(text, at)) {
      at = end_of_literal(text, at);
    } else if (const bool to_line_end = text.compare(at, 2, "//") == 0; to_line_end || text.compare(at, 2, "/*") == 0) {
      const size_t close = to_line_end ? text.find('\n', at) : text.find("*/", at + 2);
      const size_t end = close == kNowhere ? text.size() : close + (to_line_end ? 0 : 2);
      for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
      --at;
    }
  }
  return text;
}

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && (text[0] < '0' || text[0] > '9') && std::ranges::all_of(text, is_word_character);
}

size_t find_word(std::string_view code, std::string_view word, size_t from) {
  if (word.empty()) return kNowhere;
  for (size_t at = code.find(word, from); at != kNowhere; at = code.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_word_character(code[at - 1])) && after_word(code, end) == end) return at;
  }
  return kNowhere;
}

std::string_view last_word(std::string_view code) {
  size_t start = code.size();
  while (start > 0 && is_word_character(code[start - 1])) --start;
  return code.substr(start);
}

std::string without_template_arguments(std::string_view function) {
  std::string name(function);
  for (size_t open = name.find('<'); open != kNowhere; open = name.find('<')) {
    const size_t end = after_brackets(name, open);
    name.erase(open, end == kNowhere ? end : end - open);
  }
  return name;
}

std::string unqualified(std::string_view function) {
  return std::string(last_word(without_template_arguments(function)));
}

size_t after_brackets(std::string_view code, size_t open) {
  constexpr std::string_view kPairs = "()[]{}<>";
  const char close = kPairs[kPairs.find(code[open]) + 1];
  int depth = 0;
  for (size_t at = open; at < code.size(); ++at) {
    if (starts_literal(code, at)) {
      at = end_of_literal(code, at);
    } else if (code[at] == code[open]) {
      ++depth;
    } else if (code[at] == close && --depth == 0) {
      return at + 1;
    }
  }
  return kNowhere;
}

std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> items;
  size_t start = 0;
  for (size_t at = 0; at < list.size();) {
    if (starts_literal(list, at)) {
      at = end_of_literal(list, at) + 1;
    } else if (list[at] == '(' || list[at] == '[' || list[at] == '{') {
      at = after_brackets(list, at);
    } else if (list[at++] == ',') {
      items.emplace_back(trimmed(list.substr(start, at - 1 - start)));
      start = at;
    }
  }
  if (!trimmed(list).empty()) items.emplace_back(trimmed(list.substr(start)));
  return items;
}

std::string_view without_casts(std::string_view expression) {
  expression = trimmed(expression);
  const size_t word_end = after_word(expression, 0);
  const bool named_cast =
      expression.substr(0, word_end).ends_with("_cast") && expression.substr(word_end).starts_with('<');
  if (!named_cast && !expression.starts_with('(')) return expression;
  const size_t end = after_brackets(expression, word_end);
  if (end == kNowhere) return expression;
  return without_casts(end == expression.size() ? expression.substr(1, end - 2) : expression.substr(end));
}

std::optional<uint32_t> size_of_type(std::string_view type) {
  static constexpr auto kScalars = std::to_array<std::pair<std::string_view, uint32_t>>({
      {"char", 1},     {"uchar", 1},    {"bool", 1},     {"int8_t", 1},   {"uint8_t", 1},   {"short", 2},
      {"ushort", 2},   {"int16_t", 2},  {"uint16_t", 2}, {"half", 2},     {"__half", 2},    {"__nv_bfloat16", 2},
      {"double", 8},   {"long", 8},     {"ulong", 8},    {"longlong", 8}, {"ulonglong", 8}, {"int64_t", 8},
      {"uint64_t", 8}, {"size_t", 8},   {"int", 4},      {"uint", 4},     {"unsigned", 4},  {"float", 4},
      {"int32_t", 4},  {"uint32_t", 4},
  });
  type = trimmed(type);
  if (type.ends_with('*')) return sizeof(void*);
  if (type.find('<') != kNowhere) return std::nullopt;
  for (const auto& [name, size] : kScalars) {
    if (has_word(type, name)) return size;
    const std::string_view last = last_word(type);
    const bool is_vector =
        last.size() == name.size() + 1 && last.starts_with(name) && last.back() >= '1' && last.back() <= '4';
    if (is_vector) return size * static_cast<uint32_t>(last.back() - '0');
  }
  return std::nullopt;
}

std::vector<Subscript> subscripts(std::string_view code) {
  std::vector<Subscript> found;
  for (size_t open = code.find('['); open != kNowhere; open = code.find('[', open + 1)) {
    const std::string_view array = last_word(code.substr(0, open));
    const size_t close = after_brackets(code, open);
    if (!is_identifier(array) || close == kNowhere) continue;
    Subscript subscript{.begin = start_of_owner(code, open - array.size()),
                        .end = after_selectors(code, close),
                        .array = std::string(array),
                        .index = std::string(trimmed(code.substr(open + 1, close - open - 2)))};
    classify_use(subscript, code);
    found.push_back(std::move(subscript));
  }
  return found;
}

}  // namespace warpsan::report::syntax
