#include "cli/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "cli/failure.h"
#include "cli/files.h"
#include "cli/options.h"
#include "device/document.h"
#include "device/profile.h"
#include "report/page.h"
#include "report/wording.h"
#include "support/nearest.h"
#include "support/rewriting.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

namespace fs = std::filesystem;
using device::Field;
using report::Suppression;

constexpr auto kTextFields = std::to_array<std::pair<std::string_view, std::string Suppression::*>>({
    {"kernel", &Suppression::kernel},
    {"file", &Suppression::file},
    {"function", &Suppression::function},
    {"code", &Suppression::code},
    {"message", &Suppression::message},
});

std::string choices_near(const std::string& word, const std::vector<std::string>& known) {
  const std::vector<std::string> near = nearest_names(word, known, 1);
  return near.empty() ? "use " + report::listed(known, "or") : fmt::format("did you mean `{}`?", near.front());
}

[[noreturn]] void reject_key(const Field& field, const std::vector<std::string>& known) {
  field.reject("is not known here; " + choices_near(field.key, known));
}

std::string as_typed(const Field& field) {
  if (const auto* whole = std::get_if<int64_t>(&field.value)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&field.value)) return fmt::to_string(*real);
  if (!std::holds_alternative<Field::List>(field.value)) return field.text();
  std::vector<std::string> items(field.items.size());
  std::ranges::transform(field.items, items.begin(), as_typed);
  return fmt::to_string(fmt::join(items, ","));
}

/// A profile's path starts at the file that names it.
std::string with_paths_from(const fs::path& folder, const std::string& devices) {
  std::vector<std::string> items;
  for (const std::string_view item : split(devices, ','))
    items.emplace_back(fs::is_regular_file(folder / trimmed(item)) ? (folder / trimmed(item)).string() : item);
  return fmt::to_string(fmt::join(items, ","));
}

void apply_option(const Field& field, const fs::path& folder, CommandLine& line) {
  std::vector<std::string> known;
  for (const Option& option : all_options()) {
    if (!option.is_setting) continue;
    known.emplace_back(option.name);
    if (lower_case(field.key) != option.name) continue;
    try {
      const std::string value = as_typed(field);
      return option.apply(line, known.back() == "device" ? with_paths_from(folder, value) : value);
    } catch (const std::runtime_error& error) {
      if (std::string_view(error.what()).starts_with("line ")) throw;
      field.reject(fmt::format("is wrong: {}", error.what()));
    }
  }
  reject_key(field, known);
}

report::Kind read_kind(const Field& field) {
  if (const auto kind = report::kind_named(field.text())) return *kind;
  field.reject(fmt::format("cannot be `{}`; {}", field.text(), choices_near(field.text(), report::kind_names())));
}

Suppression read_suppression(const Field& table, const std::string& file) {
  Suppression suppression{.origin = fmt::format("{}:{}", file, table.line)};
  bool narrows = false;
  for (const Field& field : table.table()) {
    const auto* text = std::ranges::find(kTextFields, field.key, [](const auto& entry) { return entry.first; });
    if (text != kTextFields.end()) {
      suppression.*text->second = field.text();
      if (field.text().empty()) field.reject("must not be empty");
    } else if (field.key == "kind") {
      suppression.kind = read_kind(field);
    } else if (field.key == "line") {
      suppression.line = field.number(1, UINT32_MAX, "the number of a line");
    } else if (field.key != "reason") {
      reject_key(field, {"kind", "kernel", "file", "function", "line", "code", "message", "reason"});
    }
    narrows |= field.key != "reason";
  }
  if (!narrows) table.reject("would hide every finding; give it a `kind`, a `kernel` or a `file`");
  return suppression;
}

void apply_text(const std::string& text, const fs::path& path, CommandLine& line) {
  try {
    const Field document = device::parse_document(text);
    for (const Field& field : document.table()) {
      if (field.key == "options") {
        for (const Field& option : field.table()) apply_option(option, path.parent_path(), line);
      } else if (field.key == "suppress") {
        for (const Field& table : field.list()) line.suppressions.push_back(read_suppression(table, path.filename()));
      } else {
        field.reject("is not known here; options go under `[options]`, and each suppression under `[[suppress]]`");
      }
    }
  } catch (const device::BadProfile& error) {
    throw Failure("{}: {}", report::short_path(path), error.what());
  }
}

std::string toml_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : report::printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string as_toml(const Suppression& suppression) {
  std::string text = fmt::format("\n[[suppress]]\nkind = \"{}\"\n", name_of(*suppression.kind));
  for (const auto& [key, member] : kTextFields) {
    if (!(suppression.*member).empty()) text += fmt::format("{} = {}\n", key, toml_string(suppression.*member));
  }
  return suppression.line != 0 ? fmt::format("{}line = {}\n", text, suppression.line) : text;
}

}  // namespace

std::optional<fs::path> find_config() {
  std::error_code unreachable;
  for (fs::path folder = fs::current_path(unreachable); !folder.empty(); folder = folder.parent_path()) {
    if (fs::exists(folder / kConfigName, unreachable)) return folder / kConfigName;
    // Anyone could have left a file in a folder such as /tmp.
    const bool is_common_next =
        (fs::status(folder.parent_path(), unreachable).permissions() & fs::perms::sticky_bit) != fs::perms::none;
    if (is_common_next || !folder.has_relative_path() || fs::exists(folder / ".git", unreachable)) break;
  }
  return std::nullopt;
}

void apply_config(const fs::path& path, CommandLine& line) { apply_text(read_settings_file(path), path, line); }

void add_suppressions(const fs::path& path, const std::vector<Suppression>& suppressions) {
  const std::string old = fs::exists(path) ? read_settings_file(path) : "";
  std::string added = old.empty() || old.ends_with('\n') ? "" : "\n";
  CommandLine before;
  apply_text(old, path, before);
  std::set<std::string> written;
  for (const Suppression& suppression : before.suppressions) {
    if (suppression.kind) written.insert(as_toml(suppression));
  }
  for (const Suppression& suppression : suppressions) {
    const auto [text, is_new] = written.insert(as_toml(suppression));
    if (is_new) added += *text;
  }
  if (old.empty()) added.erase(0, 1);
  if (old.find("\r\n") != std::string::npos) added = replaced(added, "\n", "\r\n");
  CommandLine trial;
  apply_text(old + added, path, trial);
  if (!(std::ofstream(path, std::ios::app | std::ios::binary) << added << std::flush))
    throw Failure("cannot write `{}`: {}", path.string(), std::strerror(errno));
}

}  // namespace warpsan::cli
