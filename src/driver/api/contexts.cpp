#include <bit>

#include "driver/api/entry.h"
#include "runtime/graphs/capture.h"
#include "runtime/schedule/whole_device.h"

namespace warpsan::driver {
namespace {

using runtime::Context;
using runtime::contexts_below_current;
using runtime::current_context;
using runtime::make_current;

CUcontext handle_of(const Context* context) { return as_pointer<CUcontext>(context != nullptr ? context->handle : 0); }

Context& live_context(Call& call, CUcontext handle) {
  Context& context = find_context(call, handle);
  require_alive(call, context);
  return context;
}

Context& given_or_current(Call& call, CUcontext handle) {
  return handle != nullptr ? live_context(call, handle) : require_context(call);
}

unsigned checked_flags(Call& call, unsigned flags) {
  constexpr unsigned kAllFlags = 0xFF;
  call.require(flags <= kAllFlags && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1, "flags", flags);
  return flags;
}

void push(Context& context) {
  if (current_context() != nullptr) contexts_below_current().push_back(current_context());
  make_current(&context);
}

void pop() {
  std::vector<Context*>& below = contexts_below_current();
  make_current(below.empty() ? nullptr : below.back());
  if (!below.empty()) below.pop_back();
}

void retain_primary(Call& call, CUcontext* handle, int device) {
  CUcontext& result = call.deref(handle, "pctx");
  Context& context = primary_context(call, device);
  if (!context.is_active) context.created = call.origin();
  context.destroyed.reset();
  context.is_active = true;
  ++context.retains;
  result = handle_of(&context);
}

void release_primary(Call& call, int device) {
  Context& context = primary_context(call, device);
  if (context.retains == 0) fail_for_driver_rule(call, cudaErrorDeviceUninitialized, "not_retained", device);
  if (--context.retains != 0 || context.is_held_by_runtime) return;
  clear_context(call, context);
  context.destroyed = call.origin();
}

void reset_primary(Call& call, int device) { clear_context(call, primary_context(call, device)); }

void set_primary_flags(Call& call, int device, unsigned flags) {
  call.device_at(device).flags = checked_flags(call, flags);
}

void get_primary_state(Call& call, int device, unsigned* flags, int* active) {
  call.deref(flags, "flags") = call.device_at(device).flags;
  call.deref(active, "active") = primary_context(call, device).is_active ? 1 : 0;
}

void create(Call& call, CUcontext* handle, unsigned flags, int device) {
  CUcontext& result = call.deref(handle, "pctx");
  checked_flags(call, flags);
  Context& context = create_context(call, device);
  context.flags = flags;
  push(context);
  result = handle_of(&context);
}

void create_with_affinity(Call& call, CUcontext* handle, const void* /*limits*/, int count, unsigned flags,
                          int device) {
  if (count != 0) call.fail_unsupported(findings::UnsupportedUse::What::feature, "contexts with a part of a GPU");
  create(call, handle, flags, device);
}

/// CUctxCreateParams, which CUDA 12.5 added.
struct CreationParameters {
  const void* limits;
  int count;
  const void* graphics;
};

void create_with_parameters(Call& call, CUcontext* handle, const CreationParameters* parameters, unsigned flags,
                            int device) {
  const CreationParameters wanted = parameters != nullptr ? *parameters : CreationParameters{};
  if (wanted.graphics != nullptr)
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "contexts that are shared with graphics");
  create_with_affinity(call, handle, wanted.limits, wanted.count, flags, device);
}

void destroy(Call& call, CUcontext handle) {
  call.deref(reinterpret_cast<char*>(handle), "ctx");
  Context& context = live_context(call, handle);
  if (context.is_primary) fail_for_driver_rule(call, cudaErrorDeviceUninitialized, "primary_destroyed");
  clear_context(call, context);
  context.destroyed = call.origin();
  if (current_context() == &context) pop();
}

/// PyCUDA ends its contexts so. With no cuCtxAttach, a created one has a single user.
void detach(Call& call, CUcontext handle) {
  if (!live_context(call, handle).is_primary) destroy(call, handle);
}

/// A primary context may be current while it is released, for the runtime to start again.
Context& to_make_current(Call& call, CUcontext handle) {
  Context& context = find_context(call, handle);
  if (!context.is_primary) require_alive(call, context);
  return context;
}

void push_current(Call& call, CUcontext handle) {
  call.deref(reinterpret_cast<char*>(handle), "ctx");
  push(to_make_current(call, handle));
}

void pop_current(Call& call, CUcontext* handle) {
  if (current_context() == nullptr) fail_for_driver_rule(call, cudaErrorDeviceUninitialized, "nothing_to_pop");
  set_if_wanted(handle, handle_of(current_context()));
  pop();
}

void set_current(Call& call, CUcontext handle) {
  if (handle == nullptr) return pop();
  make_current(&to_make_current(call, handle));
}

void get_current(Call& call, CUcontext* handle) { call.deref(handle, "pctx") = handle_of(current_context()); }

/// Libraries call this to find out whether there is a context.
void get_device(Call& call, int* device) {
  if (current_context() == nullptr) Call::fail_as_reported(cudaErrorDeviceUninitialized);
  call.deref(device, "device") = require_context(call).device;
}

void get_device_of(Call& call, int* device, CUcontext handle) {
  if (handle == nullptr) return get_device(call, device);
  call.deref(device, "device") = live_context(call, handle).device;
}

void synchronize(Call& call, CUcontext handle) {
  const runtime::OnDevice on_device(call, given_or_current(call, handle).device);
  forward<"cudaDeviceSynchronize">(call);
}

void record_event(Call& call, CUcontext handle, CUevent event_handle) {
  const Context& context = given_or_current(call, handle);
  const auto event = call.event(event_handle);
  if (&owner_of(call, event->handle, event->device) != &context)
    fail_for_driver_rule(call, cudaErrorInvalidResourceHandle, "foreign_event");
  runtime::Device& device = call.device_at(context.device);
  require_awaitable(call, &device);
  record_after_all(call, device, event);
}

void wait_for_event(Call& call, CUcontext handle, CUevent event_handle) {
  runtime::Device& device = call.device_at(given_or_current(call, handle).device);
  const auto event = call.event(event_handle);
  require_awaitable(call, &device);
  require_uncaptured(call, *event);
  wait_before_all(call, device, event);
}

void get_flags(Call& call, unsigned* flags) { call.deref(flags, "flags") = flags_of(call, *current_context()); }
void set_flags(Call& call, unsigned flags) { flags_of(call, *current_context()) = checked_flags(call, flags); }

void get_id(Call& call, CUcontext handle, uint64_t* id) {
  call.deref(id, "ctxId") = given_or_current(call, handle).handle;
}

void get_api_version(Call& call, CUcontext handle, unsigned* version) {
  constexpr unsigned kLastChangeOfAbi = 3020;
  given_or_current(call, handle);
  call.deref(version, "version") = kLastChangeOfAbi;
}

void enable_peer_access(Call& call, CUcontext peer, unsigned flags) {
  if (peer == handle_of(current_context())) fail_for_driver_rule(call, cudaErrorDeviceUninitialized, "own_peer");
  forward<"cudaDeviceEnablePeerAccess">(call, live_context(call, peer).device, flags);
}

void disable_peer_access(Call& call, CUcontext peer) {
  forward<"cudaDeviceDisablePeerAccess">(call, live_context(call, peer).device);
}

void get_context_of_stream(Call& call, CUstream handle, CUcontext* context) {
  call.deref(context, "pctx") = handle_of(&context_of(call, *call.stream(handle)));
}

void get_contexts_of_stream(Call& call, CUstream handle, CUcontext* context, void** green_context) {
  if (context != nullptr) get_context_of_stream(call, handle, context);
  set_if_wanted(green_context, nullptr);
}

}  // namespace

