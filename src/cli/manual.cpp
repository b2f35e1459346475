#include "cli/manual.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/options.h"
#include "cli/subcommands.h"
#include "device/profile.h"
#include "report/diagnostic.h"
#include "support/rewriting.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

constexpr std::string_view kPurpose = "runs a CUDA program on the CPU, and finds and explains its bugs";
constexpr std::string_view kStatus =
    "66 if errors were found or the result varies; else 125 if warpsan failed\n"
    "or could not check something; else the program's own.";

std::string synopsis(const Subcommand& each) {
  return fmt::format("{}{}{}", each.name, each.name.empty() ? "" : " ", each.operands);
}

std::string roff(std::string_view text) { return replaced(replaced(text, "-", "\\-"), "\n", " "); }

/// What may follow an option, with spaces between; empty if that is a file or anything.
std::string choices_of(const Option& option) {
  if (option.value.starts_with("NAME")) return fmt::to_string(fmt::join(device::built_in_names(), " "));
  std::vector<std::string_view> words = split(option.value, '|');
  std::erase_if(words, [](std::string_view word) { return word != lower_case(word); });
  return fmt::to_string(fmt::join(words, " "));
}

std::string subcommand_names() {
  std::string names;
  for (const Subcommand& each : subcommands()) names += each.name.empty() ? "" : fmt::format("{} ", each.name);
  return names;
}

void print_for_bash() {
  std::string flags, cases;
  for (const Option& option : all_options()) {
    flags += fmt::format("--{} ", option.name);
    if (option.needs_value()) cases += fmt::format("    --{}) words='{}' ;;\n", option.name, choices_of(option));
  }
  fmt::print(R"(_warpsan() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[COMP_CWORD-1]}} in
{}    explain) words='{}' ;;
    *) if [[ $word == -* ]]; then words='{}'; elif ((COMP_CWORD == 1)); then words='{}'; fi ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _warpsan warpsan
)",
             cases, fmt::join(report::kind_names(), " "), flags, subcommand_names());
}

void print_for_fish() {
  const auto quoted = [](std::string_view text) { return replaced(replaced(text, "\n", " "), "'", "\\'"); };
  for (const Subcommand& each : subcommands()) {
    if (!each.name.empty())
      fmt::print("complete -c warpsan -n __fish_use_subcommand -a {} -d '{}'\n", each.name, quoted(each.summary));
  }
  for (const Option& option : all_options()) {
    const std::string choices = choices_of(option);
    fmt::print("complete -c warpsan -l {} -d '{}'{}{}\n", option.name, quoted(option.help),
               option.needs_value() ? " -r" : "", choices.empty() ? "" : fmt::format(" -f -a '{}'", choices));
  }
}

void print_for_zsh() {
  fmt::print("#compdef warpsan\n_arguments -S \\\n");
  for (const Option& option : all_options()) {
    const std::string choices = choices_of(option);
    const std::string help = replaced(option.help.substr(0, option.help.find_first_of("(:;\n")), "'", "'\\''");
    const std::string value = choices.empty() ? ":value:_files" : fmt::format(":value:({})", choices);
    fmt::print("  '--{}{}[{}]{}' \\\n", option.name, option.needs_value() ? "=" : "", trimmed(help),
               option.needs_value() ? value : "");
  }
  fmt::print("  '1: :{{_alternative \"commands:command:({})\" files:program:_files}}' '*:: :_files'\n",
             subcommand_names());
}

}  // namespace

int print_help(const CommandLine& /*line*/) {
  fmt::print("warpsan {}.\n\nUsage:\n", kPurpose);
  for (const Subcommand& each : subcommands()) fmt::print("  warpsan {:<45}{}\n", synopsis(each), each.summary);
  std::string_view owner = "?";
  for (const Option& option : all_options()) {
    if (std::exchange(owner, option.subcommand) != option.subcommand)
      fmt::print("\nOptions{}{}:\n", owner.empty() ? "" : " of ", owner);
    std::string lead = option.synopsis();
    for (const std::string_view part : split(option.help, '\n'))
      fmt::print("  {:<31}{}\n", std::exchange(lead, ""), part);
  }
  fmt::print("\nExit status: {}\n", kStatus);
  return 0;
}

int print_version(const CommandLine& /*line*/) {
  fmt::print("warpsan {}\n", WARPSAN_VERSION);
  return 0;
}

int print_man_page(const CommandLine& /*line*/) {
  fmt::print(".TH WARPSAN 1 \"\" \"warpsan {}\"\n.SH NAME\nwarpsan \\- {}\n.SH SYNOPSIS\n", WARPSAN_VERSION, kPurpose);
  for (const Subcommand& each : subcommands())
    fmt::print(".TP\n\\fBwarpsan\\fR {}\n{}\n", roff(synopsis(each)), roff(each.summary));
  fmt::print(
      ".SH DESCRIPTION\nOne run, with no GPU, finds memory errors, races, uninitialised values, hangs and failed "
      "calls. "
      "Every process that the program starts is checked, and the report follows on standard error.\n.SH OPTIONS\n");
  for (const Option& option : all_options()) {
    fmt::print(".TP\n\\fB{}\\fR\n{}{}\n", roff(option.synopsis()),
               option.subcommand.empty() ? "" : fmt::format("for {}: ", option.subcommand), roff(option.help));
  }
  fmt::print(
      ".SH EXIT STATUS\n{}\n.SH FILES\n.TP\n.I warpsan.toml\na project's options and suppressions\n"
      ".TP\n.I ~/.cache/warpsan\ncompiled kernels\n.SH SEE ALSO\nThe manual is in \\fIshare/doc/warpsan\\fR.\n",
      roff(kStatus));
  return 0;
}

int print_completion(const CommandLine& line) {
  if (line.shell == "bash") print_for_bash();
  if (line.shell == "zsh") print_for_zsh();
  if (line.shell == "fish") print_for_fish();
  return 0;
}

}  // namespace warpsan::cli
