// Calls that the real runtime or driver has refused.
#pragma once

#include <string_view>

#include "findings/finding.h"
#include "gpu/call.h"

namespace warpsan::gpu {

/// False if it returns no error, only repeats one, or answers a question with one.
bool can_fail(std::string_view function);

/// Whether the error ends its context. Both APIs number these alike.
bool is_sticky(int error);

/// Gives the cause of the thread's present call, in case that fails. Its `call` is filled in then.
void suspect(findings::Finding cause);
void clear_suspects();

/// For the program's own call, as it returns.
void report_failure(const Call& call);

}  // namespace warpsan::gpu
