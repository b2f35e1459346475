// NVTX's memory annotations, by which a program describes its own pools. The launcher names this library as NVTX's
// tool. The layouts are those of nvToolsExtMem.h, which CUDA 12's toolkit lacks.
#include "runtime/memory/own_pools.h"

namespace warpsan::preload {
namespace {

using runtime::Call;

struct Range {
  size_t bytes;
  uint64_t address;
};

struct HeapDescription {
  uint64_t version_and_size;
  uint32_t usage, type;
  size_t range_size;
  const Range* range;
};

/// Elements that later versions may make longer.
struct List {
  size_t count, stride;
  const std::byte* first;

  template <typename Element>
  const Element& at(size_t index) const {
    return *reinterpret_cast<const Element*>(first + index * stride);
  }
};

struct Batch {
  uint32_t version_and_size, type;
  List list;
};

struct RegistrationBatch {
  uint32_t version_and_size, type;
  uint64_t heap;
  List list;
  uint64_t* handles;
};

struct Module {
  struct Segment {
    size_t id, slot_count;
    const void** slots;
  };

  uint16_t nvtx_version, size, id, compatibility;
  size_t segment_count;
  Segment* segments;
};

constexpr uint32_t kSubAllocator = 1, kVirtualAddress = 1;
/// The handle of a pool or of a piece is its address.
constexpr uint64_t kNoHandle = UINT64_MAX;

/// Annotations of the host's own memory are no CUDA calls, and must not start the runtime.
void annotate(const char* name, uint64_t address, const std::function<void(Call&)>& action) {
  const runtime::Runtime* runtime = runtime::Runtime::if_created();
  if (runtime != nullptr && !runtime->torn_down && runtime->memory.reserves(address))
    Call::run(name, runtime::DefaultStream::legacy, action);
}

uint64_t register_heap(void* /*domain*/, const HeapDescription* heap) {
  if (heap->usage != kSubAllocator || heap->type != kVirtualAddress) return kNoHandle;
  const uint64_t address = heap->range->address;
  annotate("nvtxMemHeapRegister", address, [&](Call& call) { open_pool(call, address, heap->range->bytes); });
  return address;
}

void unregister_heap(void* /*domain*/, uint64_t heap) {
  annotate("nvtxMemHeapUnregister", heap,
           [&](Call& call) { call.runtime().memory.empty_pool(heap, true, call.origin()); });
}

void reset_heap(void* /*domain*/, uint64_t heap) {
  annotate("nvtxMemHeapReset", heap, [&](Call& call) { call.runtime().memory.empty_pool(heap, false, call.origin()); });
}

void for_each_range(const char* name, uint32_t type, const List& list, void (*action)(Call&, uint64_t, uint64_t)) {
  for (size_t i = 0; type == kVirtualAddress && i < list.count; ++i) {
    const auto& range = list.at<Range>(i);
    annotate(name, range.address, [&](Call& call) { action(call, range.address, range.bytes); });
  }
}

void register_regions(void* /*domain*/, const RegistrationBatch* batch) {
  // Heap 0 is the process's own, whose regions are allocations already.
  const bool is_in_pool = batch->heap != 0 && batch->heap != kNoHandle;
  if (is_in_pool) for_each_range("nvtxMemRegionsRegister", batch->type, batch->list, runtime::cut_piece);
  for (size_t i = 0; batch->handles != nullptr && i < batch->list.count; ++i)
    batch->handles[i] = batch->type == kVirtualAddress ? batch->list.at<Range>(i).address : kNoHandle;
}

void resize_regions(void* /*domain*/, const Batch* batch) {
  for_each_range("nvtxMemRegionsResize", batch->type, batch->list, runtime::resize_piece);
}

void unregister_regions(void* /*domain*/, const Batch* batch) {
  for (size_t i = 0; i < batch->list.count; ++i) {
    const auto address = batch->list.at<uint64_t>(i);
    annotate("nvtxMemRegionsUnregister", address, [&](Call& call) { return_piece(call, address); });
  }
}

void mark_initialized(void* /*domain*/, const Batch* batch) {
  for_each_range("nvtxMemCudaMarkInitialized", batch->type, batch->list, runtime::mark_written);
}

void assign_permissions() {
  findings::Channel::instance().note("the permissions that the program sets with NVTX are not checked");
}

}  // namespace
}  // namespace warpsan::preload

extern "C" [[gnu::visibility("default")]] int connect_nvtx(warpsan::preload::Module* module) asm(
    "InitializeInjectionNvtxExtension");

int connect_nvtx(warpsan::preload::Module* module) {
  using namespace warpsan::preload;
  constexpr uint16_t kMemoryModule = 1;
  if (module->id != kMemoryModule || module->segment_count == 0) return 0;
  const auto set = [&](size_t slot, auto* function) {
    if (slot < module->segments->slot_count) module->segments->slots[slot] = reinterpret_cast<const void*>(function);
  };
  set(0, register_heap);
  set(1, unregister_heap);
  set(2, reset_heap);
  set(3, register_regions);
  set(4, resize_regions);
  set(5, unregister_regions);
  set(7, assign_permissions);
  set(16, mark_initialized);
  return 1;
}
