#include "report/python/python_syntax.h"

#include <algorithm>
#include <vector>

#include "report/source/syntax.h"
#include "support/text.h"

namespace warpsan::report::python {
namespace {

using syntax::kNowhere;

constexpr uint32_t kLongestStatement = 12;  ///< In lines.

struct Piece {
  enum class Kind : uint8_t { comment, string, long_string };

  Kind kind;
  size_t begin, size;  ///< A string's quotes are left out.
};

std::vector<Piece> comments_and_strings(std::string_view text) {
  std::vector<Piece> pieces;
  for (size_t at = 0; (at = text.find_first_of("#'\"", at)) != kNowhere;) {
    const bool is_comment = text[at] == '#', is_long = !is_comment && text.substr(at, 3) == std::string(3, text[at]);
    const std::string_view close = is_comment ? "\n" : text.substr(at, is_long ? 3 : 1);
    const size_t begin = is_comment ? at : at + close.size();
    for (at = begin; at < text.size() && !text.substr(at).starts_with(close) && (is_long || text[at] != '\n');)
      at += text[at] == '\\' && !is_comment ? 2 : 1;
    const Piece::Kind kind = is_long ? Piece::Kind::long_string : Piece::Kind::string;
    pieces.push_back({is_comment ? Piece::Kind::comment : kind, begin, std::min(at, text.size()) - begin});
    at += close.size();
  }
  return pieces;
}

/// "a" or "self.a".
bool is_dotted_name(std::string_view text) {
  return syntax::is_identifier(text.substr(0, 1)) &&
         std::ranges::all_of(text, [](char c) { return syntax::is_word_character(c) || c == '.'; });
}

struct Assignment {
  std::vector<std::string> targets;
  size_t value = 0;  ///< Where the right-hand side starts.
};

/// Without targets, unless the line starts with names and `=`.
Assignment assignment_in(std::string_view code) {
  const size_t equals = code.find('=');
  if (equals == kNowhere || code.substr(equals).starts_with("==")) return {};
  const std::string_view left = code.substr(0, equals);
  std::vector<std::string> targets = syntax::split_list(left.substr(0, left.find(':')));
  if (!std::ranges::all_of(targets, is_dotted_name)) return {};
  return {std::move(targets), std::min(code.find_first_not_of(" \t", equals + 1), code.size())};
}

/// The call that starts at `at`, with any methods after it that give the same memory. Its end; else kNowhere.
size_t after_call(std::string_view code, size_t at) {
  const size_t open = code.find('(', at);
  if (open == kNowhere || !is_dotted_name(code.substr(at, open - at))) return kNowhere;
  const size_t end = syntax::after_brackets(code, open);
  if (end == kNowhere) return end;
  const std::string_view rest = code.substr(end);
  return rest.starts_with(".reshape(") || rest.starts_with(".view(") ? after_call(code, end + 1) : end;
}

}  // namespace

std::string blank_comments(std::string text) {
  for (const auto& [kind, begin, size] : comments_and_strings(text)) {
    if (kind == Piece::Kind::comment) text.replace(begin, size, size, ' ');
    if (kind == Piece::Kind::long_string) text.replace(begin, size, syntax::blank_comments(text.substr(begin, size)));
  }
  return text;
}

std::string only_strings(std::string_view text) {
  std::string kept(text);
  std::ranges::replace_if(kept, [](char c) { return c != '\n'; }, ' ');
  for (const auto& [kind, begin, size] : comments_and_strings(text)) {
    if (kind != Piece::Kind::comment) kept.replace(begin, size, text.substr(begin, size));
  }
  return kept;
}

std::string assigned_variable(const SourceFile& file, const Frame& at, std::string_view cuda_call) {
  const auto [targets, value] = assignment_in(file.code(at.line));
  if (targets.empty() || file.code(at.line).ends_with(',')) return "";
  // cuda.bindings gives the error first, and programs often pass the pair to a function that checks it.
  const std::string_view function = cuda_call.substr(0, cuda_call.find('_'));
  if (syntax::has_word(file.code(at.line), function)) return targets.back();

  std::string code;
  for (uint32_t line = at.line; line < at.line + kLongestStatement; ++line) code.append(file.code(line)) += '\n';
  size_t start = value;
  for (const std::string& target : targets) {
    const size_t end = after_call(code, start);
    if (end == kNowhere || code[end] != (&target == &targets.back() ? '\n' : ',')) return "";
    // Python 3.10 has no columns.
    if (at.column == start + 1 || (at.column == 0 && targets.size() == 1)) return target;
    start = code.find_first_not_of(' ', end + 1);
  }
  return "";
}

std::string function_called_at(std::string_view code, uint32_t column) {
  if (column == 0 || column > code.size()) return "";
  const std::string_view name = code.substr(column - 1, code.find('(', column - 1) - (column - 1));
  return is_dotted_name(name) ? std::string(name) : "";
}

ArrayInKernel array_used_at(const SourceFile& file, uint32_t line, std::string_view maker) {
  std::vector<ArrayInKernel> arrays;
  for (uint32_t above = line; above > 0 && !trimmed(file.code(above)).starts_with("def "); --above) {
    const std::string_view code = file.code(above);
    const Assignment assignment = assignment_in(code);
    if (assignment.targets.size() == 1 && code.find(maker, assignment.value) != kNowhere &&
        syntax::has_word(file.code(line), assignment.targets.front())) {
      const bool has_tuple = code.find("((") != kNowhere || code.find("=(") != kNowhere;
      arrays.push_back({assignment.targets.front(), above, has_tuple ? 2 : 1});
    }
  }
  return arrays.size() == 1 ? arrays.front() : ArrayInKernel{};
}

}  // namespace warpsan::report::python
