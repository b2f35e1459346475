#include "findings/transport/channel.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <mutex>
#include <system_error>
#include <unordered_map>

#include "findings/gist.h"
#include "findings/host_stack.h"
#include "findings/options.h"
#include "findings/report_hook.h"
#include "findings/transport/shared_log.h"
#include "support/wire.h"

namespace warpsan::findings {
namespace {

using Topic = SharedLog::Topic;

constexpr unsigned kMostVariants = 100;

struct BytesHash {
  using is_transparent = void;
  size_t operator()(std::string_view bytes) const { return std::hash<std::string_view>{}(bytes); }
};
using RecordsByBytes = std::unordered_map<std::string, SharedLog::RecordId, BytesHash, std::equal_to<>>;

std::atomic<int> launches_in_this_process = 0;

/// Ctrl-C reaches the program as well as the launcher. A running launch must outlive it to say where it was.
void on_interrupt(int signal) {
  if (launches_in_this_process > 0) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void defer_interrupts_during_launches() {
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == SIG_DFL) std::signal(SIGINT, on_interrupt);
}

Channel* connect_to_launcher() {
  const char* address = std::getenv(kChannelVariable);
  try {
    if (address != nullptr) return new Channel(address);
    std::fputs("warpsan: libwarpsan.so works only in a program that warpsan started\n", stderr);
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "warpsan: this process cannot reach the warpsan that started it: %s\n", error.what());
  }
  std::_Exit(kFailureStatus);
}

}  // namespace

struct Channel::State {
  explicit State(const std::string& address) : log(address), counters(log.counters()) {
    if (const char* inherited = std::getenv(kScopeVariable)) scope = std::strtoul(inherited, nullptr, 10);
  }

  SharedLog::RecordId send(Topic topic, const auto& message, uint64_t times = 1) {
    const std::string payload = encode(message);
    const std::scoped_lock lock(mutex);
    const auto [entry, is_new] = sent.try_emplace(static_cast<char>(topic) + payload);
    if (!is_new) {
      log.repeat(entry->second, times);
      return entry->second;
    }
    const SharedLog::RecordId id = entry->second = log.append(topic, payload);
    if (id == 0) sent.erase(entry);
    if (times > 1) log.repeat(id, times - 1);
    return id;
  }

  /// A mistake in a long loop would otherwise fill the log with findings that the report merges anyway.
  FindingId send_finding(const Finding& finding) {
    std::unique_lock lock(mutex);
    Variants& variants = variants_by_gist[Gist::of(finding)];
    if (variants.count == kMostVariants) {
      log.repeat(variants.latest, 1);
      return variants.latest;
    }
    lock.unlock();
    const FindingId id = send(Topic::finding, finding);
    lock.lock();
    if (id > variants.latest && variants.count < kMostVariants) variants = {variants.count + 1, id};
    return id;
  }

  void note_sighting(FindingId finding, uint64_t times) {
    if (scope == 0) return;
    send(Topic::sighting, Sighting{scope, finding}, times);
    ++counters.scope_news;
  }

  void set_scope(ScopeId innermost) {
    scope = innermost;
    setenv(kScopeVariable, std::to_string(innermost).c_str(), 1);
  }

  struct Variants {
    unsigned count = 0;
    FindingId latest = 0;
  };

  struct OpenScope {
    ScopeId id, outer;
    uint64_t news_before;
  };

  SharedLog log;
  SharedLog::Counters& counters;
  std::mutex mutex;
  RecordsByBytes sent, stacks;
  std::unordered_map<std::string, Variants> variants_by_gist;
  std::unordered_map<StackId, HostFrame> kernel_frames;
  std::atomic<ScopeId> scope = 0;
  std::vector<OpenScope> open_scopes;
};

Channel& Channel::instance() {
  static Channel* const channel = [] {
    Channel* connected = connect_to_launcher();
    static std::mutex& mutex = connected->state_->mutex;
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
    defer_interrupts_during_launches();
    return connected;
  }();
  return *channel;
}

Channel::Channel(const std::string& address) : state_(std::make_unique<State>(address)) {}

Channel::~Channel() = default;

