#include "runtime/memory/transfer.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "engine/run/thread_pool.h"
#include "memory/host_view.h"
#include "support/align.h"

namespace warpsan::runtime {
namespace {

// One core cannot use all of the memory's bandwidth, least of all for fresh pages. A few can.
constexpr uint64_t kLeastShare = 1 << 20;
constexpr unsigned kMostThreads = 16;

/// Calls `work(offset, bytes)` for parts of so many bytes, on several threads if that pays. Offsets are whole words.
void share_out(uint64_t bytes, unsigned workers, const auto& work) {
  if (bytes == 0) return;
  const unsigned threads = std::min(engine::thread_count(workers), kMostThreads);
  const uint64_t parts = std::min(bytes / kLeastShare, uint64_t{threads});
  if (parts < 2) return work(0, bytes);
  const uint64_t share = align_up(divide_up(bytes, parts), 64);
  std::atomic<uint64_t> next = 0;
  const auto take_parts = [&](unsigned /*number*/) {
    for (uint64_t offset = 0; (offset = next.fetch_add(share)) < bytes;) work(offset, std::min(share, bytes - offset));
  };
  engine::Helpers helpers(take_parts);
  helpers.call(parts - 1);
  take_parts(0);
  helpers.excuse_latecomers();
}

/// The start of one row of a region.
struct Row {
  Row(const Region& region, uint64_t row, uint64_t slice) : allocation(region.allocation.get()) {
    const uint64_t offset = slice * region.slice_pitch + row * region.pitch;
    address = region.address + offset;
    room = region.room - std::min(region.room, offset);
  }

  std::byte* data() const {
    return allocation != nullptr ? allocation->data + (address - allocation->address) : as_pointer<std::byte*>(address);
  }

  void expect_write(uint64_t bytes) const {
    const bool is_on_device = allocation != nullptr && allocation->object.kind == findings::ObjectKind::device;
    if (is_on_device && allocation->defined.shadow() != nullptr) memory::expect_dense_use(data(), bytes);
  }

  memory::Allocation* allocation;  ///< Null for pageable host memory.
  uint64_t address, room;
};

void copy_row(const Row& to, const Row& from, uint64_t bytes, unsigned workers, memory::DefinednessCopy& definedness) {
  const uint64_t copied = std::min({bytes, to.room, from.room});
  const bool overlaps = to.address < from.address + copied && from.address < to.address + copied;
  to.expect_write(copied);
  share_out(copied, overlaps ? 1 : workers,
            [&](uint64_t offset, uint64_t count) { std::memmove(to.data() + offset, from.data() + offset, count); });
  // What a short host buffer could not supply has been reported, and counts as written.
  definedness.add_row({to.allocation, to.data()}, {from.allocation, from.data()},
                      from.allocation != nullptr ? copied : bytes);
}

void fill_bytes(std::byte* data, uint64_t bytes, const Fill& fill) {
  if (fill.element_bytes == 1) {
    std::fill_n(data, bytes, static_cast<std::byte>(fill.value));
    return;
  }
  const uint32_t word = fill.element_bytes == 2 ? (fill.value & 0xFFFF) * 0x10001 : fill.value;
  memory::fill_with_word(data, bytes, word);
}

void fill_row(const Row& to, const Fill& fill, unsigned workers) {
  const uint64_t bytes = fill.extent.width;
  to.expect_write(bytes);
  share_out(bytes, workers, [&](uint64_t offset, uint64_t count) { fill_bytes(to.data() + offset, count, fill); });
  if (to.allocation != nullptr) to.allocation->defined.define(to.address - to.allocation->address, bytes);
}

/// Stops at the end of a host buffer that is too short, since the extent may be any garbage.
void for_each_row(const Region& to, const Extent& extent, const auto& visit) {
  for (uint64_t slice = 0; slice < extent.depth; ++slice) {
    for (uint64_t row = 0; row < extent.height; ++row) {
      if (Row(to, row, slice).room == 0) return;
      visit(row, slice);
    }
  }
}

}  // namespace

std::optional<findings::UndefinedUse> transfer(const Copy& copy, unsigned workers) {
  memory::DefinednessCopy definedness;
  for_each_row(copy.to, copy.extent, [&](uint64_t row, uint64_t slice) {
    copy_row({copy.to, row, slice}, {copy.from, row, slice}, copy.extent.width, workers, definedness);
  });
  return definedness.finish();
}

void transfer(const Fill& fill, unsigned workers) {
  for_each_row(fill.to, fill.extent,
               [&](uint64_t row, uint64_t slice) { fill_row({fill.to, row, slice}, fill, workers); });
  if (fill.to.allocation) fill.to.allocation->defined.refresh();
}

}  // namespace warpsan::runtime
