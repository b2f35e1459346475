#include "gpu/allocations.h"

#include <sys/uio.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>

#include "gpu/driver.h"
#include "gpu/process.h"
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

void add_allocation(const Call& call, uint64_t address, uint64_t bytes, ObjectKind kind, bool ends_with_context) {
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

std::optional<uint64_t> id_of_allocation(uint64_t address) {
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  const auto entry = all.by_address.find(address);
  return entry != all.by_address.end() ? std::optional(entry->second.object.id) : std::nullopt;
}

void free_allocation(const Call& call, uint64_t address, uint64_t id) {
  const findings::Origin origin = call.origin();
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  const auto entry = all.by_address.find(address);
  if (entry != all.by_address.end() && entry->second.object.id == id) all.mark_freed(entry, origin);
  all.forget_oldest();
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

void free_with_ended_contexts(const Call& call) {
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

void forget_freed(uint64_t address, uint64_t bytes) {
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  for (auto entry = all.first_beyond(address); entry != all.by_address.end() && entry->first < address + bytes;)
    entry = entry->second.object.freed ? all.by_address.erase(entry) : std::next(entry);
}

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