StackId Channel::capture_stack() {
  const RawStack stack = RawStack::capture();
  {
    const std::scoped_lock lock(state_->mutex);
    if (const auto known = state_->stacks.find(stack.bytes()); known != state_->stacks.end()) return known->second;
  }
  const StackId id = name_stack(stack.by_module());
  const std::scoped_lock lock(state_->mutex);
  state_->stacks.emplace(stack.bytes(), id);
  return id;
}

StackId Channel::name_stack(const HostStack& stack) { return state_->send(Topic::stack, stack); }

StackId Channel::stack_in_kernel(const DeviceSite& site, StackId launch) {
  auto& frames = state_->kernel_frames;
  {
    const std::scoped_lock lock(state_->mutex);
    for (auto outer = frames.find(launch); outer != frames.end(); outer = frames.find(outer->second.launch)) {
      if (outer->second.site == site) return outer->first;
    }
  }
  const HostStack stack{{.site = site, .launch = launch}};
  const StackId id = name_stack(stack);
  const std::scoped_lock lock(state_->mutex);
  if (id != 0) frames.try_emplace(id, stack.front());
  return id;
}

FindingId Channel::report(const Finding& finding) {
  if (const char* only = std::getenv(kOnlyProcessVariable); only != nullptr && only != std::to_string(getpid())) {
    note("the options leave out the findings of a child process");
    return 0;
  }
  ++state_->counters.findings;
  const FindingId id = state_->send_finding(finding);
  state_->note_sighting(id, 1);
  if (const auto hook = after_report.load()) hook(finding);
  return id;
}

void Channel::count_repeat(FindingId finding, uint64_t times) {
  state_->log.repeat(finding, times);
  state_->note_sighting(finding, times);
}

ScopeId Channel::enter(Scope scope) {
  const std::scoped_lock lock(state_->mutex);
  scope.outer = state_->scope;
  scope.process = getpid();
  const ScopeId id = state_->log.append(Topic::scope, encode(scope));
  state_->open_scopes.push_back({id, scope.outer, state_->counters.scope_news});
  if (!scope.expected_kind.empty()) ++state_->counters.scope_news;
  state_->set_scope(id);
  return id;
}

bool Channel::leave(ScopeId scope) {
  const std::scoped_lock lock(state_->mutex);
  auto& open = state_->open_scopes;
  const auto found = std::ranges::find(open, scope, &State::OpenScope::id);
  if (found == open.end()) return false;
  const bool has_news = state_->counters.scope_news != found->news_before;
  state_->set_scope(found->outer);
  open.erase(found, open.end());
  return has_news;
}

void Channel::count_consequence(const Consequence& consequence) { state_->send(Topic::consequence, consequence); }

void Channel::note(const std::string& text) { state_->send(Topic::note, text); }

void Channel::mark_attached() { state_->counters.attached = true; }

void Channel::mark_used() {
  if (!state_->counters.used.load(std::memory_order_relaxed)) state_->counters.used = true;
}

void Channel::count_gpu_launch() { state_->counters.gpu_launches.fetch_add(1, std::memory_order_relaxed); }

void Channel::describe(const Platform& platform) { state_->send(Topic::platform, platform); }

const std::atomic<bool>& Channel::stop_requested() const { return state_->counters.stop_requested; }

std::atomic<uint64_t>& Channel::progress() { return state_->counters.block; }

Channel::RunningLaunch::RunningLaunch(Channel& channel, std::string_view kernel, uint64_t blocks) : channel_(channel) {
  SharedLog::Counters& counters = channel_.state_->counters;
  counters.kernel.at(kernel.copy(counters.kernel.data(), counters.kernel.size() - 1)) = '\0';
  counters.blocks.store(blocks, std::memory_order_relaxed);
  ++launches_in_this_process;
  ++counters.launches;
  ++counters.running_launches;
}

Channel::RunningLaunch::~RunningLaunch() {
  const bool stopping = channel_.stop_requested();
  if (stopping) std::fflush(stdout);
  SharedLog::Counters& counters = channel_.state_->counters;
  --counters.running_launches;
  if (counters.progress_is_shown && counters.progress_is_shown.exchange(false))
    std::ofstream("/dev/tty") << kClearProgress;
  --launches_in_this_process;
  if (stopping) std::_Exit(128 + SIGINT);
}

}  // namespace warpsan::findings
