#include "cli/debug/dap/launch.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "cli/debug/dap/arguments.h"
#include "cli/run/nvcc.h"
#include "support/argv.h"
#include "support/files.h"
#include "support/text.h"

namespace warpsan::cli::debug::dap {
namespace {

using Words = std::vector<std::string>;

void set_environment(const Json& variables) {
  if (!variables.is_object() && !variables.empty()) throw Failure("`env` must be an object of names and values");
  for (const auto& [name, value] : variables.items()) {
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if ((value.is_null() ? unsetenv(name.c_str()) : setenv(name.c_str(), text.c_str(), 1)) != 0)
      throw Failure("`{}` cannot be the name of a variable", name);
  }
}

/// All that comes before the program, if one was named.
Words own_options(const CommandLine& own) {
  const std::string text = contents_of_file("/proc/self/cmdline");
  const std::vector<std::string_view> all = split(text, '\0');
  Words words(all.begin(), all.end() - 1 - std::ssize(own.words));
  if (words.back() == "--") words.pop_back();
  return words;
}

Words program_words(const CommandLine& own, const Json& arguments) {
  const auto program = given_argument<std::string>(arguments, "program");
  if (!program && own.words.empty()) throw Failure("the launch configuration must name a `program`");
  Words words = program ? Words{*program} : own.words;
  const auto append = [&](const char* name) {
    std::ranges::move(argument(arguments, name, Words()), std::back_inserter(words));
  };
  if (is_source_file(words.front()) && std::ranges::count(words, "--") == 0) {
    append("nvccFlags");
    words.emplace_back("--");
  }
  append("args");
  return words;
}

}  // namespace

CommandLine prepare_launch(const CommandLine& own, const Json& arguments) {
  const std::string folder = argument(arguments, "cwd", std::string());
  if (!folder.empty() && chdir(folder.c_str()) != 0)
    throw Failure("cannot change to the folder `{}`: {}", folder, std::strerror(errno));
  set_environment(arguments.value("env", Json()));
  const std::string input = argument(arguments, "stdin", std::string());
  if (!input.empty() && std::freopen(input.c_str(), "r", stdin) == nullptr)
    throw Failure("cannot read `{}`: {}", input, std::strerror(errno));

  Words words = own_options(own);
  std::ranges::move(argument(arguments, "options", Words()), std::back_inserter(words));
  words.emplace_back("--");
  const Words program = program_words(own, arguments);
  words.insert(words.end(), program.begin(), program.end());
  optind = 1;
  CommandLine line = parse_command_line(static_cast<int>(words.size()), argv_of(words).data());
  if (line.words != program || line.action != own.action || line.options.trace)
    throw Failure(R"(`options` may hold only warpsan's options for a run, such as ["--device", "h100"])");
  return line;
}

}  // namespace warpsan::cli::debug::dap
