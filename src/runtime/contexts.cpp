#include "runtime/contexts.h"

#include "runtime/graphs/graph.h"
#include "runtime/kernels/loading.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/arrays.h"
#include "runtime/work.h"
#include "texture/objects.h"

namespace warpsan::runtime {
namespace {

using findings::BadLifecycle;

/// Guarded by the runtime's lock. No context is ever forgotten, since any thread may still have it on its stack.
struct Contexts {
  bool is_initialized = false;
  HandleTable<Context> table;
  std::map<int, Context*> primary;
  std::vector<Context*> created;
  std::unordered_map<uint64_t, Context*> owners;               ///< Leaves out what primary contexts own.
  std::unordered_map<uint64_t, std::vector<Context*>> stacks;  ///< By ThreadState::serial.
};

Contexts& contexts() {
  static auto& all = *new Contexts;
  return all;
}

constinit thread_local Context* current = nullptr;

/// Pools, their memory and mapped memory belong to no context. CUDA Runtime API, cudaDeviceReset.
bool outlives_contexts(const Runtime& runtime, const memory::Allocation& allocation) {
  const AllocationDetails* details = details_of(runtime, allocation);
  return is_reservation(allocation.object) ||
         (details != nullptr && details->pool && !runtime.graphs->memory.contains(allocation.object.id));
}

void reset_device(Call& call, int ordinal) {
  Runtime& runtime = call.runtime();
  Device& old = call.device_at(ordinal);
  const findings::Origin origin = call.origin();
  for (const auto& allocation : runtime.memory.live_allocations()) {
    if (allocation->object.device == ordinal && !outlives_contexts(runtime, *allocation))
      release(runtime, *allocation, origin);
  }
  runtime.graphs->destroy_all(ordinal, origin);
  destroy_arrays_and_textures(runtime, ordinal, origin);
  runtime.streams.destroy_all(ordinal, origin);
  runtime.events.destroy_all(ordinal, origin);
  for (const auto& other : runtime.devices) other->state.peers &= ~(uint64_t{1} << ordinal);
  while (!old.binaries.empty()) retire_binary(old, old.binaries.begin()->first);

  auto fresh = std::make_unique<Device>(ordinal, old.profile);
  fresh->used_bytes = old.used_bytes;
  fresh->default_pools = std::move(old.default_pools);
  fresh->current_pools = std::move(old.current_pools);
  // After a trap, only a new process gets the device back (observed).
  if (old.fault) fresh->fault = Fault{cudaErrorDevicesUnavailable, old.fault->cause, true};
  runtime.devices[ordinal] = std::move(fresh);
}

template <typename T>
void destroy_if_in(HandleTable<T>& table, uint64_t handle, const findings::Origin& origin) {
  if (const auto resource = table.find(handle); resource && !resource->destroyed) table.destroy(*resource, origin);
}

/// Leaves the device to its other contexts.
void release_owned(Call& call, const Context& context) {
  Runtime& runtime = call.runtime();
  const findings::Origin origin = call.origin();
  for (const auto& allocation : runtime.memory.live_allocations()) {
    const findings::Object& object = allocation->object;
    if (!object.name.empty() || allocation->pool_access) continue;
    if (&owner_of(call, allocation->address, object.device) == &context) release(runtime, *allocation, origin);
  }
  std::erase_if(contexts().owners, [&](const auto& entry) {
    if (entry.second != &context) return false;
    destroy_if_in(runtime.streams, entry.first, origin);
    destroy_if_in(runtime.events, entry.first, origin);
    destroy_if_in(arrays_of(runtime).plain, entry.first, origin);
    destroy_if_in(arrays_of(runtime).mipmapped, entry.first, origin);
    if (texture::objects().find(entry.first) != nullptr) texture::objects().destroy(entry.first, origin);
    return true;
  });
}

}  // namespace

Context& primary_context(Call& call, int ordinal) {
  Context*& primary = contexts().primary[call.device_at(ordinal).ordinal()];
  if (primary == nullptr) {
    primary = contexts().table.create(ordinal, *call.runtime().started).get();
    primary->is_primary = true;
  }
  return *primary;
}

Context& create_context(Call& call, int ordinal) {
  return *contexts().created.emplace_back(
      contexts().table.create(call.device_at(ordinal).ordinal(), call.origin()).get());
}

Context& find_context(Call& call, const void* handle) {
  if (const auto context = contexts().table.find(address_of(handle))) return *context;
  call.fail(cudaErrorDeviceUninitialized,
            BadLifecycle{.noun = std::string(Context::kNoun), .handle = address_of(handle)});
}

void require_alive(Call& call, const Context& context) {
  if (!context.destroyed) return;
  call.fail(cudaErrorContextIsDestroyed, BadLifecycle{.problem = BadLifecycle::Problem::destroyed_handle,
                                                      .noun = std::string(Context::kNoun),
                                                      .handle = context.handle,
                                                      .created = context.created,
                                                      .destroyed = context.destroyed});
}

Context* current_context() { return current; }

void make_current(Context* context) {
  current = context;
  if (context != nullptr) this_thread().device = context->device;
}

std::vector<Context*>& contexts_below_current() { return contexts().stacks[this_thread().serial]; }

Context& require_context(Call& call) {
  if (current == nullptr) fail_for_driver_rule(call, cudaErrorDeviceUninitialized, "no_context");
  require_alive(call, *current);
  return *current;
}

void ensure_context(Call& call) {
  if (current == nullptr) current = &primary_context(call, this_thread().device);
  if (!current->is_primary) return require_alive(call, *current);
  hold_for_runtime(*current);
}

void hold_for_runtime(Context& context) {
  context.is_held_by_runtime = context.is_active = true;
  context.destroyed.reset();
}

unsigned& flags_of(Call& call, Context& context) {
  return context.is_primary ? call.device_at(context.device).flags : context.flags;
}

unsigned current_flags(Call& call) {
  return current != nullptr ? flags_of(call, *current) : call.device_at(this_thread().device).flags;
}

void note_initialized() { contexts().is_initialized = true; }

void require_initialized(Call& call) {
  if (!contexts().is_initialized) fail_for_driver_rule(call, cudaErrorInitializationError, "not_initialized");
}

void note_created(uint64_t resource) {
  if (current != nullptr && !current->is_primary) contexts().owners[resource] = current;
}

void note_destroyed(uint64_t resource) { contexts().owners.erase(resource); }

Context& owner_of(Call& call, uint64_t resource, int ordinal) {
  const auto found = contexts().owners.find(resource);
  return found != contexts().owners.end() ? *found->second : primary_context(call, ordinal);
}

Context& context_of(Call& call, const Stream& stream) {
  return stream.kind == Stream::Kind::created ? owner_of(call, stream.handle, stream.device) : require_context(call);
}

void clear_context(Call& call, Context& context) {
  Device& device = call.device_at(context.device);
  if (!device.fault) {
    const OnDevice on_device(call, context.device);
    wait(call, &device);
  }
  Runtime::flush_output(device);
  unload_modules(call, context.handle);
  const bool shares_device = std::ranges::any_of(
      contexts().created, [&](const Context* other) { return other->device == context.device && !other->destroyed; });
  if (context.is_primary && !shares_device) {
    reset_device(call, context.device);
  } else {
    release_owned(call, context);
  }
  context.is_active = false;
}

}  // namespace warpsan::runtime
