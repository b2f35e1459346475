// The names declared in one function, block by block.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/module.h"
#include "ptx/parse/locations.h"

namespace warpsan::ptx {

struct RegisterShape {
  Type type = Type::b32;
  uint32_t vector_width = 1;
};

/// Scopes are numbered, and outlive their closing brace, because a label may be used before it is declared.
class Scopes {
 public:
  struct Label {
    enum class Kind : uint8_t { code, branch_targets, call_signature };

    Kind kind = Kind::code;
    uint32_t instruction = 0;
    std::vector<std::string_view> targets;
    uint32_t scope = 0;
  };

  /// A register joins `registers` when it is first named.
  explicit Scopes(std::vector<Register>& registers) : registers_(registers), scopes_(1) {}

  uint32_t current() const { return current_; }
  void open();
  void close();

  void declare_register(std::string_view name, RegisterShape shape);
  /// `%r<count>`
  void declare_register_range(std::string_view prefix, uint32_t count, RegisterShape shape);
  /// `kind` is `variable`, `parameter` or `result`.
  void declare_memory(std::string_view name, Operand::Kind kind, uint32_t index);
  /// False if the current scope already has a label of that name.
  bool declare_label(std::string_view name, Label label);

  /// The register or variable that `name` means in the current scope.
  std::optional<Operand> find(std::string_view name);
  const Label* find_label(std::string_view name, uint32_t scope) const;
  /// Those of every scope, for names that a compiler made unique.
  LabelIndices code_labels() const;

 private:
  struct Declared {
    Operand::Kind kind = Operand::Kind::reg;
    std::optional<uint32_t> index;  ///< Nothing for a register that is yet to be named.
    RegisterShape shape;
  };

  struct Range {
    uint32_t count = 0;
    RegisterShape shape;
  };

  struct Scope {
    uint32_t parent = 0;
    std::unordered_map<std::string_view, Declared> names;
    std::unordered_map<std::string_view, Range> ranges;
    std::unordered_map<std::string_view, Label> labels;
  };

  static Declared* find_in(Scope& scope, std::string_view name);
  Operand operand_for(std::string_view name, Declared& declared);
  uint32_t add_registers(std::string_view name, RegisterShape shape);

  std::vector<Register>& registers_;
  std::vector<Scope> scopes_;
  uint32_t current_ = 0;
};

}  // namespace warpsan::ptx
