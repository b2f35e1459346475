#include "cli/run/nvcc.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string_view>

#include "cli/failure.h"
#include "cli/options.h"
#include "cli/run/process_tree.h"
#include "cli/run/programs.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// The first word that is one of the flags, alone or with "=value".
Words::const_iterator find_flag(const Words& words, std::initializer_list<std::string_view> flags) {
  return std::ranges::find_if(
      words, [&](std::string_view word) { return std::ranges::count(flags, word.substr(0, word.find('='))) > 0; });
}

bool has_flag(const Words& words, std::initializer_list<std::string_view> flags) {
  return find_flag(words, flags) != words.end();
}

fs::path find_nvcc() {
  if (const std::optional<fs::path> found = search_path("nvcc")) return *found;
  for (const fs::path& toolkit : {own_toolkit(), fs::path("/usr/local/cuda")}) {
    if (access((toolkit / "bin/nvcc").c_str(), X_OK) == 0) return toolkit / "bin/nvcc";
  }
  throw Failure("building a .cu file needs nvcc, which is not on PATH; `make setup` in warpsan's folder installs it");
}

void check_inputs(const Words& words) {
  for (const std::string& word : words) {
    if (is_own_option(word) && word != "--keep")  // nvcc has that too.
      throw Failure("`{}` must come before the source files; what follows them goes to nvcc", word);
    if (word.starts_with('-') || !is_source_file(word)) continue;
    if (access(word.c_str(), R_OK) != 0) throw Failure("cannot read `{}`: {}", word, std::strerror(errno));
    // nvcc passes the full path to a shell, inside double quotes.
    const std::string path = fs::absolute(word).string() + fs::canonical(word).string();
    if (const size_t at = path.find_first_of("$`\"\\\n"); at != std::string::npos) {
      throw Failure("nvcc cannot safely build `{}`, because its path contains {}; rename it", word,
                    path[at] == '\n' ? "a line break" : path.substr(at, 1));
    }
  }
  if (const auto flag = find_flag(words, {"-c", "-dc", "-ptx", "-cubin", "-E", "-shared", "-run"});
      flag != words.end()) {
    throw Failure("warpsan builds a whole program and runs it itself, so it cannot pass `{}` to nvcc", *flag);
  }
}

Words default_flags(const Words& words, const Words& targets) {
  Words flags;
  if (!has_flag(words, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"})) flags = targets;
  if (!has_flag(words, {"-g", "--debug"})) flags.emplace_back("-g");
  if (!has_flag(words, {"-G", "--device-debug", "-lineinfo", "--generate-line-info"})) {
    flags.emplace_back(has_flag(words, {"-O", "-O1", "-O2", "-O3", "--optimize", "-dopt", "--dopt"}) ? "-lineinfo"
                                                                                                     : "-G");
  }
  if (fs::path(words.front()).extension() == ".CU") flags.emplace_back("-x=cu");
  return flags;
}

/// Where `-o` puts the program, if it is given.
std::optional<fs::path> chosen_output(const Words& words) {
  const auto flag = find_flag(words, {"-o", "--output-file"});
  if (flag == words.end()) return std::nullopt;
  if (const size_t equals = flag->find('='); equals != std::string::npos) return fs::absolute(flag->substr(equals + 1));
  if (flag + 1 == words.end()) throw Failure("`{}` needs a file name", *flag);
  return fs::absolute(flag[1]);
}

void run_nvcc(const Words& command, const fs::path& folder) {
  ProcessTree nvcc(command.front(), command, [&] {
    setenv("TMPDIR", folder.c_str(), 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);  // Standard output belongs to the program.
  });
  std::optional<Ending> ending;
  while (!ending) ending = nvcc.wait(std::chrono::hours(1));
  if (ending->cause == Ending::Cause::interrupt) {
    nvcc.stop();
    throw Failure("the build was interrupted");
  }
  if (ending->number != 0) throw Failure("nvcc could not build the program");
}

}  // namespace

bool is_source_file(const std::string& path) {
  constexpr std::array kExtensions = {".cu", ".cpp", ".cc", ".cxx", ".c"};
  return std::ranges::count(kExtensions, lower_case(fs::path(path).extension().string())) != 0;
}

Words build(const Words& words, const Words& targets, const fs::path& folder) {
  const auto separator = std::ranges::find(words, "--");
  const Words inputs(words.begin(), separator);
  check_inputs(inputs);

  Words command = default_flags(inputs, targets);
  command.insert(command.begin(), find_nvcc());
  command.insert(command.end(), inputs.begin(), inputs.end());
  const std::optional<fs::path> output = chosen_output(inputs);
  Words program = {output.value_or(folder / fs::path(inputs.front()).stem())};
  if (!output) command.insert(command.end(), {"-o", program.front()});
  run_nvcc(command, folder);

  if (separator != words.end()) program.insert(program.end(), separator + 1, words.end());
  return program;
}

}  // namespace warpsan::cli
