#include "runtime/graphs/capture.h"

#include <algorithm>
#include <set>

#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

using findings::BadGraphCall;
using Problem = BadGraphCall::Problem;

std::vector<std::shared_ptr<Capture>>& captures_of(const Call& call) { return call.runtime().graphs->captures; }

std::shared_ptr<Capture> find_capture(const Call& call, const auto& matches) {
  const auto found = std::ranges::find_if(captures_of(call), [&](const auto& capture) { return matches(*capture); });
  return found == captures_of(call).end() ? nullptr : *found;
}

/// What goes wrong with a capture after it has been invalidated is counted under the first mistake.
[[noreturn]] void invalidate(Call& call, Capture& capture, cudaError_t error, Problem problem,
                             const Node* node = nullptr) {
  if (capture.invalidated_by != 0) call.fail_because(capture.invalidated_by, error);
  BadGraphCall evidence{.problem = problem, .capture = capture.begun, .invalidates = true};
  if (node != nullptr) evidence.related = node->action.caller.origin();
  call.runtime().graphs->failure = capture.invalidated_by = call.report(error, std::move(evidence));
  Call::fail_as_reported(error);
}

void require_valid(Call& call, const Capture& capture) {
  if (capture.invalidated_by != 0) call.fail_because(capture.invalidated_by, cudaErrorStreamCaptureInvalidated);
}

void require_clear_way(Call& call, const Stream& stream) {
  if (const auto capture = capture_in_the_way(call, stream)) {
    invalidate(call, *capture, cudaErrorStreamCaptureImplicit, Problem::uses_legacy_stream);
  }
}

void append_node(Call& call, Capture& capture, const Stream& stream, Work& work) {
  Action action = action_for(call, std::move(work), stream.device);
  require_valid(call, capture);
  std::vector<Node*>& frontier = capture.members.at(&stream).frontier;
  frontier = {&add_node(call, *capture.graph, frontier, std::move(action))};
  capture.captured.push_back(frontier.front());
}

void record_in_capture(Call& call, const std::shared_ptr<Capture>& capture, const Stream& stream, Event& event) {
  require_valid(call, *capture);
  event.captured = std::make_shared<CapturedRecord>(capture);
  for (const Node* node : capture->members.at(&stream).frontier) {
    event.captured->frontier.push_back(call.runtime().graphs->nodes.find(node->handle));
  }
}

/// This is how another stream comes to take part in a capture.
void wait_for_captured(Call& call, Stream& stream, const Event& event) {
  const auto capture = event.captured->capture.lock();
  if (!capture) {
    require_uncaptured(call, event);
    return;
  }
  if (stream.kind == Stream::Kind::legacy) {
    invalidate(call, *capture, cudaErrorStreamCaptureImplicit, Problem::uses_legacy_stream);
  }
  if (const auto own = capture_of(call, stream); own && own != capture) {
    try {
      invalidate(call, *own, cudaErrorStreamCaptureMerge, Problem::merges_captures);
    } catch (...) {
      capture->invalidated_by = own->invalidated_by;
      throw;
    }
  }
  require_valid(call, *capture);
  Capture::Member& member = capture->members[&stream];
  member.stream = stream.shared_from_this();
  for (const auto& recorded : event.captured->frontier) {
    const auto node = recorded.lock();
    if (!node || node->destroyed || std::ranges::count(member.frontier, node.get()) != 0) continue;
    member.frontier.push_back(node.get());
  }
}

/// A captured node that the origin stream has not waited for; or null.
const Node* find_unjoined(const Capture& capture) {
  std::set<const Node*> joined;
  std::vector<Node*> pending = capture.members.at(capture.origin).frontier;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (joined.insert(node).second) pending.insert(pending.end(), node->dependencies.begin(), node->dependencies.end());
  }
  const auto found = std::ranges::find_if(capture.captured, [&](const Node* node) { return !joined.contains(node); });
  return found == capture.captured.end() ? nullptr : *found;
}

}  // namespace

void Capture::forget(const Node& node) {
  std::erase(captured, &node);
  for (auto& [stream, member] : members) std::erase(member.frontier, &node);
}

