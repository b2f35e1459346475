#include "gpu/graphs.h"

#include <map>
#include <mutex>

#include "gpu/driver.h"
#include "gpu/process.h"

namespace warpsan::gpu {
namespace {

using findings::Obstacle;

constexpr uint64_t kMostRows = 1 << 16;

struct Table {
  std::mutex mutex;
  std::map<CUgraphExec, std::shared_ptr<Graph>> graphs;
};

Table& table() {
  static Table& only = *new Table;
  return only;
}

/// It reads on past what cannot be replayed, to learn the names of the kernels.
class Reader {
 public:
  explicit Reader(Graph& graph) : graph_(graph) {}

  void read(CUgraph whole) {
    const auto nodes = list([&](auto... out) { return driver<"cuGraphGetNodes">(whole, out...); });
    std::map<CUgraphNode, size_t> awaited;
    std::vector<CUgraphNode> ready;
    for (CUgraphNode node : nodes) {
      awaited[node] = list([&](auto... out) { return driver<"cuGraphNodeGetDependencies">(node, out...); }).size();
      if (awaited[node] == 0) ready.push_back(node);
    }
    for (size_t done = 0; done < ready.size(); ++done) {
      CUgraphNode node = ready[done];
      read(node);
      for (CUgraphNode next : list([&](auto... out) { return driver<"cuGraphNodeGetDependentNodes">(node, out...); })) {
        if (--awaited[next] == 0) ready.push_back(next);
      }
    }
  }

 private:
  void obstruct(const char* what) { graph_.obstruction = {Obstacle::graph, what}; }

  bool succeeds(CUresult result) {
    if (result != CUDA_SUCCESS) obstruct("a node or an edge that cannot be read");
    return result == CUDA_SUCCESS;
  }

  std::vector<CUgraphNode> list(const auto& ask) {
    size_t count = 0;
    if (!succeeds(ask(nullptr, &count)) || count == 0) return {};
    std::vector<CUgraphNode> nodes(count);
    return succeeds(ask(nodes.data(), &count)) ? nodes : std::vector<CUgraphNode>{};
  }

  void read(CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    succeeds(driver<"cuGraphNodeGetType">(node, &type));
    CUgraph child = nullptr;
    switch (type) {
      case CU_GRAPH_NODE_TYPE_KERNEL:
        return read_kernel(node);
      case CU_GRAPH_NODE_TYPE_MEMCPY:
        return read_copy(node);
      case CU_GRAPH_NODE_TYPE_MEMSET:
        return read_fill(node);
      case CU_GRAPH_NODE_TYPE_GRAPH:
        if (succeeds(driver<"cuGraphChildGraphNodeGetGraph">(node, &child))) read(child);
        return;
      case CU_GRAPH_NODE_TYPE_EMPTY:
      case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return;
      case CU_GRAPH_NODE_TYPE_HOST:
        return obstruct("a host function");
      default:
        return obstruct("nodes other than kernels, copies and memsets");
    }
  }

