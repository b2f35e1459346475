#include "cli/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "cli/failure.h"
#include "cli/manual.h"
#include "cli/run/devices.h"
#include "cli/values.h"

namespace warpsan::cli {
namespace {

using findings::Options;
using Value = const std::string&;

constexpr unsigned kMostJobs = 1024, kMostSeeds = 10'000;
constexpr bool kSetting = true;
constexpr std::array<std::string_view, 3> kStreamOrders = {"eager", "late", "reversed"};

bool is_word(Value text, std::string_view word) { return lower_case(text) == word; }

void set_seed(CommandLine& line, Value text) {
  line.options.seed = parse_number<uint64_t>(text, 0, UINT64_MAX, "--seed takes a whole number");
  // Only on one thread do blocks take their turns in the same order every time.
  if (line.options.workers == 0) line.options.workers = 1;
}

std::optional<uint32_t> parse_fill(Value text) {
  if (is_word(text, "nan")) return std::nullopt;
  if (is_word(text, "zero") || is_word(text, "zeros") || text == "0") return 0;
  const bool has_eight_digits = text.size() == 10 && is_word(text.substr(0, 2), "0x");
  if (const auto word = has_eight_digits ? whole_number(text.substr(2), 16) : std::nullopt) return word;
  throw Failure("--fill takes nan, zero, or a word of eight hex digits such as 0x7f7f7f7f, not `{}`", text);
}

std::string fill_in(const Options& options) {
  if (!options.fill) return "nan";
  return *options.fill == 0 ? "zero" : fmt::format("{:#010x}", *options.fill);
}

void set_factors(CommandLine& line, Value list) {
  line.plan.factors.clear();
  for (const std::string_view item : split(list, ',')) {
    const auto factor = static_cast<report::Factor>(
        parse_choice("--only", item, {report::kFactorNames.begin(), report::kFactorNames.end()}));
    if (std::ranges::count(line.plan.factors, factor) == 0) line.plan.factors.push_back(factor);
  }
}

/// "3", "3-5" or "3-".
std::pair<uint64_t, uint64_t> parse_range(std::string_view text, uint64_t least, std::string_view requirement) {
  const size_t dash = text.find('-');
  const auto first = parse_number<uint64_t>(trimmed(text.substr(0, dash)), least, UINT64_MAX, requirement);
  if (dash == std::string_view::npos) return {first, first};
  const std::string_view last = trimmed(text.substr(dash + 1));
  return {first, last.empty() ? UINT64_MAX : parse_number<uint64_t>(last, first, UINT64_MAX, requirement)};
}

findings::LaunchPattern parse_launches(std::string_view option, Value text) {
  findings::LaunchPattern pattern{std::string(trimmed(text))};
  if (const size_t colon = text.rfind(':'); colon != std::string::npos && (colon == 0 || text[colon - 1] != ':')) {
    pattern.kernel = trimmed(std::string_view(text).substr(0, colon));
    std::tie(pattern.first, pattern.last) = parse_range(
        text.substr(colon + 1), 1, fmt::format("{} counts launches from 1, as in `scale:3` or `scale:3-5`", option));
  }
  if (pattern.kernel.empty()) throw Failure("{} takes the name of a kernel, or `all`", option);
  if (is_word(pattern.kernel, findings::LaunchPattern::kAnyKernel)) pattern.kernel = lower_case(pattern.kernel);
  return pattern;
}

void set_blocks(CommandLine& line, Value text) {
  const auto [first, last] = parse_range(text, 0, "--blocks takes a block's number or a rising range, such as 0-15");
  line.options.blocks = {first, last};
}

constexpr auto kOptions = std::to_array<Option>({
    {"device", "NAME[,NAME...]",
     "the GPUs to model (default: one that can run the program):\n"
     "a name that `warpsan doctor --devices` lists, or a profile file",
     [](CommandLine& line, Value list) { line.options.devices = parse_devices(list); }, kSetting,
     [](const Options& options) { return fmt::to_string(fmt::join(options.devices, ",")); }},
    {"driver", "VERSION", "the NVIDIA driver to model, such as 535 or 550.54 (default: the profile's)",
     [](CommandLine& line, Value version) { line.options.driver = parse_driver(version); }, kSetting,
     [](const Options& options) { return options.driver; }},
    {"os", "linux|windows", "whose rules for managed memory to follow (default: the profile's)",
     [](CommandLine& line, Value name) { line.options.system = parse_system(name); }, kSetting,
     [](const Options& options) { return options.system; }},
    {"seed", "N",
     "choose an order of blocks, warps and lanes, and repeat it exactly:\n1 is rising, and 2 falling (default: 1)",
     set_seed, kSetting, [](const Options& options) { return std::to_string(options.seed); }},
    {"fill", "nan|zero|0xWORD", "what memory holds until it is written (default: nan)",
     [](CommandLine& line, Value word) { line.options.fill = parse_fill(word); }, kSetting, fill_in},
    {"streams", "eager|late|reversed",
     "when the work of streams is done: eager, at once (the default); late, when\n"
     "the host waits for it; or reversed, at any wait, the newest first",
     [](CommandLine& line, Value order) {
       line.options.streams = static_cast<findings::StreamOrder>(
           parse_choice("--streams", order, {kStreamOrders.begin(), kStreamOrders.end()}));
     },
     kSetting,
     [](const Options& options) { return std::string(kStreamOrders.at(static_cast<size_t>(options.streams))); }},
    {"jobs", "N", "CPU threads for each kernel (default: one for each core; 1 with --seed)",
     [](CommandLine& line, Value count) {
       line.options.workers =
           parse_number(count, 1U, kMostJobs, fmt::format("--jobs takes a number from 1 to {}", kMostJobs));
     },
     kSetting, [](const Options& options) { return options.workers > 1 ? std::to_string(options.workers) : ""; }, 'j'},
    {"blocks", "N[-M]", "replay only these blocks, for `gpu` and captures; x counts fastest", set_blocks},
    {"trace", "[=FILE]", "list every CUDA call and launch, on standard error or in FILE",
     [](CommandLine& line, Value path) { std::tie(line.options.trace, line.trace_path) = std::pair(true, path); }},
    {"json", "FILE", "also write the findings to FILE, to standard output for -,\nor to a new file in FOLDER/",
     [](CommandLine& line, Value path) { line.json_path = path; }},
    {"sarif", "FILE", "the same, in SARIF 2.1", [](CommandLine& line, Value path) { line.sarif_path = path; }},
    {"html", "FILE", "the same, as one web page", [](CommandLine& line, Value path) { line.html_path = path; }},
    {"config", "FILE", "options and suppressions (default: the nearest warpsan.toml)",
     [](CommandLine& line, Value path) { line.config = path; }},
    {"require", "launch|call|nothing",
     "what a run must do to count as checked (default: a CUDA call;\na launch for a suite with a listener, and for "
     "`report`)",
     [](CommandLine& line, Value what) {
       line.required = static_cast<Required>(parse_choice("--require", what, {"nothing", "call", "launch"}));
     },
     kSetting},
    {"timeout", "SECONDS", "stop the program after this long, and keep the findings",
     [](CommandLine& line, Value time) {
       line.timeout.emplace(parse_number(time, 1e-3, 1e9, "--timeout takes a positive number of seconds"));
     },
     kSetting},
    {"color", "auto|always|never", "(default: auto, which is on a terminal and without NO_COLOR)",
     [](CommandLine& line, Value when) {
       const size_t choice = parse_choice("--color", when, {"auto", "always", "never"});
       line.color = choice == 0 ? std::nullopt : std::optional(choice == 1);
     },
     kSetting},
    {"completion", "bash|zsh|fish", "print that shell's completions",
     [](CommandLine& line, Value shell) {
       parse_choice("--completion", shell, {"bash", "zsh", "fish"});
       line.shell = lower_case(shell);
       line.action = print_completion;
     }},
    {"man", "", "print the manual page", [](CommandLine& line, Value) { line.action = print_man_page; }},
    {"version", "", "print the version", [](CommandLine& line, Value) { line.action = print_version; }},
    {"help", "", "print this help", [](CommandLine& line, Value) { line.action = print_help; }, false, nullptr, 'h'},

    {"only", "FACTOR[,...]", "vary only these of order, fill, streams and device", set_factors, false, nullptr, 0,
     "vary"},
    {"seeds", "N", "how many other orders to try (default: 3)",
     [](CommandLine& line, Value count) {
       line.plan.seeds =
           parse_number(count, 1U, kMostSeeds, fmt::format("--seeds takes a number from 1 to {}", kMostSeeds));
     },
     false, nullptr, 0, "vary"},
    {"against", "NAME[,NAME...]", "the other devices to try (default: a few that differ most)",
     [](CommandLine& line, Value list) { line.plan.devices = parse_devices(list); }, false, nullptr, 0, "vary"},

    {"check", "KERNEL[:N[-M]]", "replay these launches of a kernel, or of `all`, with every check on",
     [](CommandLine& line, Value which) { line.gpu.checked.push_back(parse_launches("--check", which)); }, false,
     nullptr, 0, "gpu"},
    {"compare", "", "replay each launch, or those of --check, and compare the results",
     [](CommandLine& line, Value) { line.gpu.compares = true; }, false, nullptr, 0, "gpu"},
    {"keep", "KERNEL[:N[-M]]", "keep that kernel's latest inputs, so that a fault needs no second run",
     [](CommandLine& line, Value which) { line.gpu.kept.push_back(parse_launches("--keep", which)); }, false, nullptr,
     0, "gpu"},
    {"capture", "FILE", "save the launch that faults, or else the first chosen one with a finding",
     [](CommandLine& line, Value path) { line.capture_path = path; }, false, nullptr, 0, "gpu"},

    {"ex", "COMMAND", "run this command first; as often as you like",
     [](CommandLine& line, Value command) { line.debugger_commands.push_back(command); }, false, nullptr, 0, "debug"},
    {"command", "FILE", "run the commands in FILE first",
     [](CommandLine& line, Value path) { line.debugger_commands.push_back("source " + path); }, false, nullptr, 'x',
     "debug"},
    {"batch", "", "quit after those", [](CommandLine& line, Value) { line.is_batch = true; }, false, nullptr, 0,
     "debug"},
    {"dap", "", "speak the Debug Adapter Protocol to an editor",
     [](CommandLine& line, Value) { line.speaks_dap = true; }, false, nullptr, 0, "debug"},

    {"devices", "", "list the built-in profiles", [](CommandLine& line, Value) { line.lists_devices = true; }, false,
     nullptr, 0, "doctor"},
});

}  // namespace

std::string Option::synopsis() const {
  return fmt::format("{}--{}{}{}", letter != 0 ? fmt::format("-{}, ", letter) : "", name, needs_value() ? " " : "",
                     value);
}

std::span<const Option> all_options() { return kOptions; }

bool is_own_option(const std::string& word) {
  return std::ranges::any_of(kOptions, [&](const Option& known) {
    return !known.value.empty() && word.substr(0, word.find('=')) == fmt::format("--{}", known.name);
  });
}

std::string option_words(const Options& options, const Options* base) {
  std::vector<std::string> words;
  for (const Option& option : kOptions) {
    if (option.value_in == nullptr) continue;
    const std::string value = option.value_in(options);
    // Even the default seed makes a run repeat exactly.
    const bool is_needed = base == nullptr && option.apply == set_seed;
    if (is_needed || value != option.value_in(base != nullptr ? *base : Options{}))
      words.push_back(fmt::format("--{} {}", option.name, shell_word(value)));
  }
  return fmt::to_string(fmt::join(words, " "));
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  // Reports print no control characters, so those are written as $'\011'.
  std::string quoted = "'";
  for (const char c : word) {
    if (std::iscntrl(static_cast<unsigned char>(c)) != 0) {
      quoted += fmt::format("'$'\\{:03o}''", static_cast<int>(c));
    } else {
      quoted += c == '\'' ? R"('\'')" : std::string(1, c);
    }
  }
  return quoted + "'";
}

}  // namespace warpsan::cli
