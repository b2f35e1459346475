// The statements between a function's braces.
#pragma once

#include "ptx/module.h"
#include "ptx/parse/locations.h"
#include "ptx/parse/outline.h"

namespace warpsan::ptx {

Body parse_body(const Function& function, const Definition& definition, const Outline& outline,
                StringFinder find_string, std::span<const InlinedCall> inlined_calls);

}  // namespace warpsan::ptx
