#include "runtime/api/entry.h"
#include "runtime/graphs/capture.h"

namespace warpsan::runtime {
namespace {

using findings::BadGraphCall;

void require_mode(Call& call, cudaStreamCaptureMode mode) {
  call.require_at_most(cudaStreamCaptureModeRelaxed, "mode", mode);
}

void cudaStreamBeginCapture(Call& call, cudaStream_t stream, cudaStreamCaptureMode mode) {
  require_mode(call, mode);
  begin_capture(call, *call.stream(stream), mode, nullptr, {});
}

void cudaStreamBeginCaptureToGraph(Call& call, cudaStream_t stream, cudaGraph_t handle,
                                   const cudaGraphNode_t* dependencies, const void* /*edge_data*/, size_t count,
                                   cudaStreamCaptureMode mode) {
  require_mode(call, mode);
  Graph& graph = find_graph(call, handle);
  begin_capture(call, *call.stream(stream), mode, &graph, find_nodes(call, graph, dependencies, count));
}

void cudaStreamEndCapture(Call& call, cudaStream_t stream, cudaGraph_t* result) {
  if (result != nullptr) *result = nullptr;
  const Graph& graph = end_capture(call, *call.stream(stream));
  if (result != nullptr) *result = as_pointer<cudaGraph_t>(graph.handle);
}

void cudaThreadExchangeStreamCaptureMode(Call& call, cudaStreamCaptureMode* mode) {
  require_mode(call, call.deref(mode, "mode"));
  std::swap(*mode, capture_mode_of_thread());
}

void cudaStreamGetCaptureInfo(Call& call, cudaStream_t handle, cudaStreamCaptureStatus* status, uint64_t* id,
                              cudaGraph_t* graph, const cudaGraphNode_t** dependencies, const void** edge_data,
                              size_t* count) {
  const auto stream = call.stream(handle);
  cudaStreamCaptureStatus& result = call.deref(status, "captureStatus");
  if (edge_data != nullptr) call.deref(dependencies, "dependencies_out");
  if (const auto other = capture_in_the_way(call, *stream)) {
    call.fail(cudaErrorStreamCaptureImplicit,
              BadGraphCall{.problem = BadGraphCall::Problem::uses_legacy_stream, .capture = other->begun});
  }
  const auto capture = capture_of(call, *stream);
  result = cudaStreamCaptureStatusNone;
  if (!capture) return;
  result = capture->invalidated_by != 0 ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
  Capture::Member& member = capture->members.at(stream.get());
  if (id != nullptr) *id = capture->id;
  if (graph != nullptr) *graph = as_pointer<cudaGraph_t>(capture->graph->handle);
  if (count != nullptr) *count = member.frontier.size();
  if (dependencies == nullptr) return;
  member.lent_handles.clear();
  for (const Node* node : member.frontier) member.lent_handles.push_back(as_pointer<cudaGraphNode_t>(node->handle));
  member.lent_edge_data.resize(member.frontier.size());
  *dependencies = member.lent_handles.data();
  if (edge_data != nullptr) *edge_data = member.lent_edge_data.data();
}

void get_info_without_edge_data(Call& call, cudaStream_t stream, cudaStreamCaptureStatus* status, uint64_t* id,
                                cudaGraph_t* graph, const cudaGraphNode_t** dependencies, size_t* count) {
  cudaStreamGetCaptureInfo(call, stream, status, id, graph, dependencies, nullptr, count);
}

void get_status_and_id(Call& call, cudaStream_t stream, cudaStreamCaptureStatus* status, uint64_t* id) {
  get_info_without_edge_data(call, stream, status, id, nullptr, nullptr, nullptr);
}

void cudaStreamIsCapturing(Call& call, cudaStream_t stream, cudaStreamCaptureStatus* status) {
  get_status_and_id(call, stream, status, nullptr);
}

void cudaStreamUpdateCaptureDependencies(Call& call, cudaStream_t handle, const cudaGraphNode_t* dependencies,
                                         const void* /*edge_data*/, size_t count, unsigned flags) {
  const auto stream = call.stream(handle);
  call.require_at_most(cudaStreamSetCaptureDependencies, "flags", flags);
  const auto capture = capture_of(call, *stream);
  if (!capture) fail_for_graph(call, cudaErrorIllegalState, BadGraphCall::Problem::not_capturing);
  const std::vector<Node*> nodes = find_nodes(call, *capture->graph, dependencies, count);
  std::vector<Node*>& frontier = capture->members.at(stream.get()).frontier;
  if (flags == cudaStreamSetCaptureDependencies) {
    // Nodes that are dropped in this way need not be joined.
    frontier.clear();
    capture->captured.clear();
  }
  std::ranges::copy_if(nodes, std::back_inserter(frontier),
                       [&](Node* node) { return std::ranges::count(frontier, node) == 0; });
}

void update_without_edge_data(Call& call, cudaStream_t stream, const cudaGraphNode_t* dependencies, size_t count,
                              unsigned flags) {
  cudaStreamUpdateCaptureDependencies(call, stream, dependencies, nullptr, count, flags);
}

}  // namespace

EntryPoints capture_entry_points() {
  return {
      WARPSAN_ENTRY(cudaStreamBeginCapture),
      WARPSAN_ENTRY(cudaStreamBeginCaptureToGraph),
      WARPSAN_ENTRY(cudaStreamEndCapture),
      WARPSAN_ENTRY(cudaThreadExchangeStreamCaptureMode),
      WARPSAN_ENTRY(cudaStreamIsCapturing),
      WARPSAN_ENTRY(cudaStreamGetCaptureInfo).since(kCuda13),
      WARPSAN_ENTRY(cudaStreamGetCaptureInfo).named("cudaStreamGetCaptureInfo_v3"),
      entry<"cudaStreamGetCaptureInfo", get_info_without_edge_data>().named("cudaStreamGetCaptureInfo_v2"),
      entry<"cudaStreamGetCaptureInfo", get_status_and_id>().before(kCuda13),
      WARPSAN_ENTRY(cudaStreamUpdateCaptureDependencies).since(kCuda13),
      WARPSAN_ENTRY(cudaStreamUpdateCaptureDependencies).named("cudaStreamUpdateCaptureDependencies_v2"),
      entry<"cudaStreamUpdateCaptureDependencies", update_without_edge_data>().before(kCuda13),
  };
}

}  // namespace warpsan::runtime
