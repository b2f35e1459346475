#include "values/evaluator.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "values/names.h"
#include "values/printing.h"

namespace warpsan::values {
namespace {

using Kind = Node::Kind;
using enum Operator;

std::string name_of_type(const Value& value) { return type_name(*value.type); }

void require_type(const TypeRef& element) {
  if (element == untyped_byte())
    throw Error("The type of this array is not known. Build with -G, or cast it, as in `((float *)name)[0]`.");
  if (stripped(element)->kind == TypeKind::nothing) throw Error("A `void *` must be cast before it is dereferenced.");
}

std::optional<Number> call_with_one(std::string_view name, const Number& x) {
  if (name == "isnan") return truth(std::isnan(x.real()), x.is_undefined);
  if (name == "isinf") return truth(std::isinf(x.real()), x.is_undefined);
  if (name == "isfinite") return truth(std::isfinite(x.real()), x.is_undefined);
  if (name == "abs" || name == "fabs" || name == "fabsf") return apply_unary(std::signbit(x.real()) ? minus : plus, x);
  return std::nullopt;
}

Number extreme(Operator order, const Number& a, const Number& b) {
  if (a.is_pointer() || b.is_pointer()) throw Error("`min` and `max` take numbers.");
  const Number is_first = apply_binary(order, a, b);
  Number result = converted(is_first.is_true() || std::isnan(b.real()) ? a : b, common_type(a.type, b.type));
  result.is_undefined = is_first.is_undefined;
  return result;
}

}  // namespace

Value Evaluator::value(const Node& node) {
  Value result = evaluate(node);
  const SourceType& type = *stripped(result.type);
  if (type.kind != TypeKind::reference) return result;
  return wants_only_type_ ? Value{.type = type.target, .address = 0} : pointee(result, thread_);
}

TypeRef Evaluator::type(const Node& node) {
  if (node.kind == Kind::type) return type_named(node.type, thread_.scope());
  Evaluator quiet(thread_);
  quiet.wants_only_type_ = true;
  return quiet.value(node).type;
}

Value Evaluator::evaluate(const Node& node) {
  switch (node.kind) {
    case Kind::literal:
      return node.literal;
    case Kind::name:
      return value_named(node.name, thread_);
    case Kind::dollar:
      return dollar_value(node.name, thread_);
    case Kind::special:
      return special_value(node.name, thread_);
    case Kind::type:
      throw Error(fmt::format("`{}` is a type, not a value.", type_name(*type(node))));
    case Kind::unary:
      return value_of(apply_unary(node.op, number(node.operands[0])));
    case Kind::dereference: {
      const Value operand = value(node.operands[0]);
      if (stripped(operand.type)->kind != TypeKind::array) return pointee_of(number_in(operand));
      require_type(stripped(operand.type)->target);
      return element_of(operand, 0);
    }
    case Kind::address:
      return address_of(value(node.operands[0]));
    case Kind::binary:
      return node.op == repeat ? repeated(node) : binary(node);
    case Kind::assignment:
      return assign(node);
    case Kind::choice:
      return choice(node);
    case Kind::index:
      return element(node);
    case Kind::member:
      return member(node);
    case Kind::cast:
      return cast(value(node.operands[0]), type_named(node.type, thread_.scope()));
    case Kind::size:
      return value_of(Number{integer_type(8, false), size_of(type(node.operands[0]))});
    case Kind::call:
      break;
  }
  return call(node);
}

Number Evaluator::number_in(const Value& value) const {
  const TypeRef& type = stripped(value.type);
  if (type->kind == TypeKind::array) return number_in(address_of(element_of(value, 0)));
  if (!is_scalar(*type))
    throw Error(fmt::format("A value of type `{}` is neither a number nor a pointer.", name_of_type(value)));
  const Number number = wants_only_type_ ? Number{type, 1} : number_from(type, bytes_of(value, thread_));
  const bool is_narrow_field = value.bits != 0 && value.bits < 32 && type->kind == TypeKind::integer;
  return is_narrow_field ? converted(number, integer_type(4, true)) : number;
}

int64_t Evaluator::index_in(const Number& number) const {
  if (!is_integral(*number.type))
    throw Error(fmt::format("An index must be an integer, not `{}`.", type_name(*number.type)));
  if (number.is_undefined) throw Error("The index is uninitialised.");
  return wants_only_type_ ? 0 : static_cast<int64_t>(number.bits);
}

Value Evaluator::pointee_of(const Number& pointer) const {
  if (!pointer.is_pointer()) {
    throw Error(fmt::format("A value of type `{}` is not a pointer.{}", type_name(*pointer.type),
                            pointer.is_float() ? "" : " An address needs a cast, as in `*(float *)address`."));
  }
  require_type(pointer.type->target);
  return pointee(value_of(pointer), thread_);
}

Value Evaluator::address_of(const Value& value) const {
  if (value.bits != 0) throw Error("A bit-field has no address.");
  if (value.address || wants_only_type_) return value_of(Number{pointer_to(value.type), value.address.value_or(0)});
  if (value.is_optimised_out) throw Error("The value has been optimised out.");
  if (!value.in_register) throw Error("The value is not in memory, so it has no address.");
  throw Error(fmt::format("The value is in the register {}, so it has no address.",
                          thread_.scope().body().registers[*value.in_register].name));
}

Value Evaluator::binary(const Node& node) {
  const Number left = number(node.operands[0]);
  if (node.op != logical_and && node.op != logical_or)
    return value_of(apply_binary(node.op, left, number(node.operands[1])));
  if (left.is_true() == (node.op == logical_or)) return value_of(truth(left.is_true(), left.is_undefined));
  const Number right = number(node.operands[1]);
  return value_of(truth(right.is_true(), left.is_undefined || right.is_undefined));
}

Value Evaluator::repeated(const Node& node) {
  Value first = value(node.operands[0]);
  if (first.bits != 0 || (!first.address && !wants_only_type_))
    throw Error("The left of `@` must be in memory, as in `*data@8` or `data[4]@8`.");
  Evaluator counter(thread_);
  const int64_t count = counter.index_in(counter.number(node.operands[1]));
  if (count <= 0) throw Error("The right of `@` must be more than 0.");
  Value array{.type = array_of(first.type, count), .address = first.address.value_or(0)};
  size_of(array);
  return array;
}

Value Evaluator::choice(const Node& node) {
  const Number condition = number(node.operands[0]);
  Value chosen = value(node.operands[condition.is_true() ? 1 : 2]);
  const TypeRef other = stripped(type(node.operands[condition.is_true() ? 2 : 1]));
  const TypeRef own = stripped(chosen.type);
  const auto is_number = [](const SourceType& type) { return is_scalar(type) && type.kind != TypeKind::pointer; };
  if (is_number(*own) && is_number(*other) && own->name != other->name)
    chosen = value_of(converted(number_in(chosen), common_type(own, other)));
  if (!condition.is_undefined) return chosen;
  Bytes bytes = bytes_of(chosen, thread_);
  bytes.undefined.assign(bytes.data.size(), '\xff');
  return {chosen.type, bytes};
}

Value Evaluator::element(const Node& node) {
  const Value whole = value(node.operands[0]);
  const Number index = number(node.operands[1]);
  const SourceType& type = *stripped(whole.type);
  if (type.kind != TypeKind::array && type.kind != TypeKind::pointer)
    throw Error(fmt::format("A value of type `{}` cannot be indexed.", name_of_type(whole)));
  require_type(type.target);
  const int64_t position = index_in(index);
  if (type.kind == TypeKind::array) return element_of(whole, position);
  return pointee_of(apply_binary(plus, number_in(whole), index));
}

/// As in gdb, `.` and `->` both do for either.
Value Evaluator::member(const Node& node) {
  Value whole = value(node.operands[0]);
  if (stripped(whole.type)->kind == TypeKind::array) whole = element_of(whole, 0);
  if (stripped(whole.type)->kind == TypeKind::pointer) whole = pointee_of(number_in(whole));
  if (auto part = member_named(whole, node.name)) return std::move(*part);
  throw Error(fmt::format("A value of type `{}` has no member `{}`.{}", name_of_type(whole), node.name,
                          suggestion(node.name, member_names(*stripped(whole.type)))));
}

Value Evaluator::cast(const Value& value, const TypeRef& type) const {
  const TypeRef &from = stripped(value.type), &to = stripped(type);
  if (is_scalar(*to) && (is_scalar(*from) || from->kind == TypeKind::array)) {
    Number number = number_in(value);
    if ((number.is_float() && to->kind == TypeKind::pointer) || (number.is_pointer() && float_format_of(*to)))
      throw Error(
          fmt::format("A value of type `{}` cannot be converted to `{}`.", name_of_type(value), type_name(*type)));
    return {type, value_of(converted(number, to)).bytes};
  }
  // As in gdb, anything else is the same bytes, seen as the new type.
  if (value.bits == 0 && size_of(type) != 0 && (value.address || size_of(type) == size_of(value)))
    return {.type = type, .bytes = value.bytes, .address = value.address, .is_optimised_out = value.is_optimised_out};
  throw Error(fmt::format("A value of type `{}` cannot be converted to `{}`.", name_of_type(value), type_name(*type)));
}

Value Evaluator::assign(const Node& node) {
  Value place = value(node.operands[0]);
  Value source = value(node.operands[1]);
  if (wants_only_type_) return place;
  if (node.op != none) source = value_of(apply_binary(node.op, number_in(place), number_in(source)));
  const bool is_copy = stripped(place.type) == stripped(source.type);
  if (!is_copy && !is_scalar(*stripped(place.type)))
    throw Error(
        fmt::format("A value of type `{}` cannot be assigned to `{}`.", name_of_type(source), name_of_type(place)));
  Bytes bytes = bytes_of(is_copy ? source : value_of(converted(number_in(source), stripped(place.type))), thread_);
  if (bytes.undefined.find_first_not_of('\0') != std::string::npos)
    throw Error("The value to be assigned is uninitialised.");
  store(place, bytes.data, thread_);
  if (!place.address) place.bytes = {std::move(bytes.data)};
  return place;
}

Value Evaluator::call(const Node& node) {
  const std::vector<Node>& arguments = node.operands;
  if (arguments.size() == 1 && node.name == "uninitialised") {
    const Value operand = value(arguments[0]);
    const std::string undefined = wants_only_type_ ? "" : bytes_of(operand, thread_).undefined;
    return value_of(truth(undefined.find_first_not_of('\0') != std::string::npos, false));
  }
  if (arguments.size() == 2 && (node.name == "min" || node.name == "max")) {
    const Number first = number(arguments[0]);
    return value_of(extreme(node.name == "min" ? less : greater, first, number(arguments[1])));
  }
  if (arguments.size() == 1) {
    const Value operand = value(arguments[0]);
    if (const TypeRef type = find_type(node.name, thread_.scope())) return cast(operand, type);
    const auto result =
        is_scalar(*stripped(operand.type)) ? call_with_one(node.name, number_in(operand)) : std::nullopt;
    if (result) return value_of(*result);
  }
  throw Error(
      "The program's functions cannot be called from the debugger. It has isnan(x), isinf(x), isfinite(x), abs(x), "
      "min(x, y), max(x, y) and uninitialised(x).");
}

}  // namespace warpsan::values
