// A parsed expression. Names are looked up when it is evaluated.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/type.h"
#include "values/value.h"

namespace warpsan::values {

enum class Operator : uint8_t {
  none,
  plus,
  minus,
  times,
  divide,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  complement,
  logical_and,
  logical_or,
  logical_not,
  equal,
  unequal,
  less,
  at_most,
  greater,
  at_least,
  repeat,
};

std::string_view spelling_of(Operator op);

struct TypeName {
  std::string base;
  ptx::Space space = ptx::Space::generic;  ///< Of the first pointer, from `@shared` and the like.
  /// Applied to the base in turn: an array's length, or nothing for a pointer.
  std::vector<std::optional<uint64_t>> derivations;
};

struct Node {
  enum class Kind : uint8_t {
    literal,
    name,
    dollar,   ///< `name` is what follows the `$`.
    special,  ///< `threadIdx.x` and the like; `name` is "%tid.x".
    type,     ///< Only in `sizeof`, or alone.
    unary,
    dereference,
    address,
    binary,
    assignment,  ///< `op` is `none` for `=`.
    choice,
    index,
    member,  ///< Both `.` and `->`.
    cast,
    size,
    call,
  };

  Kind kind = Kind::literal;
  Operator op = Operator::none;
  std::string name;
  TypeName type;
  Value literal;
  std::vector<Node> operands;
  unsigned height = 1;
};

struct Syntax {
  std::string text;
  Node root;
  /// The likes of `a` in `(a) * b`, which is parsed in another way if `a` is a type.
  std::vector<std::string> doubtful_names;
};

using TypeTest = std::function<bool(const std::string& name)>;

/// Throws an Error that says what was expected where.
Syntax parse(std::string_view text, const TypeTest& is_type);

}  // namespace warpsan::values
