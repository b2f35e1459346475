#include "cli/debug/session/locations.h"

#include <algorithm>
#include <set>

#include "cli/failure.h"
#include "doctor/binary.h"
#include "report/python/frameworks.h"
#include "support/lists.h"
#include "support/symbols.h"
#include "support/text.h"

namespace warpsan::cli::debug {
namespace {

namespace fs = std::filesystem;

/// `typed` may leave out the folders that the path starts with.
bool is_file(const std::string& typed, const std::string& path) {
  const std::string plain = fs::path(typed).lexically_normal();
  std::error_code unreadable;
  return !path.empty() &&
         (path == plain || path.ends_with('/' + plain) ||
          (fs::path(path).filename() == fs::path(plain).filename() && fs::equivalent(plain, path, unreadable)));
}

std::string without(std::string_view name, bool template_arguments) {
  std::string kept;
  int depth = 0;
  for (const char letter : name) {
    depth += template_arguments && letter == '<' ? 1 : 0;
    if (depth == 0 && letter != ' ') kept += letter;
    depth -= depth != 0 && letter == '>' ? 1 : 0;
  }
  return kept;
}

/// Namespaces, template arguments and parameters may each be left out.
bool is_function(const std::string& typed, const std::string& name, const std::string& symbol) {
  const std::string wanted = without(typed, false);
  const std::string known =
      wanted.ends_with(')') ? without(demangle(symbol), false) : without(name, wanted.find('<') == std::string::npos);
  return typed == symbol || known == wanted || known.ends_with("::" + wanted);
}

std::vector<remote::FunctionOutline> outlines_in(const std::vector<fatbin::Image>& images) {
  const auto rank = [](const fatbin::Image& image) {
    return image.kind == fatbin::Image::Kind::ptx ? image.target : 0;
  };
  const auto best = std::ranges::max_element(images, {}, rank);
  if (best == images.end() || rank(*best) == 0) return {};
  const ptx::Module module(fatbin::extract_ptx(*best).value_or(""));
  std::vector<remote::FunctionOutline> outlines;
  for (const ptx::Function& function : module.functions()) {
    if (function.is_defined) std::ranges::move(remote::outline_of(module, function), std::back_inserter(outlines));
  }
  return outlines;
}

}  // namespace

Location::Location(std::string_view text) {
  text = trimmed(text);
  for (size_t colon = text.rfind(':'); colon != std::string_view::npos && colon > 0;
       colon = text.rfind(':', colon - 2)) {
    if (text[colon - 1] == ':' && colon > 1) continue;
    file = trimmed(text.substr(0, colon));
    text = trimmed(text.substr(colon + 1));
    break;
  }
  if (file.size() > 1 && (file.front() == '"' || file.front() == '\'')) file = file.substr(1, file.size() - 2);
  if (text.empty()) throw Failure("a location is a line, FILE:LINE or a function");
  if (std::isdigit(static_cast<unsigned char>(text.front())) == 0 && text.front() != '-') {
    function = text;
    return;
  }
  line = whole_number(text).value_or(0);
  if (line == 0) throw Failure("`{}` is not a line's number", text);
}

void Locations::read_program(const fs::path& program, report::Symbolizer& symbolizer) {
  const size_t first = functions_.size();
  try {
    const doctor::Binary binary = doctor::read_binary(program);
    for (const fatbin::Fatbin& part : binary.parts) {
      add(outlines_in(part.images), symbolizer);
      for (const auto& images : part.objects) add(outlines_in(images), symbolizer);
    }
  } catch (const std::runtime_error&) {
    return;  // It is a script; or its code is damaged, which the run will report.
  }
  for (Function& function : std::span(functions_).subspan(first)) function.is_from_program = true;
}

std::vector<uint32_t> Locations::add(const std::vector<remote::FunctionOutline>& outlines,
                                     report::Symbolizer& symbolizer) {
  std::vector<uint32_t> libraries;
  for (const remote::FunctionOutline& outline : outlines) {
    const auto place_of = [&](uint32_t line) {
      return symbolizer.place(findings::DeviceSite{{{outline.name, outline.file, line}}});
    };
    const auto [first, end] = by_symbol_.equal_range(outline.name);
    const auto same = std::find_if(first, end, [&](const auto& each) {
      const remote::FunctionOutline& known = functions_[each.second].outline;
      return known.file == outline.file && known.lines == outline.lines;
    });
    if (same == end) {
      const report::Place entry = place_of(outline.entry);
      const report::Frame& shown = entry.frames.front();
      const bool is_library =
          !entry.library_kernel.empty() || (outline.file.empty() && shown.function.starts_with("__"));
      Function function{outline, shown.function, is_library, false, shown.file, outline.head, shown.line};
      const bool is_moved = report::python::is_saved_source(outline.file);
      if (is_moved) function.head = place_of(outline.head).frames.front().line;
      for (const uint32_t line : outline.lines)
        function.lines[is_moved ? place_of(line).frames.front().line : line] = line;
      by_symbol_.emplace(outline.name, functions_.size());
      functions_.push_back(std::move(function));
    }
    if (functions_[same == end ? functions_.size() - 1 : same->second].is_library)
      libraries.push_back(&outline - outlines.data());
  }
  return libraries;
}

void Locations::match_line(const Location& location, Match& match) const {
  std::vector<const Function*> in_file;
  for (const Function& function : functions_) {
    if (!function.lines.empty() && is_file(location.file, function.file)) in_file.push_back(&function);
  }
  uint32_t line = UINT32_MAX;
  for (const Function* function : in_file) {
    const auto next = function->lines.lower_bound(location.line);
    const bool is_inside = location.line >= std::min(function->head, function->lines.begin()->first);
    if (is_inside && next != function->lines.end()) line = std::min(line, next->first);
  }
  for (const Function* function : in_file) {
    const auto found = function->lines.find(line);
    if (found == function->lines.end()) continue;
    if (!match.place) match.place = {function->name, function->file, line};
    const remote::SourceLine own{function->outline.file, found->second};
    if (std::ranges::count(match.lines, own) == 0) match.lines.push_back(own);
  }
}

Locations::Match Locations::match(const Location& location) const {
  Match match;
  if (location.function.empty()) {
    match_line(location, match);
    return match;
  }
  // A name that the user has given a function does not also mean a library's.
  for (const bool is_library : {false, true}) {
    for (const Function& function : functions_) {
      if (function.is_library != is_library || !is_function(location.function, function.name, function.outline.name) ||
          (!location.file.empty() && !is_file(location.file, function.file))) {
        continue;
      }
      if (!match.place) match.place = {function.name, function.file, function.entry};
      add_missing(match.functions, {function.outline.name});
    }
    if (match.place) break;
  }
  return match;
}

bool Locations::is_complete(const std::string& file) const {
  return std::ranges::any_of(functions_, [&](const Function& each) {
    return each.is_from_program && each.outline.is_kernel && is_file(file, each.file);
  });
}

std::string Locations::path_of(const std::string& file) const {
  const auto found = std::ranges::find_if(functions_, [&](const Function& each) { return is_file(file, each.file); });
  return found != functions_.end() ? found->file : "";
}

std::string Locations::main_file() const {
  const auto found = std::ranges::max_element(functions_, {}, [](const Function& each) {
    return std::tuple(!each.file.empty(), !each.is_library, each.outline.is_kernel);
  });
  return found != functions_.end() ? found->file : "";
}

bool Locations::has_lines() const { return functions_.empty() || !main_file().empty(); }

std::vector<std::string> Locations::function_names() const {
  std::set<std::string> names;
  for (const Function& function : functions_) {
    if (!function.is_library) names.insert(function.name);
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> Locations::files() const {
  std::set<std::string> files;
  for (const Function& function : functions_) {
    if (!function.is_library && !function.file.empty()) files.insert(function.file);
  }
  return {files.begin(), files.end()};
}

}  // namespace warpsan::cli::debug
