#include "gpu/allocations.h"

#include <sys/uio.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>

#include "gpu/driver.h"
#include "gpu/failures.h"
#include "gpu/process.h"
#include "gpu/streams.h"
#include "memory/storage.h"
#include "memory/taint.h"
#include "runtime/host/python_api.h"
#include "support/driver_names.h"
#include "support/page.h"

namespace warpsan::gpu {
namespace {

using findings::ObjectKind;

constexpr size_t kMostFreed = 16'384;

struct Allocation {
  findings::Object object;
  CUcontext context = nullptr;  ///< Null if it outlives that.
  bool is_mapping = false;      ///< Of virtual memory, which joins up with its neighbours.
};

struct Table {
  std::mutex mutex;
  std::map<uint64_t, Allocation> by_address;
  std::deque<std::pair<uint64_t, uint64_t>> freed;  ///< Addresses and ids, oldest first.
  uint64_t last_id = 0;
  int owner = 0;  ///< The process; a child that was forked has only a copy.
  bool is_exiting = false;

  using Entry = std::map<uint64_t, Allocation>::iterator;
  static uint64_t end_of(Entry entry) { return entry->first + entry->second.object.size; }

  /// The first that ends after the address.
  Entry first_beyond(uint64_t address) {
    const auto above = by_address.upper_bound(address);
    return above != by_address.begin() && end_of(std::prev(above)) > address ? std::prev(above) : above;
  }

  void mark_freed(Entry entry, const findings::Origin& origin) {
    entry->second.object.freed = origin;
    freed.emplace_back(entry->first, entry->second.object.id);
  }

