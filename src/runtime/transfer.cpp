#include "runtime/transfer.h"

#include <algorithm>
#include <cstring>

#include "memory/host_view.h"

namespace warpsan::runtime {
namespace {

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

  memory::Allocation* allocation;  ///< Null for pageable host memory.
  uint64_t address, room;
};

void copy_row(const Row& to, const Row& from, uint64_t bytes, memory::DefinednessCopy& definedness) {
  const uint64_t copied = std::min({bytes, to.room, from.room});
  std::memmove(to.data(), from.data(), copied);
  // What a short host buffer could not supply has been reported, and counts as written.
  definedness.add_row({to.allocation, to.data()}, {from.allocation, from.data()},
                      from.allocation != nullptr ? copied : bytes);
}

void fill_row(const Row& to, const Fill& fill) {
  const uint64_t bytes = fill.extent.width;
  std::byte* data = to.data();
  if (fill.element_bytes == 1) {
    std::fill_n(data, bytes, static_cast<std::byte>(fill.value));
  } else {
    for (uint64_t i = 0; i < bytes; ++i) {
      data[i] = static_cast<std::byte>(fill.value >> (i & (fill.element_bytes - 1)) * 8);
    }
  }
  if (to.allocation != nullptr) to.allocation->defined.define(to.address - to.allocation->address, bytes);
}

void for_each_row(const Extent& extent, const auto& visit) {
  for (uint64_t slice = 0; slice < extent.depth; ++slice) {
    for (uint64_t row = 0; row < extent.height; ++row) visit(row, slice);
  }
}

}  // namespace

std::optional<findings::UndefinedUse> transfer(const Copy& copy) {
  memory::DefinednessCopy definedness;
  for_each_row(copy.extent, [&](uint64_t row, uint64_t slice) {
    copy_row({copy.to, row, slice}, {copy.from, row, slice}, copy.extent.width, definedness);
  });
  return definedness.finish();
}

void transfer(const Fill& fill) {
  for_each_row(fill.extent, [&](uint64_t row, uint64_t slice) { fill_row({fill.to, row, slice}, fill); });
  if (fill.to.allocation) fill.to.allocation->defined.refresh();
}

}  // namespace warpsan::runtime
