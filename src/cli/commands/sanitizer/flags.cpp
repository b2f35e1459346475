#include "cli/commands/sanitizer/flags.h"

#include <algorithm>
#include <array>

#include "cli/failure.h"
#include "cli/values.h"
#include "support/nearest.h"
#include "support/pattern.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

using namespace std::string_literals;
using Flags = SanitizerFlags;
using Value = const std::string&;

struct Flag {
  std::string_view name;
  void (*apply)(Flags& flags, Value value) = nullptr;
  bool is_switch = false;  ///< Older releases wanted a yes or a no after it.
};

/// They tune how a GPU is watched, or ask for a check that warpsan always makes.
constexpr std::string_view kIgnored =
    "backtrace-short check-api-memory-access check-bulk-copy check-deprecated-instr check-device-heap "
    "check-exit-code check-warpgroup-mma coredump-behavior coredump-name demangle destroy-on-device-error "
    "flush-to-disk force-synchronization-limit initcheck-address-space language launch-timeout max-connections "
    "missing-barrier-init-is-fatal num-callers-device num-callers-host num-cuda-barriers nvtx padding port "
    "racecheck-continue-on-deadlock racecheck-deadlock-timeout racecheck-detect-level racecheck-memcpy-async "
    "racecheck-num-workers racecheck-report racecheck-trace-sync report-device-side-allocation-failure "
    "show-backtrace strip-paths target-processes-filter track-stream-ordered-races unused-memory-threshold";
constexpr std::string_view kIgnoredSwitches =
    "binary-patching check-cache-control force-blocking-launches ignore-getprocaddress-notfound kill "
    "print-session-details";
constexpr std::string_view kRefusedSwitches =
    "check-optix check-optix-leaks detect-missing-module-unload generate-coredump read save support-32bit "
    "track-unused-memory xml mode preload-library";

bool is_yes(Value value) { return parse_choice("this switch", value, {"no"s, "yes"s}) == 1; }

