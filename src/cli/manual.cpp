#include "cli/manual.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "cli/failure.h"

namespace warpsan::cli {
namespace {

constexpr std::string_view kChecksPage =
#include "checks_page.inc"
    ;

constexpr std::string_view kHeading = "\n## ";

/// The first line of each section sums it up.
std::string list_kinds() {
  std::string list;
  for (size_t at = kChecksPage.find(kHeading); at != std::string_view::npos; at = kChecksPage.find(kHeading, at + 1)) {
    const std::string_view section = kChecksPage.substr(at + kHeading.size());
    const std::string_view kind = section.substr(0, section.find('\n'));
    const std::string_view body = section.substr(kind.size() + 2);
    list += fmt::format("{:<20}{}\n", kind, body.substr(0, body.find('\n')));
  }
  return list + "\nFor an example, the rule and its limits: warpsan explain KIND\n";
}

std::string_view section_on(std::string kind) {
  std::ranges::transform(kind, kind.begin(),
                         [](unsigned char c) { return c == '_' ? '-' : static_cast<char>(std::tolower(c)); });
  const size_t start = kChecksPage.find(fmt::format("{}{}\n", kHeading, kind));
  if (start == std::string_view::npos)
    throw Failure("there is no kind of finding `{}`; `warpsan explain` lists them", kind);
  const std::string_view section = kChecksPage.substr(start + kHeading.size());
  return section.substr(0, section.find(kHeading));
}

}  // namespace

std::string explain_kinds(const std::vector<std::string>& kinds) {
  if (kinds.empty()) return list_kinds();
  std::string text;
  for (const std::string& kind : kinds) text += fmt::format("{}{}", text.empty() ? "" : "\n", section_on(kind));
  return text;
}

}  // namespace warpsan::cli
