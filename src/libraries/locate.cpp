#include "libraries/locate.h"

#include "runtime/host/buffers.h"
#include "runtime/host/faults.h"
#include "runtime/memory/pointers.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::libraries {
namespace {

using findings::BadLibraryBuffer;
using findings::Pointee;
using Place = Operand::Place;
using Problem = BadLibraryBuffer::Problem;

class Locator {
 public:
  Locator(runtime::Call& call, const Access& access, Status status) : call_(call), access_(access), status_(status) {}

  Location in(std::shared_ptr<memory::Allocation> allocation) {
    const Operand& operand = access_.operand;
    if (operand.place == Place::host && !runtime::is_host_memory(allocation->object.kind)) fail(Problem::not_host);
    if (operand.place == Place::device && access_.address % size_of(operand.type) != 0) {
      fail(Problem::misaligned, cudaErrorMisalignedAddress);
    }
    const uint64_t offset = access_.address - allocation->address;
    require_room(allocation->size() - offset);
    std::byte* data = allocation->data + offset;
    return {std::move(allocation), data};
  }

  Location in_pageable_memory() {
    const bool writes = access_.use != Use::read;
    if (access_.operand.place == Place::device || call_.runtime().memory.reserves(access_.address) ||
        runtime::accessible_bytes(access_.address, 1, writes) == 0) {
      fail_for_pointer();
    }
    status_.name = "";  // The real library would not notice an overrun.
    const uint64_t bytes = access_.operand.bytes();
    const auto known_room = runtime::find_host_buffer(access_.address, bytes, call_.runtime().stacks).room;
    require_room(runtime::accessible_bytes(access_.address, std::min(bytes, known_room.value_or(bytes)), writes));
    return {nullptr, runtime::as_pointer<std::byte*>(access_.address)};
  }

 private:
  void require_room(uint64_t available) {
    if (access_.operand.bytes() > available) fail(Problem::past_end, cudaSuccess, available);
  }

  [[noreturn]] void fail(Problem problem, cudaError_t trap = cudaSuccess, uint64_t available = 0) {
    BadLibraryBuffer evidence = access_.evidence(call_, problem);
    evidence.available = available;
    throw Refusal{status_, report(call_, status_, std::move(evidence)), trap};
  }

  [[noreturn]] void fail_for_pointer() {
    const Pointee pointee = runtime::describe_pointer(call_, access_.address);
    if (pointee.object) fail(pointee.object->freed ? Problem::freed : Problem::past_end);
    const bool is_null = pointee.what == Pointee::What::null;
    if (const findings::FindingId cause = is_null ? call_.cause_of_null_pointer() : 0; cause != 0) {
      throw Refusal{status_, count_under(cause, call_, status_), cudaErrorIllegalAddress};
    }
    fail(access_.operand.place == Place::device ? Problem::not_device : Problem::not_host, cudaErrorIllegalAddress);
  }

  runtime::Call& call_;
  const Access& access_;
  Status status_;
};

}  // namespace

BadLibraryBuffer Access::evidence(runtime::Call& call, Problem problem) const {
  BadLibraryBuffer found{.problem = problem,
                         .argument = operand.pointer.evidence(),
                         .role = operand.role,
                         .reads = use != Use::write,
                         .writes = use != Use::read,
                         .pointer = runtime::describe_pointer(call, address),
                         .batch = batch,
                         .rows = operand.shape.rows,
                         .columns = operand.shape.columns,
                         .step = operand.shape.step,
                         .element_bytes = static_cast<uint32_t>(operand.element_bytes()),
                         .bytes = operand.bytes()};
  if (operand.pointer_mode.stack != 0) found.pointer_mode = operand.pointer_mode.origin();
  return found;
}

Location locate(runtime::Call& call, const Access& access, Status status) {
  Locator locator(call, access, status);
  auto allocation = runtime::find_live(call.runtime(), access.address);
  return allocation ? locator.in(std::move(allocation)) : locator.in_pageable_memory();
}

std::byte* use_on_host(runtime::Call& call, const Access& access, Status status) {
  const auto [allocation, data] = locate(call, access, status);
  if (!allocation) return data;
  const uint64_t bytes = access.operand.bytes();
  const bool writes = access.use != Use::read;
  call.runtime().schedule->races.host_accessed(call, {access.address, access.address + bytes}, writes);
  if (writes) allocation->defined.define(data - allocation->data, bytes);
  return data;
}

}  // namespace warpsan::libraries
