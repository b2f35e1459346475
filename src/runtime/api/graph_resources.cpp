// What graphs hold besides their nodes: conditional handles, user objects and memory.
#include "engine/run/thread_pool.h"
#include "runtime/api/entry.h"
#include "runtime/graphs/graph.h"

namespace warpsan::runtime {
namespace {

void cudaGraphConditionalHandleCreate(Call& call, uint64_t* handle, cudaGraph_t graph_handle, unsigned default_value,
                                      unsigned assigns_default) {
  uint64_t& result = call.deref(handle, "pHandle_out");
  Graph& graph = find_graph(call, graph_handle);
  call.require_at_most(1, "flags", assigns_default);
  Condition& condition =
      *graph.conditions.emplace_back(call.runtime().graphs->conditions.create(graph.device, call.origin()));
  if (assigns_default != 0) condition.default_value = default_value;
  result = condition.handle;
}

void require_count(Call& call, unsigned count) { call.require(count != 0 && count <= INT_MAX, "count", count); }

void cudaUserObjectCreate(Call& call, cudaUserObject_t* handle, void* data, cudaHostFn_t destroy, unsigned count,
                          unsigned flags) {
  cudaUserObject_t& result = call.deref(handle, "object_out");
  call.deref(destroy, "destroy");
  require_count(call, count);
  call.require(flags == cudaUserObjectNoDestructorSync, "flags", flags);
  // On a thread of its own, as a GPU's driver does: it may take a lock that the caller holds.
  const auto run_destructor = [destroy](void* object) {
    engine::start_thread([=] {
      this_thread().in_host_function = true;
      destroy(object);
    });
  };
  UserObject& object = *call.runtime().graphs->user_objects.create(call.device().ordinal(), call.origin());
  object.by_program = {std::shared_ptr<void>(data, run_destructor), count};
  object.object = object.by_program.object;
  result = as_pointer<cudaUserObject_t>(object.handle);
}

UserObject& find_user_object(Call& call, cudaUserObject_t handle) {
  HandleTable<UserObject>& table = call.runtime().graphs->user_objects;
  const auto object = table.find(address_of(handle));
  if (object && !object->destroyed && object->object.expired()) table.destroy(*object, object->released);
  return *call.find(table, handle);
}

void retain(Call& call, const UserObject& object, Retained& holder, unsigned count) {
  require_count(call, count);
  holder = {object.object.lock(), holder.count + count};
}

void release(Call& call, UserObject& object, Retained& holder, unsigned count) {
  require_count(call, count);
  if (count > holder.count) fail_for_graph(call, cudaErrorInvalidValue, findings::BadGraphCall::Problem::not_retained);
  object.released = call.origin();
  holder.count -= count;
  if (holder.count == 0) holder = {};
}

void cudaUserObjectRetain(Call& call, cudaUserObject_t handle, unsigned count) {
  UserObject& object = find_user_object(call, handle);
  retain(call, object, object.by_program, count);
}

void cudaUserObjectRelease(Call& call, cudaUserObject_t handle, unsigned count) {
  UserObject& object = find_user_object(call, handle);
  release(call, object, object.by_program, count);
}

void cudaGraphRetainUserObject(Call& call, cudaGraph_t graph, cudaUserObject_t handle, unsigned count, unsigned flags) {
  UserObject& object = find_user_object(call, handle);
  call.require_at_most(cudaGraphUserObjectMove, "flags", flags);
  Retained& holder = find_graph(call, graph).user_objects[object.handle];
  const std::shared_ptr<void> kept = object.object.lock();
  if (flags == cudaGraphUserObjectMove) release(call, object, object.by_program, count);
  retain(call, object, holder, count);
}

void cudaGraphReleaseUserObject(Call& call, cudaGraph_t graph, cudaUserObject_t handle, unsigned count) {
  UserObject& object = find_user_object(call, handle);
  release(call, object, find_graph(call, graph).user_objects[object.handle], count);
}

/// A GPU counts all that is mapped for graphs as used.
void cudaDeviceGetGraphMemAttribute(Call& call, int device, cudaGraphMemAttributeType attribute, uint64_t* value) {
  const Reserve& reserve = call.device_at(device).graph_memory;
  call.require_at_most(cudaGraphMemAttrReservedMemHigh, "attr", attribute);
  const bool is_high = attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
  call.deref(value, "value") = is_high ? reserve.most_reserved : reserve.reserved;
}

void cudaDeviceSetGraphMemAttribute(Call& call, int device, cudaGraphMemAttributeType attribute, const int64_t* value) {
  Reserve& reserve = call.device_at(device).graph_memory;
  call.require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh, "attr",
               attribute);
  const int64_t wanted = call.deref(value, "value");
  call.require(wanted == 0, "*value", wanted);
  reserve.most_reserved = reserve.reserved;
}

void cudaDeviceGraphMemTrim(Call& call, int device) { call.device_at(device).graph_memory.trim(0); }

}  // namespace

EntryPoints graph_resource_entry_points() {
  return {
      WARPSAN_ENTRY(cudaGraphConditionalHandleCreate),
      WARPSAN_ENTRY(cudaUserObjectCreate),
      WARPSAN_ENTRY(cudaUserObjectRetain),
      WARPSAN_ENTRY(cudaUserObjectRelease),
      WARPSAN_ENTRY(cudaGraphRetainUserObject),
      WARPSAN_ENTRY(cudaGraphReleaseUserObject),
      WARPSAN_ENTRY(cudaDeviceGetGraphMemAttribute),
      WARPSAN_ENTRY(cudaDeviceSetGraphMemAttribute),
      WARPSAN_ENTRY(cudaDeviceGraphMemTrim),
  };
}

}  // namespace warpsan::runtime
