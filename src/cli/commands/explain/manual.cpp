#include "cli/commands/explain/manual.h"

#include <algorithm>
#include <charconv>

#include "support/text.h"

namespace warpsan::cli {
namespace {

constexpr std::string_view kChecksPage =
#include "checks_page.inc"
    ;
constexpr std::string_view kErrorsPage =
#include "errors_page.inc"
    ;

struct ToolkitError {
  int code;
  std::string_view name, message;
};

constexpr ToolkitError kRuntimeErrors[] = {
#include <errors.inc>
};
constexpr ToolkitError kDriverErrors[] = {
#include <driver_errors.inc>
};

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0, end = 0; start <= text.size(); start = end + separator.size()) {
    end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
  }
  return parts;
}

std::vector<Topic> sections_of(std::string_view page) {
  std::vector<Topic> sections;
  for (const std::string_view section : split(page, "\n## ")) {
    const size_t end = section.find('\n');
    sections.push_back({section.substr(0, end), section.substr(end + 2)});
  }
  sections.erase(sections.begin());
  return sections;
}

std::optional<int> number_in(std::string_view cell) {
  int number = 0;
  return std::from_chars(cell.begin(), cell.end(), number).ec == std::errc{} ? std::optional(number) : std::nullopt;
}

std::vector<CudaError> read_errors() {
  std::vector<CudaError> errors;
  const std::vector<Topic> sections = sections_of(kErrorsPage);
  for (const std::string_view row : split(kErrorsPage, "\n")) {
    std::vector<std::string_view> cells = split(row, "|");
    std::ranges::transform(cells, cells.begin(), trimmed);
    if (!row.starts_with('|') || !number_in(cells.at(1))) continue;
    CudaError& error = errors.emplace_back(
        CudaError{*number_in(cells[1]), cells.at(2), number_in(cells.at(3)), cells.at(4), cells.at(5)});
    const auto section = std::ranges::find(sections, error.name, &Topic::heading);
    if (section != sections.end()) error.section = section->body;
    for (const ToolkitError& known : kRuntimeErrors) {
      if (known.code == error.code) error.message = known.message;
    }
    for (const ToolkitError& known : kDriverErrors) {
      if (known.code == error.code && known.name != error.name) error.driver_name = known.name;
    }
  }
  return errors;
}

}  // namespace

const std::vector<Topic>& kinds_of_finding() {
  static const std::vector<Topic> kKinds = sections_of(kChecksPage);
  return kKinds;
}

const std::vector<CudaError>& cuda_errors() {
  static const std::vector<CudaError> kErrors = read_errors();
  return kErrors;
}

}  // namespace warpsan::cli
