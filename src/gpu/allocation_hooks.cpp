#include "gpu/allocation_hooks.h"

#include <array>
#include <optional>

#include "gpu/allocations.h"
#include "gpu/driver.h"
#include "gpu/failures.h"
#include "gpu/process.h"
#include "gpu/streams.h"
#include "memory/storage.h"
#include "memory/taint.h"

namespace warpsan::gpu {
namespace {

using findings::ObjectKind;

void fill_device_memory(CUdeviceptr address, size_t bytes, std::optional<CUstream> stream) {
  if (!process().fills_new_memory() || bytes < sizeof memory::kFreshWord) return;
  const BesideCaptures beside;
  const CUstream used = stream.value_or(CU_STREAM_PER_THREAD);  // NOLINT(misc-misplaced-const)
  if (is_capturing(used)) return;
  driver<"cuMemsetD32Async">(address, memory::kFreshWord, bytes / sizeof memory::kFreshWord, used);
  if (!stream) wait_for(used);
}

struct Sized {
  uint64_t* address;
  size_t bytes;
};

template <ObjectKind kKind>
void allocated(const Call& call) {
  const auto& [address, bytes] = call.arguments<Sized>();
  add_allocation(call, *address, bytes, kKind);
  if (kKind == ObjectKind::device) fill_device_memory(*address, bytes, std::nullopt);
  if (kKind == ObjectKind::pinned && process().fills_new_memory())
    memory::fill_with_word(reinterpret_cast<std::byte*>(*address), bytes, memory::kFreshWord);
}

void allocated_with_pitch(const Call& call) {
  struct Arguments {
    uint64_t* address;
    size_t* pitch;
    size_t width, height;
  };
  const auto& [address, pitch, width, height] = call.arguments<Arguments>();
  add_allocation(call, *address, *pitch * height, ObjectKind::device);
  fill_device_memory(*address, *pitch * height, std::nullopt);
}

/// `kStream` is the position of that argument.
template <size_t kStream>
void allocated_in_stream(const Call& call) {
  const auto& [address, bytes] = call.arguments<Sized>();
  CUstream stream = call.stream(call.arguments<std::array<CUstream, kStream + 1>>().back());
  if (is_capturing(stream)) return;
  add_allocation(call, *address, bytes, ObjectKind::device, false);
  fill_device_memory(*address, bytes, stream);
}

struct Placed {
  uint64_t address;
  size_t bytes;
};

void registered(const Call& call) {
  add_allocation(call, call.arguments<Placed>().address, call.arguments<Placed>().bytes, ObjectKind::registered);
}

void mapped(const Call& call) {
  add_allocation(call, call.arguments<Placed>().address, call.arguments<Placed>().bytes, ObjectKind::device, false);
}

/// Another thread may get the same address as soon as it is free, even before this call has returned.
thread_local std::optional<uint64_t> id_being_freed;

void before_free(const Call& call) { id_being_freed = id_of_allocation(call.arguments<uint64_t>()); }

void freed(const Call& call) {
  if (id_being_freed) free_allocation(call, call.arguments<uint64_t>(), *id_being_freed);
}

void not_freed(const Call& call) {
  const auto address = call.arguments<uint64_t>();
  if (call.result() == CUDA_ERROR_INVALID_VALUE) suspect({findings::BadFree{.pointer = pointee_of(address)}});
}

void found_variable(const Call& call) {
  const auto [address, bytes] = call.arguments<std::pair<uint64_t*, size_t*>>();
  if (address != nullptr && !std::string_view(call.outermost).starts_with("cudaMemcpy"))
    forget_freed(*address, bytes != nullptr ? *bytes : 1);
}

void opened(const Call& call) {
  size_t bytes = 1;
  driver<"cuMemGetAddressRange_v2">(nullptr, &bytes, *call.arguments<uint64_t*>());
  forget_freed(*call.arguments<uint64_t*>(), bytes);
}

void unmapped(const Call& call) { free_range(call, call.arguments<Placed>().address, call.arguments<Placed>().bytes); }

constexpr Hook kHooks[] = {
    {"cuMemAlloc", allocated<ObjectKind::device>},
    {"cuMemAllocManaged", allocated<ObjectKind::managed>},
    {"cuMemAllocHost", allocated<ObjectKind::pinned>},
    {"cuMemHostAlloc", allocated<ObjectKind::pinned>},
    {"cuMemAllocPitch", allocated_with_pitch},
    {"cuMemAllocAsync", allocated_in_stream<2>},
    {"cuMemAllocFromPoolAsync", allocated_in_stream<3>},
    {"cuMemHostRegister", registered},
    {"cuMemMap", mapped},
    {"cuMemFree", freed, before_free, not_freed},
    {"cuMemFreeAsync", freed, before_free, not_freed},
    {"cuMemFreeHost", freed, before_free, not_freed},
    {"cuMemHostUnregister", freed, before_free, not_freed},
    {"cuMemUnmap", unmapped},
    {"cuModuleGetGlobal", found_variable},
    {"cuLibraryGetGlobal", found_variable},
    {"cuIpcOpenMemHandle", opened},
    {"cuCtxDestroy", free_with_ended_contexts},
    {"cuDevicePrimaryCtxReset", free_with_ended_contexts},
    {"cuDevicePrimaryCtxRelease", free_with_ended_contexts},
};

}  // namespace

Hooks allocation_hooks() { return kHooks; }

}  // namespace warpsan::gpu
