// A call that breaks a rule of stream capture or of graphs.
#include <fmt/core.h>

#include "report/explain/host_call.h"

namespace warpsan::report {
namespace {

using findings::BadGraphCall;
using Problem = BadGraphCall::Problem;

/// The headline follows the call's name.
Wording wording_for(Problem problem) {
  switch (problem) {
    case Problem::waits_for_capture:
      return {"waits for a stream that is being captured, whose work does not run until the graph is launched",
              "leave the wait out while capturing (`cudaStreamIsCapturing` tells), and wait after `cudaGraphLaunch`"};
    case Problem::unsafe_during_capture:
      return {"is called during a stream capture, which forbids calls that may wait for the device",
              "make the call before the capture begins or after it ends; use `cudaMallocAsync` and `cudaFreeAsync` in "
              "the captured stream; or, if the call has nothing to do with the graph, capture with "
              "`cudaStreamCaptureModeRelaxed`"};
    case Problem::not_capturable:
      return {"cannot be captured into a graph",
              "use `cudaLaunchHostFunc` for a callback, and `cudaGraphAddChildGraphNode` for a graph"};
    case Problem::uses_legacy_stream:
      return {"uses the default stream, which would have to wait for a stream that is being captured",
              "give the work to the capturing stream, with the `Async` form of a copy or memset; or, if it is not "
              "meant for the graph, create the capturing stream with `cudaStreamNonBlocking`"};
    case Problem::captured_event:
      return {
          "is given an event that was recorded in a capture, where it only stands for a dependency",
          "record the event around `cudaGraphLaunch`, or capture the record as a node with `cudaEventRecordExternal`"};
    case Problem::stale_captured_event:
      return {"is given an event that was last recorded in a capture that has ended",
              "launching the graph does not record the event: record it again, or capture the record as a node with "
              "`cudaEventRecordExternal`"};
    case Problem::uncaptured_event:
      return {
          "makes a capturing stream wait for an event that was recorded outside the capture",
          "wait for the event before `cudaGraphLaunch`, or capture the wait as a node with `cudaEventWaitExternal`"};
    case Problem::merges_captures:
      return {"would join two separate captures",
              "begin the capture in one stream only: another takes part by waiting for an event of it"};
    case Problem::unjoined_stream:
      return {"ends a capture whose other streams have not all been joined",
              "after the last work in each other stream, record an event there and make the first stream wait for it"};
    case Problem::ends_in_other_stream:
      return {"is given another stream than the one in which the capture began",
              "end the capture in the stream that began it"};
    case Problem::ends_on_other_thread:
      return {"is called on another thread than the one that began the capture",
              "end the capture on the thread that began it, or use `cudaStreamCaptureModeRelaxed`"};
    case Problem::already_capturing:
      return {"is given a stream that is being captured already", "end the first capture before beginning another"};
    case Problem::not_capturing:
      return {"needs a stream that is being captured, and this one is not",
              "call `cudaStreamBeginCapture` on this stream first"};
    case Problem::captures_legacy_stream:
      return {"is given the default stream, which cannot be captured",
              "create a stream, and give it the work that is to be captured"};
    case Problem::graph_in_capture:
      return {"is given a graph that is still being captured", "end the capture first"};
    case Problem::foreign_node:
      return {"is given a node of another graph",
              "use the graph's own nodes; `cudaGraphNodeFindInClone` gives those of a clone"};
    case Problem::wrong_node_type:
      return {"is given a node of the wrong type",
              "check the node with `cudaGraphNodeGetType`: the order of a captured graph's nodes is not fixed"};
    case Problem::duplicate_dependency:
      return {"names a dependency twice, or makes a node depend on itself", "give each dependency once"};
    case Problem::missing_dependency:
      return {"is given a dependency that the graph does not have", "check the order of `from` and `to`"};
    case Problem::cycle:
      return {"is given a graph whose dependencies form a cycle",
              "check the order of `from` and `to`: `to` runs after `from`"};
    case Problem::update_refused:
      return {"is given a child graph of another shape than the one that it replaces", "instantiate the graph again"};
    case Problem::has_memory_nodes:
      return {"would copy a graph that allocates or frees memory",
              "build the graph again, or allocate its memory outside it"};
    case Problem::memory_not_freed:
      return {"launches a graph again while the memory that it allocated last time is not freed",
              "free the memory in the graph or between launches, or instantiate with "
              "`cudaGraphInstantiateFlagAutoFreeOnLaunch`"};
    case Problem::not_graph_memory:
      return {"would free, in a graph, memory that no graph has allocated",
              "free it in a stream, after `cudaGraphLaunch`"};
  }
  return {};
}

}  // namespace

Diagnostic explain(const BadGraphCall& bad, const Context& context) {
  Wording wording = wording_for(bad.problem);
  wording.headline = fmt::format("{} {}", subject(bad.call), wording.headline);
  Diagnostic diagnostic = diagnose_call(Kind::api_error, bad.call, context, std::move(wording));
  diagnostic.on_a_gpu = "the call fails and does nothing";
  if (bad.capture)
    diagnostic.sections.push_back(origin_section("capture", *bad.capture, "capture", "begins here", context));
  if (bad.invalidates)
    diagnostic.on_a_gpu = "the call fails, and the capture is lost: `cudaStreamEndCapture` gives no graph";
  if (bad.problem == Problem::not_graph_memory && bad.related) {
    diagnostic.sections.push_back(origin_section("allocated", *bad.related, "allocation", "allocated here", context));
  } else if (bad.related) {
    const std::string label = bad.problem == Problem::unjoined_stream ? "nothing waits for this" : "added here";
    diagnostic.sections.push_back(origin_section("node", *bad.related, "node", label, context));
  }
  return diagnostic;
}

}  // namespace warpsan::report
