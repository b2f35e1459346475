#include "runtime/memory/own_pools.h"

#include <algorithm>

#include "runtime/memory/pointers.h"

namespace warpsan::runtime {
namespace {

using findings::FailedCall;

void report_misplaced(Call& call, FailedCall::Problem problem, uint64_t address, uint64_t bytes) {
  const auto near = call.runtime().memory.nearest(address);
  call.report(cudaSuccess, FailedCall{.problem = problem,
                                      .value = static_cast<int64_t>(bytes),
                                      .related = near ? near->object.allocated : std::nullopt});
}

/// Null if the address starts no live piece.
std::shared_ptr<memory::Allocation> take_back(Call& call, uint64_t address) {
  auto piece = call.runtime().memory.nearest(address);
  // A piece of no size was never cut, and a region of the process's own heap is a whole allocation.
  if (!piece || !piece->object.is_piece || piece->size() == 0) return nullptr;
  if (piece->address == address && call.runtime().memory.release(*piece, call.origin())) return piece;
  if (address - piece->address < piece->size())
    call.report(cudaSuccess, findings::BadFree{.pointer = describe_pointer(call, address)});
  return nullptr;
}

std::shared_ptr<memory::Allocation> cut(Call& call, uint64_t address, uint64_t bytes, findings::Origin origin) {
  if (bytes == 0) return nullptr;
  auto piece = call.runtime().memory.cut_piece(address, {.size = bytes, .allocated = std::move(origin)});
  if (!piece) report_misplaced(call, FailedCall::Problem::misplaced_piece, address, bytes);
  return piece;
}

}  // namespace

void open_pool(Call& call, uint64_t address, uint64_t bytes) {
  if (!call.runtime().memory.open_pool(address, bytes))
    report_misplaced(call, FailedCall::Problem::misplaced_pool, address, bytes);
}

void cut_piece(Call& call, uint64_t address, uint64_t bytes) { cut(call, address, bytes, call.origin()); }

void resize_piece(Call& call, uint64_t address, uint64_t bytes) {
  const auto old = take_back(call, address);
  const auto piece = old ? cut(call, address, bytes, *old->object.allocated) : nullptr;
  if (!piece) return;
  const uint64_t kept = std::min(bytes, old->size());
  for (uint64_t begin = 0, end = 0; begin < kept; begin = ++end) {
    if (old->defined.shadow() == nullptr) end = kept;
    while (end < kept && old->defined.is_defined(end)) ++end;
    piece->defined.define(begin, end - begin);
  }
}

void return_piece(Call& call, uint64_t address) { take_back(call, address); }

void mark_written(Call& call, uint64_t address, uint64_t bytes) {
  const auto allocation = find_live(call.runtime(), address);
  const auto marked = allocation ? allocation : find_whole(call.runtime(), address);
  if (!marked) return;
  const uint64_t offset = address - marked->address;
  marked->defined.define(offset, std::min(bytes, marked->size() - offset));
}

}  // namespace warpsan::runtime
