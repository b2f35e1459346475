// The only place where the runtime changes the bytes of a program's memory.
#pragma once

#include "runtime/work.h"

namespace warpsan::runtime {

void transfer(const Copy& copy);
void transfer(const Fill& fill);

}  // namespace warpsan::runtime
