#include "cli/command_line.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include <span>
#include "cli/config.h"
#include "cli/failure.h"
#include "cli/options.h"
#include "cli/subcommands.h"
#include "cli/terminal.h"
#include "support/environment.h"
#include "support/nearest.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

/// getopt's number for an option with no letter is this plus its row.
constexpr int kFirstRow = 256;

int code_of(const Option& option) {
  return option.letter != 0 ? option.letter : kFirstRow + static_cast<int>(&option - all_options().data());
}

/// The library reads these itself, and takes a word that it does not know for the default.
void check_variable(const char* name, std::initializer_list<const char*> words) {
  const std::string_view value = variable(name);
  if (!value.empty() && std::ranges::count(words, lower_case(value)) == 0)
    throw Failure("{} takes one of {}, not `{}`", name, fmt::join(words, ", "), value);
}

struct Given {
  const Option* option;
  std::string value;
};

[[noreturn]] void reject_option(const std::string& word) {
  std::vector<std::string> known;
  for (const Option& each : all_options()) known.push_back(fmt::format("--{}", each.name));
  const std::vector<std::string> near = nearest_names(word.substr(0, word.find('=')), known, 1);
  if (word.starts_with("--") && !near.empty())
    throw Failure("unknown option `{}`; did you mean `{}`?", word, near.front());
  throw Failure("unknown option `{}`. Flags for nvcc go after the .cu file; see `warpsan --help`", word);
}

/// Gives a word that people type for gdb the form that getopt knows.
void respell(char*& word) {
  using Spelling = std::pair<std::string_view, const char*>;
  for (const auto& [gdbs, ours] : {Spelling{"-ex", "--ex"}, {"-batch", "--batch"}, {"--args", "--"}}) {
    if (word != nullptr && word == gdbs) word = const_cast<char*>(ours);
  }
}

/// doctor's --json need not name a file. A binary may follow it, and must not be overwritten.
void complete_bare_json(std::span<char*> words) {
  for (size_t at = 0; at < words.size() && std::string_view(words[at]) != "--"; ++at) {
    const std::string next = at + 1 < words.size() ? lower_case(words[at + 1]) : "";
    if (std::string_view(words[at]) == "--json" && next != "-" && !next.ends_with(".json"))
      words[at] = const_cast<char*>("--json=-");
  }
}

/// From `optind` to the first word that is no option. Adds each to `given`.
void parse_options(int argc, char** argv, std::vector<Given>& given) {
  // "+" stops at the program's name, and ":" leaves the error messages to us.
  std::string letters = "+:";
  std::vector<option> table;
  for (const Option& each : all_options()) {
    const int has_value = each.needs_value() ? required_argument : optional_argument;
    table.push_back({each.name, each.value.empty() ? no_argument : has_value, nullptr, code_of(each)});
    if (each.letter != 0) letters += fmt::format("{}{}", each.letter, each.needs_value() ? ":" : "");
  }
  table.emplace_back();
  while (true) {
    const int word = optind;
    respell(argv[word]);
    const int code = getopt_long(argc, argv, letters.c_str(), table.data(), nullptr);
    if (code == -1) return;
    if (code == ':') throw Failure("{} needs a value; see `warpsan --help`", argv[word]);
    const auto found = std::ranges::find(all_options(), code, code_of);
    if (found == all_options().end()) reject_option(argv[word]);
    given.push_back({&*found, optarg != nullptr ? optarg : ""});
  }
}

const Subcommand* subcommand_named(std::string_view word) {
  const auto found = std::ranges::find(subcommands(), word, &Subcommand::name);
  return !word.empty() && found != subcommands().end() ? &*found : nullptr;
}

/// warpsan answers to the names of the tools that it stands in for.
bool is_called_as_sanitizer(std::string_view name) {
  return name.ends_with("compute-sanitizer") || name.ends_with("cuda-memcheck");
}

/// Gives the subcommand, and puts its words in `line`.
const Subcommand& split_words(int argc, char** argv, CommandLine& line, std::vector<Given>& given) {
  const Subcommand* named = is_called_as_sanitizer(argv[0]) ? subcommand_named("compute-sanitizer") : nullptr;
  if (named == nullptr) {
    parse_options(argc, argv, given);
    if (optind < argc && std::string_view(argv[optind - 1]) != "--") named = subcommand_named(argv[optind]);
    if (named != nullptr) ++optind;
  }
  if (named != nullptr && named->name == "doctor") complete_bare_json({argv + optind, argv + argc});
  if (named != nullptr && named->words != Subcommand::Words::own) parse_options(argc, argv, given);
  while (named != nullptr && named->words == Subcommand::Words::files && optind < argc &&
         std::string_view(argv[optind - 1]) != "--") {
    line.words.emplace_back(argv[optind++]);
    parse_options(argc, argv, given);
  }
  line.words.insert(line.words.end(), argv + optind, argv + argc);
  return named != nullptr ? *named : subcommands().front();
}

}  // namespace

bool CommandLine::colors(std::FILE* stream) const {
  return color.value_or(is_capable_terminal(stream) && variable("NO_COLOR").empty());
}

CommandLine parse_command_line(int argc, char** argv) {
  CommandLine line;
  std::vector<Given> given;
  const Subcommand& subcommand = split_words(argc, argv, line, given);
  for (const auto& [option, value] : given) {
    if (!option->is_setting) option->apply(line, value);
  }
  if (line.action != nullptr) return line;

  line.action = subcommand.action;
  if (!line.config && subcommand.uses_config) line.config = find_config();
  const bool is_yet_to_be_written =
      subcommand.name == "suppress" && line.config && !std::filesystem::exists(*line.config);
  if (line.config && !is_yet_to_be_written) apply_config(*line.config, line);
  // A project's limit is for its programs, not for compilers or people.
  if (subcommand.name == "build" || subcommand.name == "gdb") line.timeout.reset();
  for (const auto& [option, value] : given) {
    if (!option->subcommand.empty() && option->subcommand != subcommand.name)
      throw Failure("--{} is an option of `warpsan {}`", option->name, option->subcommand);
    if (!subcommand.options.empty() && std::ranges::count(split(subcommand.options, ' '), option->name) == 0)
      throw Failure("`warpsan {}` has no option --{}", subcommand.name, option->name);
    if (option->is_setting) option->apply(line, value);
  }
  if (subcommand.words != Subcommand::Words::program) return line;
  if (line.words.empty() && !line.speaks_dap)
    throw Failure("name a program or a .cu file to check; see `warpsan --help`");
  check_variable("WARPSAN_COMPILE", {"auto", "always", "never"});
  check_variable("WARPSAN_SIMD", {"baseline", "avx2", "avx512"});
  return line;
}

std::string plain_command(const CommandLine& line, const findings::Options& options) {
  std::string command = "warpsan " + option_words(options);
  if (line.words.front().starts_with('-') || subcommand_named(line.words.front()) != nullptr) command += " --";
  for (const std::string& word : line.words) command += " " + shell_word(word);
  return command;
}

}  // namespace warpsan::cli
