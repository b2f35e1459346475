#include "report/source/sources.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "report/python/python_syntax.h"
#include "report/source/syntax.h"
#include "support/files.h"
#include "support/rewriting.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

using syntax::kNowhere;

constexpr uintmax_t kLargestSource = 64 << 20;
constexpr uint32_t kLongestCall = 12;  ///< In lines.

std::map<std::string, std::string>& supplied_sources() {
  static std::map<std::string, std::string> by_path;
  return by_path;
}

/// Without a byte-order mark, and with a line feed after every line.
std::string read_source(const std::string& path) {
  const bool is_supplied = supplied_sources().contains(path);
  std::error_code error;
  if (!is_supplied && std::filesystem::file_size(path, error) > kLargestSource) return {};
  std::string text = is_supplied ? supplied_sources()[path] : contents_of_file(path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  return text;
}

size_t skip_space(std::string_view code, size_t at) {
  return std::min(code.find_first_not_of(" \t\r\n", at), code.size());
}

std::string without_alignment(std::string_view declaration) {
  std::string code(declaration);
  for (const std::string_view specifier : {"__align__(", "alignas("}) {
    const size_t at = code.find(specifier);
    if (at != kNowhere) code.erase(at, syntax::after_brackets(code, at + specifier.size() - 1) - at);
  }
  return code;
}

/// The part of a declaration in front of its first declarator, if `code` is the text before some declarator's name:
/// "float" for "float *a, *", and "const int" for "void f(float* x, const int* ".
std::string_view declared_type(std::string_view code) {
  const size_t last = code.find_last_not_of("*& \t");
  code = code.substr(0, last + 1);
  if (syntax::last_word(code).starts_with("__restrict")) {
    return declared_type(code.substr(0, code.size() - syntax::last_word(code).size()));
  }
  if (!code.ends_with(',')) {
    const std::string_view word = syntax::last_word(code);
    const bool is_type = code.ends_with('>')
                             ? code.find('<') != kNowhere && code.find('(') == kNowhere && !code.ends_with("->")
                             : syntax::is_identifier(word) && word != "return" && word != "else" && word != "sizeof";
    const std::string_view type = trimmed(code.substr(code.find_last_of("(,;{}") + 1));
    return is_type && type.find_first_of("=[]+-*/?|&%!") == kNowhere ? type : "";
  }
  const std::string_view statement = code.substr(code.find_last_of(";{}") + 1);
  const std::string_view first = trimmed(statement.substr(0, statement.find_first_of("=[,(")));
  if (statement.substr(statement.find_first_of("=[,(")).starts_with('(')) return "";
  return declared_type(first.substr(0, first.size() - syntax::last_word(first).size()));
}

}  // namespace

void supply_source(const std::string& path, std::string text) { supplied_sources()[path] = std::move(text); }

SourceFile::SourceFile(std::string path)
    : path_(std::move(path)),
      text_(read_source(path_)),
      code_(python::is_script(path_) ? python::blank_comments(text_) : syntax::blank_comments(text_)),
      starts_{0} {
  for (size_t end = text_.find('\n'); end != kNowhere; end = text_.find('\n', end + 1)) starts_.push_back(end + 1);
  if (python::is_script(path_)) strings_ = python::only_strings(text_);
}

bool SourceFile::is_python(uint32_t line) const { return !strings_.empty() && slice(strings_, line) != text(line); }

