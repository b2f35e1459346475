#include "runtime/memory/pointers.h"

#include "runtime/host/buffers.h"
#include "runtime/host/faults.h"

namespace warpsan::runtime {
namespace {

using findings::ObjectKind;
using findings::Pointee;

/// Linux maps nothing below this address, so such a pointer is null plus an offset.
constexpr uint64_t kNullRange = 64 << 10;

const Symbol* find_shadow(const Registry& registry, uint64_t address) {
  const auto above = registry.variables.upper_bound(address);
  if (above == registry.variables.begin()) return nullptr;
  const auto& [start, symbol] = *std::prev(above);
  return address - start < symbol.size ? &symbol : nullptr;
}

std::shared_ptr<memory::Allocation> if_live_at(std::shared_ptr<memory::Allocation> allocation, uint64_t address) {
  if (!allocation || !allocation->live) return nullptr;
  if (allocation->object.kind == ObjectKind::device_heap && this_thread().kernel_stack == 0) return nullptr;
  if (address - allocation->address >= allocation->size()) return nullptr;
  return allocation;
}

}  // namespace

std::shared_ptr<memory::Allocation> find_live(const Runtime& runtime, uint64_t address) {
  return if_live_at(runtime.memory.nearest(address), address);
}

std::shared_ptr<memory::Allocation> find_whole(const Runtime& runtime, uint64_t address) {
  return if_live_at(runtime.memory.nearest_whole(address), address);
}

bool is_host_memory(ObjectKind kind) {
  return kind == ObjectKind::pinned || kind == ObjectKind::registered || kind == ObjectKind::managed;
}

Pointee describe_pointer(Call& call, uint64_t address) {
  Runtime& runtime = call.runtime();
  if (address < kNullRange) return {.what = Pointee::What::null, .address = address};
  const auto allocation =
      runtime.memory.reserves(address) ? runtime.memory.nearest(address) : find_live(runtime, address);
  if (allocation) {
    return {.what = Pointee::What::object,
            .address = address,
            .object = allocation->object,
            .offset = static_cast<int64_t>(address - allocation->address)};
  }
  if (const Symbol* symbol = find_shadow(runtime.registry, address)) {
    return {.what = Pointee::What::symbol_shadow, .address = address, .name = symbol->name};
  }
  if (accessible_bytes(address, 1, false) == 0) return {.what = Pointee::What::inaccessible, .address = address};
  const HostBuffer buffer = find_host_buffer(address, 1, runtime.stacks);
  return {.what = buffer.what, .address = address, .name = std::string(buffer.name)};
}

void blame_earlier_finding(Call& call, const Pointee& pointer) {
  findings::FindingId cause = 0;
  if (pointer.what == Pointee::What::null) cause = call.cause_of_null_pointer();
  if (pointer.what == Pointee::What::inaccessible) cause = call.runtime().history.unsupported;
  if (cause != 0) call.fail_because(cause, cudaErrorInvalidValue);
}

}  // namespace warpsan::runtime
