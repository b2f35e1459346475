#include "values/expression.h"

#include <algorithm>

#include "values/evaluator.h"
#include "values/intervals.h"
#include "values/names.h"

namespace warpsan::values {
namespace {

bool has_assignment(const Node& node) {
  return node.kind == Node::Kind::assignment || std::ranges::any_of(node.operands, has_assignment);
}

}  // namespace

Expression::Expression(std::string_view text)
    : syntax_(std::make_shared<Syntax>(parse(text, [](const std::string&) { return false; }))) {}

const std::string& Expression::text() const { return syntax_->text; }

bool Expression::assigns() const { return has_assignment(syntax_->root); }

std::shared_ptr<const Syntax> Expression::syntax_in(const StoppedThread& thread) const {
  const auto is_type = [&](const std::string& name) {
    return !find_name(name, thread) && find_type(name, thread.scope()) != nullptr;
  };
  if (std::ranges::none_of(syntax_->doubtful_names, is_type)) return syntax_;
  return std::make_shared<Syntax>(parse(syntax_->text, is_type));
}

Value Expression::evaluate(StoppedThread& thread) const { return Evaluator(thread).value(syntax_in(thread)->root); }

ptx::TypeRef Expression::type(StoppedThread& thread) const {
  const auto syntax = syntax_in(thread);
  if (syntax->root.kind != Node::Kind::name) return Evaluator(thread).type(syntax->root);
  const std::string& name = syntax->root.name;
  const TypeRef type = find_name(name, thread) ? nullptr : find_type(name, thread.scope());
  return type != nullptr ? type : value_named(name, thread).type;
}

bool Expression::holds(StoppedThread& thread) const {
  return Evaluator(thread).number(syntax_in(thread)->root).is_true();
}

bool Expression::may_hold(const Bounds& bounds) const {
  const auto is_variable = [&](const std::string& name) { return bounds(name).has_value(); };
  if (!std::ranges::all_of(syntax_->doubtful_names, is_variable) || assigns()) return true;
  const std::optional<Interval> values = interval_of(syntax_->root, bounds);
  return !values || values->high != 0;
}

}  // namespace warpsan::values
