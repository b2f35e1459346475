// The statements between a function's braces.
#pragma once

#include "ptx/locations.h"
#include "ptx/module.h"
#include "ptx/outline.h"

namespace warpsan::ptx {

Body parse_body(const Function& function, const Definition& definition, const Outline& outline,
                StringFinder find_string, std::span<const InlinedCall> inlined_calls);

}  // namespace warpsan::ptx
