// What an expression can come to, given the bounds of its integers.
#pragma once

#include "values/expression.h"
#include "values/syntax.h"

namespace warpsan::values {

/// Types are not known here. So there is no answer where they could matter: below 0, and beyond what an `int` holds.
std::optional<Interval> interval_of(const Node& node, const Bounds& bounds);

}  // namespace warpsan::values
