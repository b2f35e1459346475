#include "gpu/transfers.h"

#include <algorithm>

#include "gpu/allocations.h"
#include "gpu/failures.h"
#include "gpu/process.h"
#include "gpu/streams.h"

namespace warpsan::gpu {
namespace {

using findings::BadCopy;

void take_turn(const Call& /*call*/) {
  if (process().options.compares) turn_to_use_gpu().lock();
}

void end_turn(const Call& /*call*/) {
  if (process().options.compares) turn_to_use_gpu().unlock();
}

void suspect_range(uint64_t address, uint64_t bytes, bool is_source) {
  const findings::Pointee pointer = pointee_of(address);
  if (!pointer.object) return;
  const uint64_t available = pointer.object->size - pointer.offset;
  if (!pointer.object->freed && bytes <= available) return;
  suspect({BadCopy{.problem = pointer.object->freed ? BadCopy::Problem::freed : BadCopy::Problem::past_end,
                   .is_source = is_source,
                   .pointer = pointer,
                   .bytes = bytes,
                   .available = available}});
}

template <bool kHasSource>
void failed(const Call& call) {
  end_turn(call);
  struct Arguments {
    uint64_t to, from, bytes;
  };
  const auto& [to, from, bytes] = call.arguments<Arguments>();
  if (call.result() != CUDA_ERROR_INVALID_VALUE) return;
  if (kHasSource) suspect_range(from, bytes, true);
  suspect_range(to, bytes, false);
}

}  // namespace

Hook transfer_hook(std::string_view function) {
  constexpr std::string_view kPlainCopies[] = {"cuMemcpy", "cuMemcpyHtoD", "cuMemcpyDtoH", "cuMemcpyDtoD"};
  if (function.ends_with("Async")) function.remove_suffix(std::string_view("Async").size());
  Hook hook{.after_success = end_turn, .before = take_turn, .after_failure = end_turn};
  if (std::ranges::count(kPlainCopies, function) != 0) hook.after_failure = failed<true>;
  if (function == "cuMemsetD8") hook.after_failure = failed<false>;
  return hook;
}

}  // namespace warpsan::gpu
