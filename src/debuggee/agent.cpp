#include "debuggee/agent.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "debuggee/answers.h"
#include "debuggee/stops/quarry.h"
#include "findings/options.h"
#include "findings/transport/local_socket.h"
#include "findings/transport/memory_file.h"
#include "support/environment.h"

namespace warpsan::debuggee {
namespace {

[[noreturn]] void give_up(const std::exception& error) {
  std::fprintf(stderr, "warpsan: this process has lost its debugger: %s\n", error.what());
  std::_Exit(findings::kFailureStatus);
}

}  // namespace

Agent& Agent::instance() {
  static auto* const kAgent = new Agent;
  return *kAgent;
}

Agent::Agent() {
  try {
    signals_ = reinterpret_cast<remote::Signals*>(
        findings::map_memory_file(std::string(variable(remote::kSignalsVariable)), sizeof(remote::Signals)));
  } catch (const std::exception& error) {
    give_up(error);
  }
  // The thread that held it does not exist in the child.
  pthread_atfork(nullptr, nullptr, [] { std::construct_at(&instance().mutex_); });
}

const remote::Link& Agent::link() {
  if (std::exchange(linked_process_, getpid()) != linked_process_)
    link_ = std::make_unique<remote::Link>(findings::LocalSocket::connect(variable(remote::kSocketVariable)));
  return *link_;
}

template <class Event>
Event::Answer Agent::tell(Event event) try {
  const std::scoped_lock lock(mutex_);
  link().send(remote::Event(std::move(event)));
  return std::get<typename Event::Answer>(link().receive_reply().answer);
} catch (const std::exception& error) {
  give_up(error);
}

const remote::Plan& Agent::plan() {
  if (plan_.version == signals_->plan_version) return plan_;
  plan_ = tell(remote::WantsPlan{});
  watches.follow(plan_);
  if (plan_.stops_in_next_kernel) stops_anywhere = remote::Reason::breakpoint;
  return plan_;
}

std::shared_ptr<Twin> Agent::twin_of(engine::Kernel& kernel) {
  if (!kernel.for_debugger) {
    auto twin = std::make_shared<Twin>(kernel);
    for (const uint32_t library : tell(remote::NewKernel{twin->outline()})) twin->mark_as_library(library);
    kernel.for_debugger = twin;
  }
  return std::static_pointer_cast<Twin>(kernel.for_debugger);
}

bool Agent::counts_as_hit(unsigned trigger) { return tell(remote::Hit{trigger}); }

bool Agent::is_news(const findings::Finding& finding) {
  // Leaks are found when the program has ended.
  if (std::holds_alternative<findings::Leak>(finding.evidence)) return false;
  const std::scoped_lock lock(mutex_);
  const std::optional<Visit> culprit = culprit_of(finding.evidence);
  const bool is_repeat =
      culprit && finding.launch &&
      !told_.emplace(finding.evidence.index(), finding.launch->kernel, culprit->site.ptx_line).second;
  return !is_repeat && tell(remote::Found{finding});
}

void Agent::serve(remote::Stopped stopped, Inspection* inspection) try {
  const std::scoped_lock lock(mutex_);
  std::fflush(stdout);
  stops_anywhere.reset();
  stopped.ended_watches = watches.take_ended();
  link().send(remote::Event(std::move(stopped)));
  for (Answers answers(*this, inspection); !answers.has_resumed();) link().send(answers.to(link().receive_request()));
} catch (const std::exception& error) {
  give_up(error);
}

}  // namespace warpsan::debuggee
