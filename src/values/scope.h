// The names that are visible at one instruction.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/module.h"
#include "ptx/source.h"
#include "values/whereabouts.h"

namespace warpsan::values {

/// It takes a while to make and never changes, so a breakpoint keeps its own. Safe to share between threads.
class Scope {
 public:
  struct Variable {
    const ptx::SourceObject* object = nullptr;
    Whereabouts whereabouts;
  };

  /// Before `instruction` of the function's body runs. A `depth` of 1 is the caller of the inlined function that the
  /// instruction is in, and so on along ptx::Location::inlined_at.
  Scope(const ptx::Module& module, const ptx::Function& function, uint32_t instruction, unsigned depth = 0);

  const ptx::Module& module() const { return *module_; }
  const ptx::Function& function() const { return *function_; }
  const ptx::Body& body() const { return *body_; }
  bool is_inlined() const { return is_inlined_; }
  /// Null unless the function was built with -G.
  const ptx::SourceScope* source() const { return source_; }
  /// Parameters and locals, those of the innermost block first.
  const std::vector<Variable>& variables() const { return variables_; }

  /// In ptx::Body::registers.
  std::optional<uint32_t> find_register(std::string_view name) const;

 private:
  const ptx::Module* module_;
  const ptx::Function* function_;
  const ptx::Body* body_;
  const ptx::SourceScope* source_ = nullptr;
  bool is_inlined_;
  std::vector<Variable> variables_;
  std::unordered_map<std::string_view, uint32_t> registers_;
};

}  // namespace warpsan::values
