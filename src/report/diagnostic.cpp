#include "report/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/wording.h"
#include "support/nearest.h"

namespace warpsan::report {
namespace {

constexpr auto kKindNames = std::to_array<std::string_view>({
    "out-of-bounds", "use-after-free",     "misaligned-access",  "invalid-address",
    "host-access",   "uninitialized-read", "invalid-free",       "leak",
    "data-race",     "stream-race",        "barrier-divergence", "warp-mask",
    "deadlock",      "device-assert",      "launch-config",      "no-kernel-image",
    "bad-copy",      "lifecycle",          "api-error",          "unmet-expectation",
    "gpu-fault",     "difference",         "unsupported",
});
static_assert(kKindNames.size() == static_cast<size_t>(Kind::unsupported) + 1);

}  // namespace

std::string_view name_of(Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::vector<std::string> kind_names() { return {kKindNames.begin(), kKindNames.end()}; }

std::optional<Kind> kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, nearest::folded(name), nearest::folded);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<Kind>(found - kKindNames.begin());
}

std::string_view name_of(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

std::string Place::brief() const {
  if (has_line()) return fmt::format("{}:{}", short_path(frames.front().file), frames.front().line);
  if (!frames.empty() && !frames.front().function.empty()) return fmt::format("`{}`", frames.front().function);
  return "an unknown place";
}

std::string Place::key() const {
  std::string key = has_line() ? "" : std::to_string(ptx_line);
  for (const Frame& frame : frames) {
    key += frame.line != 0 ? fmt::format("|{}:{}", frame.file, frame.line)
                           : fmt::format("|{}+{}", frame.function, frame.address);
  }
  return key;
}

std::vector<const Label*> Diagnostic::all_labels() const {
  std::vector<const Label*> all;
  all.reserve(labels.size());
  for (const Label& label : labels) all.push_back(&label);
  for (const Section& section : sections) {
    for (const Label& label : section.labels) all.push_back(&label);
  }
  return all;
}

void add_label(std::vector<Label>& labels, const Label& label) {
  const std::string key = label.place.key();
  const auto is_same = [&](const Label& other) { return other.role == label.role && other.place.key() == key; };
  if (std::ranges::none_of(labels, is_same)) labels.push_back(label);
}

}  // namespace warpsan::report
