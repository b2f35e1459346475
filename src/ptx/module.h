// A PTX module as written, with names resolved. Nothing here knows what an instruction means.
// Every string_view points into storage that the Module owns.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/type.h"
#include "support/dim3.h"

namespace warpsan::ptx {

struct ParseError : std::runtime_error {
  ParseError(uint32_t line, const std::string& message) : std::runtime_error(message), line(line) {}
  uint32_t line;
};

enum class Linkage : uint8_t { internal, visible, weak, external };

/// An address within an initialiser: `name`, `generic(name)+8`, or one byte of it, as in `0xFF00(name)`.
struct Relocation {
  uint64_t offset = 0;  ///< Where it goes in the variable.
  std::string_view symbol;
  int64_t addend = 0;
  uint8_t first_byte = 0;  ///< Which bytes of the address are stored.
  uint8_t bytes = 8;
};

struct Variable {
  std::string_view name;
  Space space = Space::global;
  Linkage linkage = Linkage::internal;
  Type type = Type::b8;
  uint64_t size = 0;  ///< In bytes; 0 for `name[]`.
  uint32_t alignment = 1;
  bool managed = false;
  std::vector<uint8_t> initial;  ///< The leading bytes; the rest are zero.
  std::vector<Relocation> relocations;
};

struct Register {
  std::string name;
  Type type = Type::b32;
};

struct Operand {
  enum class Kind : uint8_t {
    reg,        ///< Body::registers[index]. A vector or .b128 register is a `vector` of parts, and `v.x` is one.
    special,    ///< `name` is, for example, "%tid.x".
    integer,    ///< `value`. Constant expressions and WARP_SZ are folded.
    f32,        ///< `value` holds the bits of a 0f literal.
    f64,        ///< `value` holds the bits of a 0d or decimal literal.
    variable,   ///< Body::variables[index], plus `value` bytes.
    parameter,  ///< Function::parameters[index], plus `value` bytes.
    result,     ///< Function::results[index], plus `value` bytes.
    symbol,     ///< The module's variable or function `name`, plus `value` bytes; or a call prototype's label.
    label,      ///< Before Body::instructions[index], which may be one past the last.
    sink,       ///< `_`
    address,    ///< `[elements[0] + value]`; a texture's `[a, b]` has more elements.
    vector,     ///< `{elements...}`
    list,       ///< `(elements...)` in a call; also the labels that a `.branchtargets` name stands for.
    pair,       ///< `elements[0]|elements[1]`
  };

  Kind kind = Kind::sink;
  bool negated = false;  ///< `!p`, or `-r` in a video instruction.
  uint32_t index = 0;
  int64_t value = 0;
  std::string_view name;  ///< For a `reg`, a selector such as "b0" or "h1", if it has one.
  std::vector<Operand> elements;
};

/// One `.loc`. Line 0 means that the code belongs to no line. Under -G, the inlining comes from the DWARF.
struct Location {
  uint32_t file = 0;  ///< For Module::file_path.
  uint32_t line = 0;
  uint32_t column = 0;
  std::string_view function;           ///< The mangled name of the inlined function that this is in, if any.
  std::optional<uint32_t> inlined_at;  ///< In Body::locations.
};

struct Instruction {
  std::string_view opcode;                  ///< "ld"
  std::vector<std::string_view> modifiers;  ///< {"global", "L1::no_allocate", "v4", "f32"}, as ordered in the text.
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  std::optional<uint32_t> location;  ///< In Body::locations.
  uint32_t ptx_line = 0;
  std::string_view text;

  bool has(std::string_view modifier) const;
  /// The modifiers that name types, in order.
  std::vector<Type> types() const;
  /// The first state space named, or `generic`.
  Space space() const;
};

/// Nested scopes are flattened: each declaration has its own index. Registers that nothing names are left out.
struct Body {
  std::vector<Register> registers;
  std::vector<Variable> variables;
  std::vector<Instruction> instructions;
  std::vector<Location> locations;
  /// The instruction that each label stands before. Kept only where there is DWARF to refer to them.
  std::unordered_map<std::string_view, uint32_t> labels;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  bool is_defined = false;
  Linkage linkage = Linkage::internal;
  /// One declared as `.reg` is given here as if it were a `.param`, and the body moves it with ld.param or st.param.
  std::vector<Variable> parameters, results;
  std::optional<Dim3> max_threads;             ///< .maxntid
  std::optional<Dim3> required_threads;        ///< .reqntid
  std::optional<Dim3> required_cluster;        ///< .reqnctapercluster
  bool needs_cluster = false;                  ///< .explicitcluster
  std::optional<uint32_t> max_registers;       ///< .maxnreg
  std::optional<uint32_t> max_cluster_blocks;  ///< .maxclusterrank
  bool grid_counts_clusters = false;           ///< .blocksareclusters
};

/// A variable of the source program, from the DWARF that -G puts in the PTX.
struct SourceVariable {
  std::string name;
  uint32_t file = 0, line = 0;
  uint64_t size = 0;
  uint64_t element_size = 0;  ///< Of the innermost array type; 0 if this is no array.
  std::string symbol;         ///< The PTX register or variable that holds it, such as "%f3" or "__local_depot0".
  uint64_t offset = 0;        ///< Within that variable.
};

struct SourceProgram;
struct SourceScope;

/// Safe to share between threads. Members that parse throw ParseError.
class Module {
 public:
  /// Reads the declarations. Bodies and debug information wait for their first use, since most kernels never run.
  explicit Module(std::string text);
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  /// The number in `.target sm_90a`.
  unsigned target() const;
  /// Built with -G, under which the assembler does not optimise.
  bool is_for_debugging() const;
  const std::vector<Variable>& variables() const;
  /// One entry a name: the definition where there is one.
  const std::vector<Function>& functions() const;
  const Variable* find_variable(std::string_view name) const;
  /// Follows `.alias`.
  const Function* find_function(std::string_view name) const;

  const Body& body(const Function& function) const;
  /// Empty for an unknown number.
  std::string_view file_path(uint32_t file) const;
  /// The parameters and locals of a function, those of functions inlined into it too. Empty without -G.
  const std::vector<SourceVariable>& source_variables(const Function& function) const;
  /// For the debugger; see ptx/source.h. Empty without -G.
  const SourceProgram& source_program() const;
  /// Null without -G.
  const SourceScope* source_scope(const Function& function) const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace warpsan::ptx