  void read_kernel(CUgraphNode node) {
    CUDA_KERNEL_NODE_PARAMS launch{};
    CUkernelNodeAttrValue cluster{}, cooperative{};
    if (!succeeds(driver<"cuGraphKernelNodeGetParams_v2">(node, &launch))) return;
    driver<"cuGraphKernelNodeGetAttribute">(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster);
    driver<"cuGraphKernelNodeGetAttribute">(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative);
    void* handle = launch.func != nullptr ? static_cast<void*>(launch.func) : launch.kern;
    graph_.steps.emplace_back(KernelWork{handle,
                                         kernel_for(handle, nullptr),
                                         {launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                                         {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                                         launch.sharedMemBytes,
                                         launch.kernelParams,
                                         launch.extra,
                                         {cluster.clusterDim.x, cluster.clusterDim.y, cluster.clusterDim.z},
                                         cooperative.cooperative != 0});
  }

  void read_copy(CUgraphNode node) {
    CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE, .dstMemoryType = CU_MEMORYTYPE_DEVICE};
    if (!succeeds(driver<"cuGraphMemcpyNodeGetParams">(node, &copy))) return;
    if (copy.srcMemoryType == CU_MEMORYTYPE_ARRAY || copy.dstMemoryType == CU_MEMORYTYPE_ARRAY)
      return obstruct("a copy with an array");
    if (copy.Height * copy.Depth > kMostRows) return obstruct("a copy of too many rows");
    const uint64_t to =
        copy.dstMemoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<uintptr_t>(copy.dstHost) : copy.dstDevice;
    const uint64_t from =
        copy.srcMemoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<uintptr_t>(copy.srcHost) : copy.srcDevice;
    for (uint64_t z = 0; z < copy.Depth; ++z) {
      for (uint64_t y = 0; y < copy.Height; ++y) {
        graph_.steps.emplace_back(
            capture::Copy{to + ((copy.dstZ + z) * copy.dstHeight + copy.dstY + y) * copy.dstPitch + copy.dstXInBytes,
                          from + ((copy.srcZ + z) * copy.srcHeight + copy.srcY + y) * copy.srcPitch + copy.srcXInBytes,
                          copy.WidthInBytes});
      }
    }
  }

  void read_fill(CUgraphNode node) {
    CUDA_MEMSET_NODE_PARAMS fill{};
    if (!succeeds(driver<"cuGraphMemsetNodeGetParams">(node, &fill))) return;
    if (fill.height > kMostRows) return obstruct("a memset of too many rows");
    uint32_t word = fill.value;
    if (fill.elementSize == 1) word = (word & 0xFF) * 0x0101'0101;
    if (fill.elementSize == 2) word = (word & 0xFFFF) * 0x0001'0001;
    for (uint64_t y = 0; y < fill.height; ++y)
      graph_.steps.emplace_back(capture::Fill{fill.dst + y * fill.pitch, fill.width * fill.elementSize, word});
  }

  Graph& graph_;
};

/// The program may change or destroy its own graph.
void remember(CUgraphExec handle, CUgraph original) {
  auto graph = std::make_shared<Graph>();
  const bool is_copied = process().takes_captures() && driver<"cuGraphClone">(&graph->copy, original) == CUDA_SUCCESS;
  if (process().takes_captures() && !is_copied) graph->obstruction = {Obstacle::graph, "nodes that cannot be copied"};
  Reader(*graph).read(is_copied ? graph->copy : original);
  const std::scoped_lock lock(table().mutex);
  table().graphs[handle] = std::move(graph);
}

void instantiated(const Call& call) {
  const auto& [handle, original] = call.arguments<std::pair<CUgraphExec*, CUgraph>>();
  remember(*handle, original);
}

void updated(const Call& call) {
  const auto& [handle, original] = call.arguments<std::pair<CUgraphExec, CUgraph>>();
  remember(handle, original);
}

void changed(const Call& call) {
  const std::scoped_lock lock(table().mutex);
  if (const auto found = table().graphs.find(call.arguments<CUgraphExec>()); found != table().graphs.end())
    found->second->obstruction = {Obstacle::graph, "a node that was changed after it was instantiated"};
}

void destroyed(const Call& call) {
  const std::scoped_lock lock(table().mutex);
  table().graphs.erase(call.arguments<CUgraphExec>());
}

constexpr Hook kHooks[] = {
    {"cuGraphInstantiate", instantiated},
    {"cuGraphInstantiateWithFlags", instantiated},
    {"cuGraphInstantiateWithParams", instantiated},
    {"cuGraphExecUpdate", updated},
    {"cuGraphNodeSetEnabled", changed},
    {"cuGraphExecDestroy", nullptr, destroyed},
};

}  // namespace

Graph::~Graph() {
  if (copy != nullptr) driver<"cuGraphDestroy">(copy);
}

Hooks graph_hooks() { return kHooks; }

Hook graph_change_hook() { return {.after_success = changed}; }

std::shared_ptr<const Graph> graph_for(CUgraphExec handle) {
  const std::scoped_lock lock(table().mutex);
  std::shared_ptr<Graph>& graph = table().graphs[handle];
  if (!graph) {
    graph = std::make_shared<Graph>();
    graph->obstruction = {Obstacle::graph, "an origin that warpsan did not see"};
  }
  return graph;
}

}  // namespace warpsan::gpu