  void forget_oldest() {
    for (; freed.size() > kMostFreed; freed.pop_front()) {
      const auto oldest = by_address.find(freed.front().first);
      if (oldest != by_address.end() && oldest->second.object.id == freed.front().second) by_address.erase(oldest);
    }
  }
};

Table& table() {
  static Table& only = *new Table;
  return only;
}

void add(const Call& call, uint64_t address, uint64_t bytes, ObjectKind kind, bool ends_with_context = true) {
  if (bytes == 0) return;
  Allocation allocation{{.kind = kind, .size = bytes, .allocated = call.origin()},
                        ends_with_context ? call.data.context : nullptr};
  allocation.is_mapping = allocation.object.allocated->call == kMapCall;
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  if (all.owner == 0) {
    all.owner = getpid();
    // The runtime has registered its teardown by now, so this runs before it.
    std::atexit([] { table().is_exiting = true; });
  }
  allocation.object.id = ++all.last_id;
  const auto next = all.by_address.erase(all.first_beyond(address), all.by_address.lower_bound(address + bytes));
  all.by_address.emplace_hint(next, address, std::move(allocation));
}

void fill_device_memory(CUdeviceptr address, size_t bytes, std::optional<CUstream> stream) {
  if (!fills_new_memory() || bytes < sizeof memory::kFreshWord) return;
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
  add(call, *address, bytes, kKind);
  if (kKind == ObjectKind::device) fill_device_memory(*address, bytes, std::nullopt);
  if (kKind == ObjectKind::pinned && fills_new_memory())
    memory::fill_with_word(reinterpret_cast<std::byte*>(*address), bytes, memory::kFreshWord);
}

void allocated_with_pitch(const Call& call) {
  struct Arguments {
    uint64_t* address;
    size_t* pitch;
    size_t width, height;
  };
  const auto& [address, pitch, width, height] = call.arguments<Arguments>();
  add(call, *address, *pitch * height, ObjectKind::device);
  fill_device_memory(*address, *pitch * height, std::nullopt);
}

/// `kStream` is the position of that argument.
template <size_t kStream>
void allocated_in_stream(const Call& call) {
  const auto& [address, bytes] = call.arguments<Sized>();
  CUstream stream = call.stream(call.arguments<std::array<CUstream, kStream + 1>>().back());
  if (is_capturing(stream)) return;
  add(call, *address, bytes, ObjectKind::device, false);
  fill_device_memory(*address, bytes, stream);
}

struct Placed {
  uint64_t address;
  size_t bytes;
};

void registered(const Call& call) {
  add(call, call.arguments<Placed>().address, call.arguments<Placed>().bytes, ObjectKind::registered);
}

void mapped(const Call& call) {
  add(call, call.arguments<Placed>().address, call.arguments<Placed>().bytes, ObjectKind::device, false);
}

void free_range(const Call& call, uint64_t address, uint64_t bytes) {
  const findings::Origin origin = call.origin();
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  for (auto entry = all.by_address.lower_bound(address);
       entry != all.by_address.end() && entry->first - address < bytes; ++entry) {
    if (!entry->second.object.freed) all.mark_freed(entry, origin);
  }
  all.forget_oldest();
}

/// Another thread may get the same address as soon as it is free, even before this call has returned.
thread_local std::optional<uint64_t> id_being_freed;

void before_free(const Call& call) {
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  const auto entry = all.by_address.find(call.arguments<uint64_t>());
  id_being_freed = entry != all.by_address.end() ? std::optional(entry->second.object.id) : std::nullopt;
}

void freed(const Call& call) {
  if (!id_being_freed) return;
  const findings::Origin origin = call.origin();
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  const auto entry = all.by_address.find(call.arguments<uint64_t>());
  if (entry != all.by_address.end() && entry->second.object.id == id_being_freed) all.mark_freed(entry, origin);
  all.forget_oldest();
}

void not_freed(const Call& call) {
  const auto address = call.arguments<uint64_t>();
  if (call.result() == CUDA_ERROR_INVALID_VALUE) suspect({findings::BadFree{.pointer = pointee_of(address)}});
}

/// The program has got this range in some other way, so a pointer to it is no stale one.
void forget_freed(uint64_t address, uint64_t bytes) {
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  for (auto entry = all.first_beyond(address); entry != all.by_address.end() && entry->first < address + bytes;)
    entry = entry->second.object.freed ? all.by_address.erase(entry) : std::next(entry);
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

/// The call may have ended any context, so the driver is asked which allocations are left.
void context_may_have_ended(const Call& call) {
  const findings::Origin origin = call.origin();
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  if (all.is_exiting && call.outermost == std::string_view("cuDevicePrimaryCtxRelease")) return;
  for (auto entry = all.by_address.begin(); entry != all.by_address.end(); ++entry) {
    if (entry->second.object.freed || entry->second.context == nullptr) continue;
    unsigned type = 0;
    if (driver<"cuPointerGetAttribute">(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, entry->first) != CUDA_SUCCESS)
      all.mark_freed(entry, origin);
  }
  all.forget_oldest();
}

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
    {"cuCtxDestroy", context_may_have_ended},
    {"cuDevicePrimaryCtxReset", context_may_have_ended},
    {"cuDevicePrimaryCtxRelease", context_may_have_ended},
};

capture::Buffer with_its_neighbours(Table& all, Table::Entry entry) {
  const auto joins = [&](Table::Entry lower) {
    const auto upper = std::next(lower);
    const auto is_mapped = [](Table::Entry each) { return each->second.is_mapping && !each->second.object.freed; };
    return upper != all.by_address.end() && is_mapped(lower) && is_mapped(upper) &&
           Table::end_of(lower) == upper->first;
  };
  auto first = entry, last = entry;
  while (first != all.by_address.begin() && joins(std::prev(first))) --first;
  while (joins(last)) ++last;
  capture::Buffer buffer{first->first, first->second.object};
  buffer.object.size = Table::end_of(last) - first->first;
  return buffer;
}

}  // namespace

Hooks allocation_hooks() { return kHooks; }

std::optional<capture::Buffer> allocation_near(uint64_t address, uint64_t slack) {
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  auto entry = all.first_beyond(address);
  const bool is_inside = entry != all.by_address.end() && entry->first <= address;
  if (!is_inside && entry != all.by_address.begin() && address - Table::end_of(std::prev(entry)) < slack) {
    --entry;
  } else if (entry == all.by_address.end() || entry->first > address + slack) {
    return std::nullopt;
  }
  return with_its_neighbours(all, entry);
}

findings::Pointee pointee_of(uint64_t address) {
  using What = findings::Pointee::What;
  if (const std::optional<capture::Buffer> buffer = allocation_near(address, 0))
    return {What::object, address, buffer->object, static_cast<int64_t>(address - buffer->address)};
  if (address < kPage) return {What::null, address};
  char byte = 0;
  const iovec ours{&byte, 1}, theirs{reinterpret_cast<void*>(address), 1};
  return {process_vm_readv(getpid(), &ours, 1, &theirs, 1, 0) == 1 ? What::host_other : What::inaccessible, address};
}

capture::AddressRange span_of_allocations() {
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  if (all.by_address.empty()) return {};
  return {all.by_address.begin()->first, Table::end_of(std::prev(all.by_address.end()))};
}

bool fills_new_memory() { return !process().options.checked.empty() && !process().is_second_run(); }

void report_leaks() {
  Table& all = table();
  // Python does not finalize all that is left at exit.
  if (all.owner != getpid() || process().fault != 0 || process().is_second_run() ||
      runtime::PythonApi::find() != nullptr)
    return;
  const std::scoped_lock lock(all.mutex);
  std::map<findings::StackId, findings::Leak> by_place;
  for (const auto& [address, allocation] : all.by_address) {
    const findings::Object& object = allocation.object;
    if (object.freed || object.kind == ObjectKind::registered) continue;
    findings::Leak& leak = by_place[object.allocated->stack];
    if (leak.count++ == 0) leak.first = object;
    leak.bytes += object.size;
  }
  for (const auto& [stack, leak] : by_place) process().channel.report({leak});
}

}  // namespace warpsan::gpu
