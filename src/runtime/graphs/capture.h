// Stream capture, and the calls that it forbids. The error codes are those observed on a GPU.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/graphs/graph.h"

namespace warpsan::runtime {

struct Capture {
  /// A stream that takes part, and the nodes that its next work will depend on.
  struct Member {
    std::shared_ptr<Stream> stream;
    std::vector<Node*> frontier;
    std::vector<cudaGraphNode_t> lent_handles;  ///< By cudaStreamGetCaptureInfo.
    std::vector<uint64_t> lent_edge_data;
  };

  uint64_t id = 0;
  std::shared_ptr<Graph> graph;
  bool owns_graph = true;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  uint64_t thread = 0;
  findings::Origin begun;
  const Stream* origin = nullptr;
  std::map<const Stream*, Member> members;
  std::vector<const Node*> captured;
  findings::FindingId invalidated_by = 0;

  void forget(const Node& node);
};

/// An event's latest record, if that was captured.
struct CapturedRecord {
  std::weak_ptr<Capture> capture;  ///< Expires when the capture ends.
  std::vector<std::weak_ptr<Node>> frontier;
};

/// The mode that cudaThreadExchangeStreamCaptureMode sets.
cudaStreamCaptureMode& capture_mode_of_thread();

/// Null if the stream is not capturing.
std::shared_ptr<Capture> capture_of(const Call& call, const Stream& stream);
/// The capture of a blocking stream, which work in this stream would have to wait for; or null.
std::shared_ptr<Capture> capture_in_the_way(const Call& call, const Stream& stream);

void begin_capture(Call& call, Stream& stream, cudaStreamCaptureMode mode, Graph* graph, std::vector<Node*> frontier);
Graph& end_capture(Call& call, Stream& stream);

/// Takes the work and gives true if the stream is capturing. Fails the call if a capture forbids the work.
bool add_to_capture(Call& call, Stream& stream, Work& work);

// Each of these fails the call, and invalidates the capture that forbids it.

/// A call that may wait for the device, such as cudaMalloc. The modes decide.
void require_safe_during_capture(Call& call);
/// An explicit wait or query.
void require_awaitable(Call& call, Awaited awaited);
/// For work that no node can stand for.
void require_not_capturing(Call& call, Stream& stream);

/// Fails the call, but leaves the capture valid.
void require_uncaptured(Call& call, const Event& event);

}  // namespace warpsan::runtime
