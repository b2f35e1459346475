#include "cli/debug/prompt.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <csignal>
#include <cwchar>
#include <filesystem>
#include <span>
#include <utility>

#include "support/environment.h"
#include "support/text.h"

namespace warpsan::cli::debug {
namespace {

constexpr int kHistoryLines = 1000;
constexpr size_t kMostCompletionsShown = 100, kListWidth = 78;

const char* prompt_for(const Console& console) { return console.is_recording() ? ">" : "(warpsan) "; }

/// XDG Base Directory Specification, XDG_STATE_HOME. Empty if there is nowhere to keep it.
std::string history_file() {
  std::filesystem::path folder = variable("XDG_STATE_HOME");
  if (!folder.is_absolute()) folder = std::filesystem::path(variable("HOME")) / ".local/state";
  std::error_code failure;
  if (folder.is_absolute()) std::filesystem::create_directories(folder / "warpsan", failure);
  return folder.is_absolute() && !failure ? folder / "warpsan/history" : "";
}

}  // namespace

Prompt& Prompt::of(EditLine* editor) {
  void* prompt = nullptr;
  el_get(editor, EL_CLIENTDATA, &prompt);
  return *static_cast<Prompt*>(prompt);
}

Prompt::Prompt(Console& console) : console_(console) {
  if (isatty(STDIN_FILENO) != 1 || isatty(STDOUT_FILENO) != 1) return;
  std::setlocale(LC_CTYPE, "");
  editor_.reset(el_init("warpsan", stdin, stdout, stderr));
  history_.reset(history_init());
  history_file_ = history_file();
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, kHistoryLines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_file_.c_str());

  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_SIGNAL, 1);  // For Ctrl-Z, and a window that changes its size.
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* own) { return prompt_for(of(own).console_); });
  el_wset(editor, EL_GETCFN, +[](EditLine* own, wchar_t* character) { return of(own).read_character(*character); });
  el_set(editor, EL_ADDFN, "complete", "Complete a word", +[](EditLine* own, int) { return of(own).complete(); });
  using Binding = std::pair<const char*, const char*>;
  for (const auto& [key, action] : {Binding{"^I", "complete"},
                                    {"^R", "em-inc-search-prev"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\\e[3~", "ed-delete-next-char"}}) {
    el_set(editor, EL_BIND, key, action, nullptr);
  }
  el_source(editor, nullptr);
}

Prompt::~Prompt() {
  HistEvent event{};
  if (history_) history(history_.get(), &event, H_SAVE, history_file_.c_str());
}

bool Prompt::read_byte(char& byte) {
  std::array<pollfd, 2> sources{{{ProcessTree::signal_descriptor(), POLLIN}, {STDIN_FILENO, POLLIN}}};
  for (signalfd_siginfo signal{};;) {
    if (poll(sources.data(), sources.size(), -1) < 0) continue;
    if (read(sources[0].fd, &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD) {
      is_cancelled_ = signal.ssi_signo == SIGINT;
      return false;
    }
    if (sources[1].revents != 0) return read(STDIN_FILENO, &byte, 1) == 1;
  }
}

int Prompt::read_character(wchar_t& character) {
  std::mbstate_t state{};
  for (char byte = 0; read_byte(byte);) {
    const size_t result = std::mbrtowc(&character, &byte, 1, &state);
    if (result <= 1) return 1;
    if (result == static_cast<size_t>(-1)) state = {};
  }
  character = 0;
  return 0;
}

unsigned char Prompt::complete() {
  const LineInfo* info = el_line(editor_.get());
  const std::string line(info->buffer, info->cursor);
  const std::vector<std::string> all = console_.complete(line);
  if (all.empty()) return CC_REFRESH_BEEP;
  std::string common = all.front().substr(Console::typed_part(line, all.front()));
  for (const std::string& each : all) {
    const std::string rest = each.substr(Console::typed_part(line, each));
    common.erase(std::ranges::mismatch(common, rest).in1, common.end());
  }
  if (all.size() == 1 && trimmed(line).find(' ') == std::string_view::npos && !line.ends_with(' ')) common += ' ';
  if (!common.empty() || all.size() == 1) {
    el_insertstr(editor_.get(), common.c_str());
    return CC_REFRESH;
  }
  std::string list = "\n";
  for (const std::string& each : std::span(all).first(std::min(all.size(), kMostCompletionsShown)))
    list += (list.size() - list.rfind('\n') + each.size() > kListWidth ? "\n" : "") + each + "  ";
  fmt::print("{}{}\n", list, all.size() > kMostCompletionsShown ? "..." : "");
  return CC_REDISPLAY;
}

std::optional<std::string> Prompt::read_from_terminal() {
  // libedit would show the prompt first, and the terminal would swallow a Ctrl-D that came in between.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  int count = 0;
  const char* typed = el_gets(editor_.get(), &count);
  if (std::exchange(is_cancelled_, false)) {
    el_reset(editor_.get());
    std::puts("^C");
    return "";
  }
  if (typed == nullptr) {
    std::puts("quit");
    return std::nullopt;
  }
  std::string line(trimmed(typed));
  if (line.empty()) return console_.is_recording() ? "" : console_.repeated_line();
  HistEvent event{};
  history(history_.get(), &event, H_ENTER, line.c_str());
  return line;
}

/// Each is written after a prompt, so that the output reads as a terminal's would.
std::optional<std::string> Prompt::read_from_pipe() {
  std::string line;
  char byte = 0;
  while (read_byte(byte) && byte != '\n') line += byte;
  if (byte != '\n' && (line.empty() || is_cancelled_)) return std::nullopt;
  if (!trimmed(line).empty()) fmt::print("{}{}\n", prompt_for(console_), trimmed(line));
  std::fflush(stdout);
  return line;
}

std::optional<std::string> Prompt::read_line() { return editor_ ? read_from_terminal() : read_from_pipe(); }

}  // namespace warpsan::cli::debug
