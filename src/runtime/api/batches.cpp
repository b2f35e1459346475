// Several copies in one call. CUDA 12.8 added these, with an index of the failed copy that CUDA 13 dropped.
#include "runtime/api/batches.h"

#include <span>

#include "runtime/api/checked_work.h"
#include "runtime/api/entry.h"
#include "runtime/graphs/capture.h"
#include "runtime/memory/pointers.h"

namespace warpsan::runtime {
namespace {

constexpr unsigned kInStream = 1, kDuringCall = 2, kAnyTime = 3;  // When a source is read.

struct CopyAttributes {
  unsigned source_order;
  cudaMemLocation hints[2];
  unsigned flags;
};

struct Operand {
  enum class Type : unsigned { pointer = 1, array };

  Type type;
  void* start;
  size_t
      numbers[3];  ///< For a pointer, the lengths of a row and a slice in elements and rows; for an array, an offset.
};

struct VolumeCopy {
  Operand from, to;
  cudaExtent extent;
  unsigned source_order, flags;
};

/// Checks all the copies before it submits any.
class Batch {
 public:
  Batch(Call& call, cudaStream_t stream, size_t count) : call_(call), stream_(stream_for_batch(call, stream)) {
    call.require(count != 0, "count", 0);
    if (capture_of(call, *stream_)) {  // The capture stays valid (observed).
      fail_for_graph(call, cudaErrorStreamCaptureUnsupported, findings::BadGraphCall::Problem::not_capturable);
    }
  }

  void add(cudaMemcpy3DParms wanted, unsigned order) {
    call_.require(order >= kInStream && order <= kAnyTime, "srcAccessOrder", order);
    wanted.kind = cudaMemcpyDefault;
    Copy copy = checked_copy(call_, wanted);
    call_.require(!copy.extent.empty(), "the size", 0);
    const bool is_pinned = copy.from.allocation && is_host_memory(copy.from.allocation->object.kind);
    copies_.emplace_back(std::move(copy), order == kDuringCall && is_pinned ? HostWaits::until_done : HostWaits::no);
  }

  void submit_all() {
    for (auto& [copy, waits] : copies_) submit(call_, *stream_, std::move(copy), waits);
  }

 private:
  Call& call_;
  std::shared_ptr<Stream> stream_;
  std::vector<std::pair<Copy, HostWaits>> copies_;
};

void copy_batch(Call& call, void* const* to, void* const* from, const size_t* sizes, size_t count,
                const CopyAttributes* attributes, const size_t* starts, size_t attribute_count, size_t* failed,
                cudaStream_t stream) {
  if (failed != nullptr) *failed = SIZE_MAX;
  Batch batch(call, stream, count);
  call.deref(to, "dsts");
  call.deref(from, "srcs");
  call.deref(sizes, "sizes");
  call.deref(attributes, "attrs");
  const auto chosen = settings_by_operation(call, count, starts, attribute_count, "attrsIdxs", "numAttrs");
  for (size_t i = 0; i < count; ++i) {
    if (failed != nullptr) *failed = i;
    batch.add({.srcPtr = {from[i]}, .dstPtr = {to[i]}, .extent = {sizes[i], 1, 1}}, attributes[chosen[i]].source_order);
  }
  if (failed != nullptr) *failed = SIZE_MAX;
  batch.submit_all();
}

void cudaMemcpyBatchAsync(Call& call, void* const* to, void* const* from, const size_t* sizes, size_t count,
                          const CopyAttributes* attributes, const size_t* starts, size_t attribute_count,
                          cudaStream_t stream) {
  copy_batch(call, to, from, sizes, count, attributes, starts, attribute_count, nullptr, stream);
}

cudaPitchedPtr volume_of(Call& call, const Operand& operand, const cudaExtent& extent) {
  if (operand.type == Operand::Type::array) {
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "CUDA arrays in a batch of copies");
  }
  call.require(operand.type == Operand::Type::pointer, "type", static_cast<int64_t>(operand.type));
  const size_t row = operand.numbers[0] != 0 ? operand.numbers[0] : extent.width;
  const size_t rows = operand.numbers[1] != 0 ? operand.numbers[1] : extent.height;
  call.require_at_most(row, "extent.width", extent.width);
  call.require_at_most(rows, "extent.height", extent.height);
  return {operand.start, row, row, rows};
}

void copy_volumes(Call& call, size_t count, const VolumeCopy* copies, size_t* failed, uint64_t flags,
                  cudaStream_t stream) {
  if (failed != nullptr) *failed = SIZE_MAX;
  call.require_at_most(0, "flags", flags);
  Batch batch(call, stream, count);
  for (const VolumeCopy& copy : std::span(&call.deref(copies, "opList"), count)) {
    if (failed != nullptr) *failed = &copy - copies;
    batch.add({.srcPtr = volume_of(call, copy.from, copy.extent),
               .dstPtr = volume_of(call, copy.to, copy.extent),
               .extent = copy.extent},
              copy.source_order);
  }
  if (failed != nullptr) *failed = SIZE_MAX;
  batch.submit_all();
}

void cudaMemcpy3DBatchAsync(Call& call, size_t count, const VolumeCopy* copies, uint64_t flags, cudaStream_t stream) {
  copy_volumes(call, count, copies, nullptr, flags, stream);
}

}  // namespace

std::shared_ptr<Stream> stream_for_batch(Call& call, cudaStream_t handle) {
  auto stream = call.stream(handle);
  call.require(stream->kind != Stream::Kind::legacy, "stream", static_cast<int64_t>(address_of(handle)));
  return stream;
}

std::vector<size_t> settings_by_operation(Call& call, size_t operations, const size_t* starts, size_t settings,
                                          const char* starts_argument, const char* settings_argument) {
  call.require(settings != 0 && settings <= operations, settings_argument, static_cast<int64_t>(settings));
  call.require_at_most(0, starts_argument, call.deref(starts, starts_argument));
  std::vector<size_t> chosen;
  for (size_t next = 1; next < settings; ++next) {
    const size_t start = starts[next];
    call.require(start > chosen.size() && start < operations, starts_argument, static_cast<int64_t>(start));
    chosen.resize(start, next - 1);
  }
  chosen.resize(operations, settings - 1);
  return chosen;
}

EntryPoints batch_entry_points() {
  return {
      WARPSAN_ENTRY(cudaMemcpyBatchAsync).since(kCuda13),
      entry<"cudaMemcpyBatchAsync", copy_batch>().before(kCuda13),
      WARPSAN_ENTRY(cudaMemcpy3DBatchAsync).since(kCuda13),
      entry<"cudaMemcpy3DBatchAsync", copy_volumes>().before(kCuda13),
  };
}

}  // namespace warpsan::runtime
