// Calls that the real runtime or driver has refused.
#pragma once

#include <optional>
#include <string_view>

#include "gpu/call.h"

namespace warpsan::gpu {

/// False if it returns no error, only repeats one, or answers a question with one.
bool can_fail(std::string_view function);

/// Whether the error ends its context. Both APIs number these alike.
bool is_sticky(int error);

/// Says more of the thread's present call, in case it turns out to fail.
void suspect(findings::LaunchInfo launch, std::optional<findings::BadLaunch> broken_limit);
void suspect(findings::Pointee freed);
void clear_suspects();

/// For the program's own call, as it returns.
void report_failure(const Call& call);

}  // namespace warpsan::gpu
