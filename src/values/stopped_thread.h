// What expressions need from the debugger: one frame of one thread that is standing still.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ptx/type.h"

namespace warpsan::values {

class Scope;
struct Value;

/// A wrong expression, or one that cannot be evaluated here. The message is a sentence for the user.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Little-endian bytes.
struct Bytes {
  std::string data;
  std::string undefined;  ///< As long as `data`, with a bit set for each one that is uninitialised; or empty for none.
};

struct Word {
  uint64_t bits = 0;
  uint64_t undefined = 0;  ///< All ones if the thread has yet to write the register.
};

/// Addresses are generic ones, as the program's own pointers hold them.
class StoppedThread {
 public:
  virtual ~StoppedThread() = default;

  virtual const Scope& scope() const = 0;

  /// ptx::Body::registers[index] of the scope's function; nothing if it was not kept. A predicate is 0 or 1.
  virtual std::optional<Word> read_register(uint32_t index) const = 0;
  /// `name` is, for example, "%tid.x" or "%laneid". Nothing for an unknown one.
  virtual std::optional<uint64_t> read_special(std::string_view name) const = 0;
  /// ptx::Function::parameters[index] of the scope's function; nothing if it was not kept.
  virtual std::optional<Bytes> read_parameter(uint32_t index) const = 0;
  /// Throws an Error that says what is wrong with the address.
  virtual Bytes read_memory(uint64_t address, uint64_t size) const = 0;

  struct Extent {
    uint64_t address = 0, size = 0;
  };
  /// `offset` bytes into the PTX variable `symbol` of the scope's function or its module, and the bytes from there to
  /// its end. For an `extern __shared__` array, that is what the launch asked for. Nothing if this launch lacks it.
  virtual std::optional<Extent> find_symbol(std::string_view symbol, uint64_t offset) const = 0;
  /// What `cvta` does.
  virtual uint64_t generic_address(ptx::Space space, uint64_t address) const = 0;
  /// Shown after a pointer, such as "shared tile+32" or "global, freed". Empty if nothing is known.
  virtual std::string describe_address(uint64_t address) const = 0;

  /// An earlier result, by what follows the first `$` of `$`, `$$` or `$3`. Null if there is none.
  virtual const Value* find_in_history(std::string_view /*name*/) const { return nullptr; }

  /// For assignments. What is written becomes initialised. Both throw an Error if they cannot.
  virtual void write_register(uint32_t index, uint64_t bits) = 0;
  virtual void write_memory(uint64_t address, std::string_view bytes) = 0;
};

}  // namespace warpsan::values
