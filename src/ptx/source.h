// The source program's types, variables and scopes, as the DWARF in the PTX describes them.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ptx/type.h"

namespace warpsan::ptx {

struct SourceType;
/// It owns a type that an expression made up, and only points to one that a module holds.
using TypeRef = std::shared_ptr<const SourceType>;

struct SourceMember {
  std::string name;  ///< Empty for a base class, and for an anonymous struct or union.
  TypeRef type;
  uint64_t first_bit = 0;
  uint32_t bits = 0;  ///< Of a bit-field.
  bool is_base = false;
};

struct Enumerator {
  std::string name;
  int64_t value = 0;
};

struct SourceType {
  enum class Kind : uint8_t {
    nothing,
    boolean,
    integer,
    floating,
    enumeration,
    pointer,
    reference,
    array,
    structure,
    overlay,  ///< A union.
    function,
    alias,     ///< A typedef.
    qualified  ///< `name` is "const" or "volatile".
  };

  Kind kind = Kind::nothing;
  std::string name;
  uint64_t size = 0;  ///< Not of an array, an alias or a qualified type.
  bool is_signed = false;
  TypeRef target;                ///< What it points to, holds, returns or stands for.
  uint64_t count = 0;            ///< Of an array; 0 if it has no declared bound.
  Space space = Space::generic;  ///< Of a pointer's addresses.
  std::vector<SourceMember> members;
  std::vector<Enumerator> enumerators;
};

/// Where some or all of a variable's bytes are.
struct Piece {
  enum class Kind : uint8_t {
    reg,          ///< In the register `symbol`.
    memory,       ///< At the PTX variable or parameter `symbol`, plus `offset`.
    indirect,     ///< At the address in the register `symbol`, plus `offset`.
    constant,     ///< They are `symbol` itself.
    unavailable,  ///< Nowhere.
  };

  Kind kind = Kind::unavailable;
  std::string symbol;
  int64_t offset = 0;
  uint64_t size = 0;  ///< 0 for all that is left.

  bool operator==(const Piece&) const = default;
};

/// Indices in Body::instructions, without `end`.
struct InstructionRange {
  uint32_t begin = 0, end = UINT32_MAX;

  bool contains(uint32_t instruction) const { return begin <= instruction && instruction < end; }
};

struct Placement {
  InstructionRange range;
  std::vector<Piece> pieces;
};

struct SourceObject {
  std::string name;  ///< With its namespaces.
  TypeRef type;
  bool is_parameter = false;
  std::vector<Placement> placements;
};

struct SourceScope {
  InstructionRange range;
  bool is_function = false;  ///< Real or inlined; otherwise this is a block.
  std::string function;      ///< Mangled.
  TypeRef result;            ///< Of a function.
  std::vector<SourceObject> objects;
  std::vector<SourceScope> inner;
};

/// All of a module's types, and its variables outside functions. nvcc lists some static locals among those.
struct SourceProgram {
  std::deque<SourceType> types;
  std::vector<SourceObject> globals;
};

}  // namespace warpsan::ptx
