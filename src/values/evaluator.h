#pragma once

#include "values/number.h"
#include "values/syntax.h"

namespace warpsan::values {

class Evaluator {
 public:
  explicit Evaluator(StoppedThread& thread) : thread_(thread) {}

  /// Never a reference.
  Value value(const Node& node);
  Number number(const Node& node) { return number_in(value(node)); }
  /// Reads no value and writes none, as in `sizeof`.
  TypeRef type(const Node& node);

 private:
  Value evaluate(const Node& node);
  Number number_in(const Value& value) const;
  int64_t index_in(const Number& number) const;
  Value pointee_of(const Number& pointer) const;

  Value address_of(const Value& value) const;
  Value binary(const Node& node);
  Value repeated(const Node& node);
  Value choice(const Node& node);
  Value element(const Node& node);
  Value member(const Node& node);
  Value cast(const Value& value, const TypeRef& type) const;
  Value assign(const Node& node);
  Value call(const Node& node);

  StoppedThread& thread_;
  bool wants_only_type_ = false;
};

}  // namespace warpsan::values
