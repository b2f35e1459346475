// What a kernel's code says of its results, for those who compare them.
#pragma once

#include "engine/program.h"
#include "engine/traces.h"
#include "findings/observations.h"

namespace warpsan::engine {

/// Sets `adds_floats` and `sees_order`.
void describe_atomics(findings::Effect& effect, const Kernel& kernel);
/// Sets the site, and the type and size of its elements.
void describe_store(findings::Effect& effect, const Kernel& kernel, const TracedLine& line);

}  // namespace warpsan::engine