std::string as_literal(std::string_view text) {
  std::string pattern;
  for (const char letter : text) {
    if (std::string_view("^.[$()|*+?{\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

void add_kernels(std::string& patterns, Value filters) {
  for (const std::string_view filter : split(filters, ',')) {
    const std::string_view key = filter.substr(0, filter.find('='));
    const std::string_view value = filter.substr(std::min(key.size() + 1, filter.size()));
    std::string pattern;
    if (key == "kne" || key == "kernel_name") pattern = "^" + as_literal(value) + "$";
    if (key == "kns" || key == "kernel_substring") pattern = as_literal(value);
    if (key == "regex") pattern = value;
    if (value.empty() || pattern.empty())
      throw Failure("a kernel filter is kne=NAME, kns=PART or regex=PATTERN, not `{}`", filter);
    if (!Pattern(pattern).is_valid()) throw Failure("`{}` is no regular expression", value);
    patterns += fmt::format("{}({})", patterns.empty() ? "" : "|", pattern);
  }
}

uint64_t parse_count(std::string_view flag, Value text) {
  return parse_number<uint64_t>(text, 0, UINT64_MAX, fmt::format("{} takes a whole number", flag));
}

void set_skipped(Flags& flags, Value count) { flags.launches.skipped = parse_count("--launch-skip", count); }
void set_most(Flags& flags, Value count) { flags.launches.most = parse_count("--launch-count", count); }
void add_included(Flags& flags, Value filters) { add_kernels(flags.launches.included, filters); }
void add_excluded(Flags& flags, Value filters) { add_kernels(flags.launches.excluded, filters); }

constexpr auto kFlags = std::to_array<Flag>({
    {"tool",
     [](Flags& flags, Value name) {
       flags.style.tool = static_cast<report::SanitizerTool>(
           parse_choice("--tool", name, {"memcheck", "racecheck", "initcheck", "synccheck"}));
     }},
    {"leak-check",
     [](Flags& flags, Value how) {
       flags.style.counts_leaks = parse_choice("--leak-check", how, {"no"s, "full"s}) == 1;
     }},
    {"report-api-errors",
     [](Flags& flags, Value which) {
       flags.style.counts_api_errors =
           parse_choice("--report-api-errors", which, {"no", "explicit", "extended", "all"}) != 0;
     }},
    {"error-exitcode",
     [](Flags& flags, Value status) {
       flags.error_status = parse_number(status, -255, 255, "--error-exitcode takes a number up to 255");
     }},
    {"log-file", [](Flags& flags, Value path) { flags.log_file = path; }},
    {"suppressions", [](Flags& flags, Value path) { flags.suppression_files.push_back(path); }},
    {"prefix", [](Flags& flags, Value prefix) { flags.style.prefix = prefix; }},
    {"print-limit", [](Flags& flags, Value count) { flags.style.most_printed = parse_count("--print-limit", count); }},
    {"print-level",
     [](Flags& flags, Value level) {
       flags.style.shows_warnings = parse_choice("--print-level", level, {"info", "warn", "error", "fatal"}) < 2;
     }},
    {"target-processes",
     [](Flags& flags, Value which) {
       flags.checks_children = parse_choice("--target-processes", which, {"application-only"s, "all"s}) == 1;
     }},
    {"require-cuda-init", [](Flags& flags, Value answer) { flags.requires_cuda = is_yes(answer); }},
    {"kernel-name", add_included},
    {"kernel-regex", add_included},
    {"filter", add_included},
    {"kernel-name-exclude", add_excluded},
    {"kernel-regex-exclude", add_excluded},
    {"launch-skip", set_skipped},
    {"launch-count", set_most},
    {"quiet", [](Flags& flags, Value answer) { flags.style.is_quiet = is_yes(answer); }, true},
    {"help", [](Flags& flags, Value) { flags.wants_help = true; }, true},
    {"version", [](Flags& flags, Value) { flags.wants_version = true; }, true},
});

constexpr auto kLetters = std::to_array<std::pair<char, std::string_view>>(
    {{'s', "launch-skip"}, {'c', "launch-count"}, {'q', "quiet"}, {'h', "help"}, {'v', "version"}, {'V', "version"}});

bool is_listed(std::string_view list, std::string_view name) { return std::ranges::count(split(list, ' '), name) != 0; }

Flag flag_named(const std::string& name) {
  if (const auto* found = std::ranges::find(kFlags, name, &Flag::name); found != kFlags.end()) return *found;
  if (is_listed(kIgnored, name) || is_listed(kIgnoredSwitches, name))
    return {name, [](Flags&, Value) {}, is_listed(kIgnoredSwitches, name)};
  if (is_listed(kRefusedSwitches, name)) return {name, nullptr, true};
  std::vector<std::string> known(kFlags.size());
  std::ranges::transform(kFlags, known.begin(), [](const Flag& flag) { return std::string(flag.name); });
  const std::vector<std::string> near = nearest_names(name, known, 1);
  throw Failure("compute-sanitizer has no option `--{}`{}", name,
                near.empty() ? "" : fmt::format("; did you mean `--{}`?", near.front()));
}

/// "-s3" as "--launch-skip=3".
std::string in_long_form(const std::string& word) {
  for (const auto& [letter, name] : kLetters) {
    if (word[1] == letter) return fmt::format("--{}{}{}", name, word.size() > 2 ? "=" : "", word.substr(2));
  }
  return word.starts_with("--") ? word : "-" + word;
}

}  // namespace

SanitizerFlags parse_sanitizer_flags(std::vector<std::string> words) {
  Flags flags;
  auto next = words.begin();
  while (next != words.end() && next->starts_with('-')) {
    const std::string word = in_long_form(*next++);
    if (word == "--") break;
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals).substr(2);
    const Flag flag = flag_named(name);
    std::string value = "yes";
    if (equals != std::string::npos) {
      value = word.substr(equals + 1);
    } else if (next != words.end() && (!flag.is_switch || *next == "yes" || *next == "no")) {
      value = *next++;
    } else if (!flag.is_switch) {
      throw Failure("--{} needs a value", name);
    }
    if (flag.apply != nullptr) {
      flag.apply(flags, value);
    } else if (value != "no") {
      throw Failure("warpsan cannot stand in for compute-sanitizer's --{}", name);
    }
  }
  flags.command.assign(next, words.end());
  return flags;
}

}  // namespace warpsan::cli