cudaStreamCaptureMode& capture_mode_of_thread() {
  static constinit thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

std::shared_ptr<Capture> capture_of(const Call& call, const Stream& stream) {
  return find_capture(call, [&](const Capture& capture) { return capture.members.contains(&stream); });
}

std::shared_ptr<Capture> capture_in_the_way(const Call& call, const Stream& stream) {
  if (stream.kind != Stream::Kind::legacy) return nullptr;
  const auto blocks = [&](const auto& member) {
    return member.first->is_blocking() && member.first->device == stream.device;
  };
  return find_capture(call, [&](const Capture& capture) { return std::ranges::any_of(capture.members, blocks); });
}

void begin_capture(Call& call, Stream& stream, cudaStreamCaptureMode mode, Graph* graph, std::vector<Node*> frontier) {
  if (stream.kind == Stream::Kind::legacy) {
    fail_for_graph(call, cudaErrorStreamCaptureUnsupported, Problem::captures_legacy_stream);
  }
  if (const auto capture = capture_of(call, stream)) {
    call.fail(cudaErrorIllegalState, BadGraphCall{.problem = Problem::already_capturing, .capture = capture->begun});
  }
  Graphs& graphs = *call.runtime().graphs;
  graphs.captures.push_back(std::make_shared<Capture>(
      Capture{.id = ++graphs.last_capture_id,
              .graph = graph != nullptr ? graphs.graphs.find(graph->handle) : create_graph(call),
              .owns_graph = graph == nullptr,
              .mode = mode,
              .thread = this_thread().serial,
              .begun = call.origin(),
              .origin = &stream,
              .members = {{&stream, {stream.shared_from_this(), std::move(frontier)}}}}));
}

Graph& end_capture(Call& call, Stream& stream) {
  const auto capture = capture_of(call, stream);
  if (!capture) {
    if (const findings::FindingId cause = call.runtime().graphs->failure)
      call.fail_because(cause, cudaErrorIllegalState);
    fail_for_graph(call, cudaErrorIllegalState, Problem::not_capturing);
  }
  if (capture->origin != &stream)
    invalidate(call, *capture, cudaErrorStreamCaptureUnmatched, Problem::ends_in_other_stream);
  std::erase(captures_of(call), capture);
  try {
    if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != this_thread().serial) {
      invalidate(call, *capture, cudaErrorStreamCaptureWrongThread, Problem::ends_on_other_thread);
    }
    require_valid(call, *capture);
    if (const Node* node = find_unjoined(*capture)) {
      invalidate(call, *capture, cudaErrorStreamCaptureUnjoined, Problem::unjoined_stream, node);
    }
  } catch (...) {
    if (capture->owns_graph) destroy_graph(call, *capture->graph);
    throw;
  }
  return *capture->graph;
}

bool add_to_capture(Call& call, Stream& stream, Work& work) {
  const auto* record = std::get_if<EventRecord>(&work);
  const auto* wait = std::get_if<EventWait>(&work);
  const bool is_external = (record != nullptr && record->is_external) || (wait != nullptr && wait->is_external);
  if (wait != nullptr && !is_external && wait->event->captured) {
    wait_for_captured(call, stream, *wait->event);
    return true;
  }
  const auto capture = capture_of(call, stream);
  if (!capture) {
    if (is_external) fail_for_graph(call, cudaErrorIllegalState, Problem::not_capturing);
    require_clear_way(call, stream);
    return false;
  }
  if (is_external || (record == nullptr && wait == nullptr)) {
    append_node(call, *capture, stream, work);
  } else if (record != nullptr) {
    record_in_capture(call, capture, stream, *record->event);
  } else if (wait->event->recorded_at) {
    invalidate(call, *capture, cudaErrorStreamCaptureIsolation, Problem::uncaptured_event);
  }
  return true;
}

void require_safe_during_capture(Call& call) {
  const cudaStreamCaptureMode mode = capture_mode_of_thread();
  const auto forbids = [&](const Capture& capture) {
    if (mode == cudaStreamCaptureModeRelaxed || capture.mode == cudaStreamCaptureModeRelaxed) return false;
    return capture.thread == this_thread().serial ||
           (mode == cudaStreamCaptureModeGlobal && capture.mode == cudaStreamCaptureModeGlobal);
  };
  if (const auto capture = find_capture(call, forbids)) {
    invalidate(call, *capture, cudaErrorStreamCaptureUnsupported, Problem::unsafe_during_capture);
  }
}

void require_awaitable(Call& call, Awaited awaited) {
  std::shared_ptr<Capture> capture;
  if (const auto* event = std::get_if<const Event*>(&awaited)) {
    if ((*event)->captured) capture = (*event)->captured->capture.lock();
    if (capture) invalidate(call, *capture, cudaErrorCapturedEvent, Problem::captured_event);
    require_uncaptured(call, **event);
  } else if (const auto* stream = std::get_if<Stream*>(&awaited)) {
    require_clear_way(call, **stream);
    capture = capture_of(call, **stream);
  } else {
    capture = find_capture(call, [&](const Capture& each) { return each.origin->device == device_of(awaited); });
  }
  if (capture) invalidate(call, *capture, cudaErrorStreamCaptureUnsupported, Problem::waits_for_capture);
  if (!std::holds_alternative<const Device*>(awaited)) require_safe_during_capture(call);
}

void require_not_capturing(Call& call, Stream& stream) {
  require_clear_way(call, stream);
  if (const auto capture = capture_of(call, stream)) {
    invalidate(call, *capture, cudaErrorStreamCaptureUnsupported, Problem::not_capturable);
  }
}

void require_uncaptured(Call& call, const Event& event) {
  if (!event.captured) return;
  const auto capture = event.captured->capture.lock();
  if (!capture) call.fail(cudaErrorInvalidValue, BadGraphCall{.problem = Problem::stale_captured_event});
  call.fail(cudaErrorCapturedEvent, BadGraphCall{.problem = Problem::captured_event, .capture = capture->begun});
}

}  // namespace warpsan::runtime
