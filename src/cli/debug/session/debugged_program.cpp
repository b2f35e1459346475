#include "cli/debug/session/debugged_program.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

namespace warpsan::cli::debug {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kGlance = 20ms;
// So long a block gets to end after an interrupt, and host code to launch a kernel.
constexpr Clock::duration kGrace = 200ms;

}  // namespace

DebuggedProgram::DebuggedProgram(const Target& target, const RunSettings& settings,
                                 const std::vector<std::string>& arguments, Streams streams)
    : signals_(
          reinterpret_cast<remote::Signals*>(findings::map_memory_file(signals_file_.address(), sizeof *signals_))),
      judge_(inbox_, settings.suppressions),
      tree_(start(target, settings, arguments, streams)) {
  desk_.open([this](findings::ScopeId test) { return judge_.report_on(test); });
}

ProcessTree DebuggedProgram::start(const Target& target, const RunSettings& settings,
                                   const std::vector<std::string>& arguments, Streams streams) {
  export_settings(settings, inbox_, nullptr);
  setenv(remote::kSignalsVariable, signals_file_.address().c_str(), 1);
  signals_->plan_version = UINT64_MAX;
  fcntl(socket_.descriptor(), F_SETFL, O_NONBLOCK);
  std::vector<std::string> words{target.command().front()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return {target.program(), words, [&] {
            std::signal(SIGINT, SIG_IGN);  // The terminal sends it to the program too.
            dup2(streams.input, STDIN_FILENO);
            dup2(streams.output, STDOUT_FILENO);
            dup2(streams.error, STDERR_FILENO);
          }};
}

DebuggedProgram::~DebuggedProgram() {
  if (!has_ended_) {
    ProcessTree::send(SIGKILL);
    tree_.stop();
  }
  findings::unmap_memory_file(signals_, sizeof *signals_);
}

void DebuggedProgram::cancel_interrupt() {
  repeated_at_.reset();
  signals_->interrupt = false;
}

std::optional<remote::Event> DebuggedProgram::listen() {
  std::vector<pollfd> sources{{ProcessTree::signal_descriptor(), POLLIN}, {socket_.descriptor(), POLLIN}};
  for (const remote::Link& link : links_) sources.push_back({link.socket(), POLLIN});
  poll(sources.data(), sources.size(), kGlance.count());
  auto source = sources.begin() + 2;
  for (auto link = links_.begin(); source != sources.end(); ++source) {
    try {
      speaker_ = &*link;
      if (source->revents != 0) return link->receive_event();
      ++link;
    } catch (const remote::LinkLost&) {
      link = links_.erase(link);
    }
  }
  speaker_ = nullptr;
  if (const int client = socket_.accept(); client >= 0) links_.emplace_back(client);
  return std::nullopt;
}

std::variant<remote::Event, Ending, DebuggedProgram::Frozen> DebuggedProgram::wait(std::atomic<bool>& is_interrupted) {
  if (std::exchange(is_frozen_, false)) ProcessTree::send(SIGCONT);
  while (true) {
    if (const std::optional<Ending> ending = tree_.wait(0s)) {
      has_ended_ = ending->cause != Ending::Cause::interrupt;
      if (has_ended_ || ending->number != SIGINT) return *ending;
      is_interrupted = true;
    }
    const Clock::time_point now = Clock::now();
    if (is_interrupted && (!repeated_at_ || now - *repeated_at_ > kGrace)) {
      // Nobody has taken the last one, so no kernel has run since.
      if (repeated_at_ && signals_->interrupt && !inbox_.launch_is_running()) {
        ProcessTree::send(SIGSTOP);
        is_frozen_ = true;
        speaker_ = nullptr;
        return Frozen{};
      }
      repeated_at_ = now;
      signals_->interrupt = true;
    }
    if (std::optional<remote::Event> event = listen()) return std::move(*event);
  }
}

}  // namespace warpsan::cli::debug
