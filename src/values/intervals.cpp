#include "values/intervals.h"

#include <algorithm>

#include "support/lane_mask.h"
#include "values/names.h"
#include "values/number.h"

namespace warpsan::values {
namespace {

using enum Operator;
using Maybe = std::optional<Interval>;

Maybe checked(Maybe interval) {
  return interval && interval->low >= 0 && interval->high <= INT32_MAX ? interval : std::nullopt;
}

Interval truth_between(bool must_hold, bool may_hold) { return {must_hold ? 1 : 0, may_hold ? 1 : 0}; }
Interval truth_of(Maybe value) { return truth_between(value && value->low > 0, !value || value->high > 0); }
Interval negated(Interval truth) { return {1 - truth.high, 1 - truth.low}; }

Maybe arithmetic(Operator op, Interval a, Interval b) {
  switch (op) {
    case plus:
      return Interval{a.low + b.low, a.high + b.high};
    case minus:
      return Interval{a.low - b.high, a.high - b.low};
    case times:
      return Interval{a.low * b.low, a.high * b.high};
    case divide:
      return b.low == 0 ? Maybe() : Interval{a.low / b.high, a.high / b.low};
    case remainder:
      if (b.low == 0) return std::nullopt;
      if (b.low == b.high && a.low / b.low == a.high / b.low) return Interval{a.low % b.low, a.high % b.low};
      return Interval{0, std::min(a.high, b.high - 1)};
    case shift_left:
      return b.high > 31 ? Maybe() : Interval{a.low << b.low, a.high << b.high};
    case shift_right:
      return b.high > 31 ? Maybe() : Interval{a.low >> b.high, a.high >> b.low};
    case bit_and:
      return Interval{0, std::min(a.high, b.high)};
    case equal:
      return truth_between(a.low == b.high && a.high == b.low, a.low <= b.high && b.low <= a.high);
    case unequal:
      return negated(*arithmetic(equal, a, b));
    case less:
      return truth_between(a.high < b.low, a.low < b.high);
    case greater:
      return arithmetic(less, b, a);
    case at_most:
      return negated(*arithmetic(less, b, a));
    case at_least:
      return negated(*arithmetic(less, a, b));
    default:
      return std::nullopt;
  }
}

Maybe binary_interval(Operator op, Maybe left, Maybe right) {
  const Interval a = truth_of(left), b = truth_of(right);
  if (op == logical_and) return Interval{a.low & b.low, a.high & b.high};
  if (op == logical_or) return Interval{a.low | b.low, a.high | b.high};
  return left && right ? checked(arithmetic(op, *left, *right)) : std::nullopt;
}

/// "%tid.x" is "threadIdx.x".
std::string built_in_name(std::string_view special) {
  const size_t dot = special.find('.');
  return std::string(*std::ranges::find(kBuiltInNames, special.substr(0, dot), special_register_for))
      .append(special, dot);
}

}  // namespace

std::optional<Interval> interval_of(const Node& node, const Bounds& bounds) {
  const auto operand = [&](size_t index) { return interval_of(node.operands[index], bounds); };
  switch (node.kind) {
    case Node::Kind::literal: {
      const Number number = number_from(node.literal.type, node.literal.bytes);
      const auto value = static_cast<int64_t>(number.bits);
      return is_integral(*number.type) ? checked(Interval{value, value}) : std::nullopt;
    }
    case Node::Kind::name:
      return node.name == "warpSize" ? Interval{kWarpSize, kWarpSize} : checked(bounds(node.name));
    case Node::Kind::special:
      return checked(bounds(built_in_name(node.name)));
    case Node::Kind::unary:
      return node.op == logical_not ? negated(truth_of(operand(0))) : Maybe();
    case Node::Kind::binary:
      return binary_interval(node.op, operand(0), operand(1));
    default:
      return std::nullopt;
  }
}

}  // namespace warpsan::values
