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
              "use `cudaLaunchHostFunc` for a callback, `cudaMemcpyAsync` for a batch, and "
              "`cudaGraphAddChildGraphNode` for a graph"};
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
    case Problem::owned_graph:
      return {"is given a graph that belongs to a node of another graph",
              "use the outer graph, which takes care of this one"};
    case Problem::has_conditional_nodes:
      return {"would copy a graph that has conditional nodes",
              "build the graph again, or add its nodes to the outer one"};
    case Problem::instantiated_twice:
      return {"is given a graph that has an executable already, and its memory or conditional nodes allow only one",
              "destroy the first executable, or update it with `cudaGraphExecUpdate`"};
    case Problem::condition_unused:
      return {"is given a graph with a conditional handle that no node uses",
              "add its conditional node, or leave the handle out"};
    case Problem::condition_taken:
      return {"is given a conditional handle that another node uses", "create a handle for each conditional node"};
    case Problem::condition_unset:
      return {"adds a conditional node whose value is not set by the time it runs",
              "call `cudaGraphSetConditional` on every path of a kernel that the node depends on, or create the handle "
              "with `cudaGraphCondAssignDefault`"};
    case Problem::foreign_condition:
      return {"is given a conditional handle that is not of this graph",
              "create the handle for the graph that holds the node, and set it only in that graph's kernels"};
    case Problem::not_for_body:
      return {
          "is given a node that the body of a conditional node cannot hold",
          "a body holds kernels, copies, memsets, and empty, child and conditional nodes: move the others out of it"};
    case Problem::not_for_device:
      return {
          "is given a graph that a kernel cannot launch",
          "such a graph has at least one node, and holds only kernels that launch no others, memsets, child graphs, "
          "and copies of device or pinned memory"};
    case Problem::bad_edge:
      return {"is given edge data that does not fit the nodes",
              "a programmatic edge joins two kernel nodes; zero the data of any other"};
    case Problem::lossy_query:
      return {"would leave out the data of an edge that has some", "pass an array for `edgeData`"};
    case Problem::memory_is_fixed:
      return {"would take a node or an edge from a graph that allocates or frees memory", "build the graph again"};
    case Problem::freed_twice:
      return {"adds a second node that frees the same memory", "free it once"};
    case Problem::copy_changed:
      return {"makes a change that an executable's node cannot take",
              "instantiate the graph again: a node keeps its device and its kinds of memory, a 2D memset its shape, "
              "and a 2D or 3D copy all its parameters"};
    case Problem::not_retained:
      return {"releases more references to a user object than were retained", "release each reference once"};
    case Problem::outside_graph:
      return {"uses a kernel that launches graphs, outside a graph",
              "capture the kernel into a graph, and launch that"};
    case Problem::not_device_graph:
      return {"is given a graph that is not ready for a kernel to launch",
              "instantiate it with `cudaGraphInstantiateFlagDeviceLaunch`, and call `cudaGraphUpload`"};
    case Problem::not_graph_stream:
      return {"is given a stream in which a kernel cannot launch a graph",
              "use `cudaStreamGraphTailLaunch` or `cudaStreamGraphFireAndForget`"};
  }
  return {};
}

}  // namespace

Diagnostic explain(const BadGraphCall& bad, const Context& context) {
  Wording wording = wording_for(bad.problem);
  wording.headline = fmt::format("{} {}", subject(bad.call), wording.headline);
  Diagnostic diagnostic = diagnose_call(Kind::api_error, bad.call, context, std::move(wording));
  diagnostic.on_a_gpu = "the call fails and does nothing";
  if (bad.call.error.empty()) diagnostic.on_a_gpu = "what the conditional node then runs is undefined";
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
