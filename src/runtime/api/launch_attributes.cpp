// The attributes of streams and of kernel nodes. Which of them each has was observed.
#include "runtime/api/entry.h"
#include "runtime/graphs/graph.h"
#include "runtime/kernels/launch_rules.h"

namespace warpsan::runtime {
namespace {

using Value = cudaLaunchAttributeValue;

constexpr int kDeviceUpdatable = 13;  // Added in CUDA 12.4.

/// A bit for each attribute.
constexpr uint32_t kOfStreams = 0b111'0000'1010, kOfNodes = 0b110'0111'0011'0110;

void require_among(Call& call, uint32_t attributes, int attribute) {
  call.require(attribute >= 0 && attribute < 32 && (attributes >> attribute & 1) != 0, "attr", attribute);
}

Value kept_value(const LaunchAttributes& attributes, int attribute) {
  if (const auto found = attributes.find(attribute); found != attributes.end()) return found->second;
  Value value{};
  if (attribute == cudaLaunchAttributeSynchronizationPolicy) value.priority = -1;  // No policy.
  if (attribute == cudaLaunchAttributeMemSyncDomainMap) value.memSyncDomainMap = {0, 1};
  return value;
}

void keep(Call& call, LaunchAttributes& attributes, int attribute, const Value& value) {
  if (attribute == cudaLaunchAttributeAccessPolicyWindow) {
    const cudaAccessPolicyWindow& window = value.accessPolicyWindow;
    call.require_at_most(call.device().profile.attributes.at("MaxAccessPolicyWindowSize"), "num_bytes",
                         window.num_bytes);
    call.require(window.hitRatio >= 0 && window.hitRatio <= 1, "hitRatio", static_cast<int64_t>(window.hitRatio));
  }
  if (attribute == cudaLaunchAttributeSynchronizationPolicy) {
    call.require(value.priority >= cudaSyncPolicyAuto && value.priority <= cudaSyncPolicyBlockingSync, "syncPolicy",
                 value.priority);
  }
  attributes[attribute] = value;
}

void cudaStreamSetAttribute(Call& call, cudaStream_t handle, int attribute, const Value* value) {
  const auto stream = call.stream(handle);
  require_among(call, kOfStreams, attribute);
  keep(call, stream->attributes, attribute, call.deref(value, "value"));
  if (attribute == cudaLaunchAttributePriority) stream->set_priority(value->priority);
}

void cudaStreamGetAttribute(Call& call, cudaStream_t handle, int attribute, Value* value) {
  const auto stream = call.stream(handle);
  require_among(call, kOfStreams, attribute);
  call.deref(value, "value_out") = kept_value(stream->attributes, attribute);
  if (attribute == cudaLaunchAttributePriority) value->priority = stream->priority;
}

void cudaStreamCopyAttributes(Call& call, cudaStream_t to_handle, cudaStream_t from_handle) {
  const auto to = call.stream(to_handle), from = call.stream(from_handle);
  to->attributes = from->attributes;
  to->priority = from->priority;
}

KernelLaunch& launch_of(Node& node) { return std::get<KernelLaunch>(*node.action.work); }

void cudaGraphKernelNodeSetAttribute(Call& call, cudaGraphNode_t handle, int attribute, const Value* value) {
  Node& node = find_node(call, handle, cudaGraphNodeTypeKernel);
  const Value& wanted = call.deref(value, "value");
  require_among(call, kOfNodes, attribute);
  if (attribute == kDeviceUpdatable && wanted.cooperative != 0) {
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "nodes that kernels update");
  }
  KernelLaunch launch = launch_of(node);
  if (attribute == cudaLaunchAttributeCooperative) launch.cooperative = wanted.cooperative != 0;
  if (attribute == cudaLaunchAttributeClusterDimension)
    launch.cluster = {wanted.clusterDim.x, wanted.clusterDim.y, wanted.clusterDim.z};
  admit(call, call.device_at(node.action.device), launch);
  keep(call, node.attributes, attribute, wanted);
  launch_of(node) = std::move(launch);
}

void cudaGraphKernelNodeGetAttribute(Call& call, cudaGraphNode_t handle, int attribute, Value* value) {
  Node& node = find_node(call, handle, cudaGraphNodeTypeKernel);
  require_among(call, kOfNodes, attribute);
  call.deref(value, "value_out") = kept_value(node.attributes, attribute);
  if (attribute == cudaLaunchAttributeCooperative) value->cooperative = launch_of(node).cooperative ? 1 : 0;
  if (const Dim3 cluster = launch_of(node).cluster; attribute == cudaLaunchAttributeClusterDimension)
    value->clusterDim = {cluster.x, cluster.y, cluster.z};
}

void cudaGraphKernelNodeCopyAttributes(Call& call, cudaGraphNode_t to, cudaGraphNode_t from) {
  for (int attribute = 0; attribute < 32; ++attribute) {
    if ((kOfNodes >> attribute & 1) == 0) continue;
    Value value;
    cudaGraphKernelNodeGetAttribute(call, from, attribute, &value);
    cudaGraphKernelNodeSetAttribute(call, to, attribute, &value);
  }
}

}  // namespace

EntryPoints launch_attribute_entry_points() {
  return {
      WARPSAN_ENTRY(cudaStreamSetAttribute),          WARPSAN_ENTRY(cudaStreamGetAttribute),
      WARPSAN_ENTRY(cudaStreamCopyAttributes),        WARPSAN_ENTRY(cudaGraphKernelNodeSetAttribute),
      WARPSAN_ENTRY(cudaGraphKernelNodeGetAttribute), WARPSAN_ENTRY(cudaGraphKernelNodeCopyAttributes),
  };
}

}  // namespace warpsan::runtime
