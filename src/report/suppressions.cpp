#include "report/suppressions.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "report/wording.h"
#include "support/rewriting.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

bool fits(const std::string& pattern, const std::string& text) {
  std::string escaped;
  for (const char letter : pattern) escaped += letter == '*' ? std::string("*") : std::string{'\\', letter};
  return pattern.empty() || fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

/// Without its template's arguments and its parameters.
std::string bare(const std::string& function) {
  const std::string name = replaced(function, "(anonymous namespace)::", "");
  return name.substr(0, name.find_first_of("<("));
}

bool fits_function(const std::string& pattern, const std::string& function) {
  return fits(pattern, function) || fits(pattern, bare(function));
}

std::string without_spaces(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return packed;
}

bool fits_frame(const Suppression& suppression, const Frame& frame, Sources& sources) {
  const std::string file = std::filesystem::path(frame.file).lexically_normal();
  return (fits(suppression.file, file) || fits("*/" + suppression.file, file)) &&
         fits_function(suppression.function, frame.function) &&
         (suppression.line == 0 || suppression.line == frame.line) &&
         (suppression.code.empty() || without_spaces(suppression.code) == without_spaces(sources.code(frame)));
}

bool names_place(const Suppression& suppression) {
  return !suppression.file.empty() || !suppression.function.empty() || suppression.line != 0 ||
         !suppression.code.empty();
}

/// The places that are at fault. A finding has several if mistakes on one object were merged.
std::vector<const Label*> sites_of(const Diagnostic& diagnostic) {
  std::vector<const Label*> sites;
  for (const Label& label : diagnostic.labels) {
    const bool is_access = label.role == "read" || label.role == "write" || label.role == "atomic";
    if (is_access || label.role == diagnostic.labels.front().role) sites.push_back(&label);
  }
  return sites;
}

bool fits_heading(const Suppression& suppression, const Diagnostic& diagnostic) {
  if (suppression.test) return suppression.test(diagnostic);
  if (suppression.kind ? suppression.kind != diagnostic.kind : diagnostic.kind == Kind::unsupported) return false;
  const bool is_kernel = fits_function(suppression.kernel, diagnostic.kernel) ||
                         (!diagnostic.algorithm.empty() && fits(suppression.kernel, diagnostic.algorithm));
  return is_kernel && fits(suppression.message, diagnostic.headline);
}

/// Those that fit the finding or a part of it, and whether they leave nothing of it.
struct Cover {
  std::vector<const Suppression*> by;
  bool is_whole = false;
};

Cover cover_of(const Diagnostic& diagnostic, const std::vector<Suppression>& suppressions, Sources& sources) {
  Cover cover;
  std::vector<const Label*> left = sites_of(diagnostic);
  const bool is_race = diagnostic.kind == Kind::data_race || diagnostic.kind == Kind::stream_race;
  const bool is_one_mistake = left.size() <= (is_race ? 2 : 1);
  for (const Suppression& suppression : suppressions) {
    if (!fits_heading(suppression, diagnostic)) continue;
    const auto fits_label = [&](const Label* label) {
      return std::ranges::any_of(label->place.frames,
                                 [&](const Frame& frame) { return fits_frame(suppression, frame, sources); });
    };
    const auto fits_own = [&](const Label& label) { return fits_label(&label); };
    if (names_place(suppression) && std::ranges::none_of(diagnostic.labels, fits_own)) continue;
    cover.by.push_back(&suppression);
    std::erase_if(left, fits_label);
    cover.is_whole |= !names_place(suppression) || is_one_mistake || left.empty();
  }
  return cover;
}

Suppression suppression_at(Suppression suppression, const Frame& frame, Sources& sources) {
  const std::filesystem::path file = std::filesystem::path(short_path(frame.file)).lexically_normal();
  suppression.file = file.is_absolute() ? file.filename() : file;
  suppression.function = bare(frame.function);
  suppression.code = trimmed(sources.code(frame));
  if (suppression.code.empty()) suppression.line = frame.line;
  return suppression;
}

}  // namespace

void suppress(Report& report, const std::vector<Suppression>& suppressions, Sources& sources) {
  if (suppressions.empty()) return;
  std::set<const Suppression*> used;
  const auto mark = [&](Diagnostic& diagnostic) {
    const Cover cover = cover_of(diagnostic, suppressions, sources);
    used.insert(cover.by.begin(), cover.by.end());
    if (cover.is_whole && diagnostic.suppressed_by.empty()) diagnostic.suppressed_by = cover.by.front()->origin;
  };
  std::ranges::for_each(report.suppressed, mark);
  std::ranges::for_each(report.diagnostics, mark);
  const auto moved = std::ranges::stable_partition(report.diagnostics,
                                                   [](const Diagnostic& each) { return each.suppressed_by.empty(); });
  std::ranges::move(moved, std::back_inserter(report.suppressed));
  report.diagnostics.erase(moved.begin(), moved.end());

  report.unused_suppressions.clear();
  for (const Suppression& suppression : suppressions) {
    if (!used.contains(&suppression)) report.unused_suppressions.push_back(suppression.origin);
  }
}

std::vector<Suppression> suppressions_for(const Diagnostic& diagnostic, Sources& sources) {
  Suppression common{.kind = diagnostic.kind,
                     .kernel = diagnostic.algorithm.empty() ? bare(diagnostic.kernel) : diagnostic.algorithm};
  std::vector<Suppression> suppressions;
  for (const Label* site : sites_of(diagnostic)) {
    const std::vector<Frame>& frames = site->place.frames;
    suppressions.push_back(frames.empty() ? common : suppression_at(common, frames.front(), sources));
  }
  if (!suppressions.empty() && std::ranges::all_of(suppressions, names_place)) return suppressions;
  common.message = diagnostic.headline;
  return {common};
}

}  // namespace warpsan::report