std::string_view SourceFile::slice(const std::string& whole, uint32_t line) const {
  if (!has_line(line)) return {};
  const std::string_view text = std::string_view(whole).substr(starts_[line - 1], starts_[line] - starts_[line - 1]);
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::vector<SourceFile::Use> SourceFile::uses_above(std::string_view word, uint32_t line) const {
  const auto [entry, is_new] = uses_.try_emplace(std::string(word));
  std::vector<Use>& uses = entry->second;
  if (is_new) {
    for (size_t at = syntax::find_word(code_, word); at != kNowhere; at = syntax::find_word(code_, word, at + 1)) {
      uses.push_back({at, static_cast<uint32_t>(std::ranges::upper_bound(starts_, at) - starts_.begin())});
    }
  }
  return {std::make_reverse_iterator(std::ranges::upper_bound(uses, line, {}, &Use::line)), uses.rend()};
}

std::string_view SourceFile::code_before(Use use) const {
  return code(use.line).substr(0, use.at - starts_[use.line - 1]);
}

std::optional<Call> SourceFile::parse_call(Use name, size_t length, size_t& end) const {
  const std::string_view code =
      std::string_view(code_).substr(0, starts_[std::min<size_t>(name.line + kLongestCall, starts_.size() - 1)]);
  const auto next_is = [&](std::string_view token) {
    return code.substr(end = skip_space(code, end)).starts_with(token);
  };
  Call call{.line = name.line, .before = std::string(code_before(name))};
  end = name.at + length;
  if (next_is("<") && !next_is("<<")) end = syntax::after_brackets(code, end);
  if (next_is("<<<")) {
    const size_t close = code.find(">>>", end);
    if (close == kNowhere) return std::nullopt;
    call.configuration = syntax::split_list(on_one_line(code.substr(end + 3, close - end - 3)));
    end = close + 3;
  }
  if (python::is_script(path_) && next_is("[")) {  // Numba's launch.
    const size_t open = std::exchange(end, syntax::after_brackets(code, end));
    if (end == kNowhere) return std::nullopt;
    call.configuration = syntax::split_list(on_one_line(code.substr(open + 1, end - open - 2)));
  }
  if (!next_is("(")) return std::nullopt;
  const size_t open = std::exchange(end, syntax::after_brackets(code, end));
  if (end == kNowhere) return std::nullopt;
  call.arguments = syntax::split_list(on_one_line(code.substr(open + 1, end - open - 2)));
  return call;
}

std::vector<Call> SourceFile::calls(std::string_view function, uint32_t line) const {
  std::vector<Call> found;
  if (!has_line(line)) return found;
  for (const Use use : uses_above(function, line)) {
    if (use.line + kLongestCall < line) break;
    size_t end = 0;
    std::optional<Call> call = parse_call(use, function.size(), end);
    if (call && end > starts_[line - 1]) found.insert(found.begin(), std::move(*call));
  }
  return found;
}

std::optional<Call> SourceFile::definition(std::string_view function, uint32_t line) const {
  for (const Use use : uses_above(function, line)) {
    size_t end = 0;
    std::optional<Call> head = parse_call(use, function.size(), end);
    if (head && (code_.compare(skip_space(code_, end), 1, "{") == 0 || trimmed(head->before) == "def")) return head;
  }
  return std::nullopt;
}

std::optional<Declaration> SourceFile::declaration(std::string_view name, uint32_t line) const {
  for (const Use use : uses_above(name, line)) {
    const std::string before = without_alignment(code_before(use));
    const std::string_view type = declared_type(before);
    size_t end = skip_space(code_, use.at + name.size());
    if (type.empty() || std::string_view("[=;,){").find(code_[end]) == kNowhere) continue;
    const std::string_view declarator = std::string_view(before).substr(before.find_last_of(",(;{}") + 1);
    Declaration found{
        {.file = path_, .line = use.line}, std::string(type), static_cast<int>(std::ranges::count(declarator, '*'))};
    const int pointers = found.dimensions;
    for (; end < code_.size() && code_[end] == '['; end = syntax::after_brackets(code_, end)) ++found.dimensions;
    if (pointers > 0 && found.dimensions > 1) {
      found.type += '*';
      found.dimensions = std::max(1, found.dimensions - pointers);
    }
    return found;
  }
  return std::nullopt;
}

std::string SourceFile::value(std::string_view name, uint32_t line) const {
  for (const Use use : uses_above(name, line)) {
    const std::string_view rest = trimmed(code(use.line).substr(use.at - starts_[use.line - 1] + name.size()));
    if (trimmed(code_before(use)) == "#define") return std::string(rest);
    if (!rest.starts_with('=') || rest.starts_with("==")) continue;
    const std::vector<std::string> values = syntax::split_list(rest.substr(1, rest.find(';') - 1));
    return values.empty() ? "" : values.front();
  }
  return "";
}

std::optional<uint32_t> SourceFile::size_of(std::string_view type, uint32_t line) const {
  if (const std::optional<uint32_t> size = syntax::size_of_type(type)) return size;
  const std::string_view alias = syntax::last_word(type);
  const std::optional<Declaration> declared = declaration(alias, line);
  return syntax::size_of_type(declared && declared->type.starts_with("typedef") ? declared->type : value(alias, line));
}

bool SourceFile::defines_struct(std::string_view type) const {
  return std::ranges::any_of(uses_above(syntax::last_word(type), UINT32_MAX), [&](Use use) {
    const std::string_view before = trimmed(code_before(use));
    return before.ends_with('}') || syntax::has_word(before, "struct") || before == "class";
  });
}

}  // namespace warpsan::report
