#include "report/explain/host_driver.h"

#include <fmt/core.h>

namespace warpsan::report {

Wording word_driver_rule(const findings::FailedCall& failure) {
  const std::string call = subject(failure.call);
  const std::string& rule = failure.argument;
  const auto value = static_cast<uint64_t>(failure.value);
  const auto limit = static_cast<uint64_t>(failure.limit);
  if (rule == "not_initialized") return {call + " is called before `cuInit`", "call `cuInit(0)` first"};
  if (rule == "no_context") {
    return {call + " is called on a thread that has no current context",
            "each thread needs its own call of `cuCtxSetCurrent` or `cuCtxPushCurrent`, with a context from "
            "`cuDevicePrimaryCtxRetain` or `cuCtxCreate`"};
  }
  if (rule == "nothing_to_pop") {
    return {call + " is called on a thread that has no context to pop",
            "pop once for each push or `cuCtxCreate`; `cuCtxDestroy` pops the current context itself"};
  }
  if (rule == "not_retained") {
    return {fmt::format("{} releases the primary context of device {} more often than it was retained", call, value),
            "release it once for each `cuDevicePrimaryCtxRetain`"};
  }
  if (rule == "primary_destroyed")
    return {call + " is given a primary context", "release it with `cuDevicePrimaryCtxRelease`"};
  if (rule == "foreign_kernel") {
    return {call + " is given a kernel whose module was loaded in another context",
            "load the module in each context that uses it, and launch into a stream of that context"};
  }
  if (rule == "foreign_event")
    return {call + " is given an event of another context", "create the event while that context is current"};
  if (rule == "module_of_library")
    return {call + " is given the module of a library", "unload the library with `cuLibraryUnload`"};
  if (rule == "own_peer")
    return {call + " is given the current context as its own peer", "pass a context of another device"};
  if (rule == "arguments_twice")
    return {call + " is given arguments in both `kernelParams` and `extra`", "pass null for one of the two"};
  if (rule == "short_arguments") {
    return {fmt::format("{} is given {} of arguments, and the kernel takes {}", call, bytes(value), bytes(limit)),
            "pass every parameter in its own type, each at a multiple of its alignment"};
  }
  if (rule == "misaligned_fill") {
    return {fmt::format("{} is given an address that is no multiple of {}", call, value),
            "align it, or fill bytes with `cuMemsetD8`"};
  }
  if (rule == "granularity") {
    return {fmt::format("{} is given a size or an offset of {}, which is no multiple of {}", call, number(value),
                        number(limit)),
            "round it up to what `cuMemGetAllocationGranularity` gives"};
  }
  if (rule == "no_addresses") return {fmt::format("{} finds no room for {}", call, bytes(value)), "reserve less"};
  if (rule == "not_reserved") {
    return {fmt::format("{} is given {} not inside one reserved range", call, bytes(value)),
            "stay within the address and the size of one `cuMemAddressReserve`"};
  }
  if (rule == "not_mapped") {
    return {call + " is given a range that is not made of whole mappings",
            "give the address and the size of one `cuMemMap`, or of several that adjoin"};
  }
  if (rule == "part_of_reservation") {
    return {fmt::format("{} is given a part of a reserved range of {}", call, bytes(limit)),
            "pass the address and the size that `cuMemAddressReserve` had"};
  }
  if (rule == "still_mapped") return {call + " is given a range that is still mapped", "call `cuMemUnmap` first"};
  if (rule == "already_mapped")
    return {call + " is given addresses that are mapped already", "unmap them first, or map at another offset"};
  return {call + " is given a handle that was already released",
          "call `cuMemRelease` once for each `cuMemCreate` or `cuMemRetainAllocationHandle`"};
}

}  // namespace warpsan::report