EntryPoints context_entry_points() {
  return {
      own<retain_primary>("cuDevicePrimaryCtxRetain"),
      own<release_primary>("cuDevicePrimaryCtxRelease").in_all_forms(),
      own<reset_primary>("cuDevicePrimaryCtxReset").in_all_forms(),
      own<set_primary_flags>("cuDevicePrimaryCtxSetFlags").in_all_forms(),
      own<get_primary_state>("cuDevicePrimaryCtxGetState"),
      own<create>("cuCtxCreate_v2"),
      own<create_with_affinity>("cuCtxCreate_v3"),
      own<create_with_parameters>("cuCtxCreate_v4"),
      own<destroy>("cuCtxDestroy").in_all_forms(),
      own<detach>("cuCtxDetach"),
      own<push_current>("cuCtxPushCurrent").in_all_forms(),
      own<pop_current>("cuCtxPopCurrent").in_all_forms(),
      own<set_current>("cuCtxSetCurrent"),
      own<get_current>("cuCtxGetCurrent"),
      own<get_device>("cuCtxGetDevice"),
      own<get_device_of>("cuCtxGetDevice_v2"),
      twin("cuCtxSynchronize", "cudaDeviceSynchronize").in_context(),
      own<synchronize>("cuCtxSynchronize_v2"),
      own<record_event>("cuCtxRecordEvent"),
      own<wait_for_event>("cuCtxWaitEvent"),
      own<get_flags>("cuCtxGetFlags").in_context(),
      own<set_flags>("cuCtxSetFlags").in_context(),
      own<get_id>("cuCtxGetId"),
      own<get_api_version>("cuCtxGetApiVersion"),
      own<enable_peer_access>("cuCtxEnablePeerAccess").in_context(),
      own<disable_peer_access>("cuCtxDisablePeerAccess").in_context(),
      own<get_context_of_stream>("cuStreamGetCtx"),
      own<get_contexts_of_stream>("cuStreamGetCtx_v2"),
      twin("cuCtxGetLimit", "cudaDeviceGetLimit").in_context(),
      twin("cuCtxSetLimit", "cudaDeviceSetLimit").in_context(),
      twin("cuCtxGetCacheConfig", "cudaDeviceGetCacheConfig").in_context(),
      twin("cuCtxSetCacheConfig", "cudaDeviceSetCacheConfig").in_context(),
      twin("cuCtxGetSharedMemConfig", "cudaDeviceGetSharedMemConfig").in_context(),
      twin("cuCtxSetSharedMemConfig", "cudaDeviceSetSharedMemConfig").in_context(),
      twin("cuCtxGetStreamPriorityRange", "cudaDeviceGetStreamPriorityRange").in_context(),
      twin("cuCtxResetPersistingL2Cache").in_context(),
  };
}

}  // namespace warpsan::driver
