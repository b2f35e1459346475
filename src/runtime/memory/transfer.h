// The only place where the runtime changes the bytes of a program's memory.
#pragma once

#include <optional>

#include "runtime/work.h"

namespace warpsan::runtime {

/// Gives the undefined values that the copy brought to the host, if they are worth a finding.
std::optional<findings::UndefinedUse> transfer(const Copy& copy, unsigned workers);
void transfer(const Fill& fill, unsigned workers);

}  // namespace warpsan::runtime
