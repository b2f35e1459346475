// A kernel as the debugger sees it. Blocks in which nothing can stop run the kernel itself, at full speed. The others
// run its twin, which is compiled from the same PTX with notes, and shares its race check and its traces.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/kernel.h"
#include "remote/messages.h"
#include "values/scope.h"

namespace warpsan::debuggee {

/// One function of the source that an instruction is in, whoever has inlined it.
struct Level {
  compile::SiteId site = 0;   ///< The instruction, or the call that leads to it.
  uint32_t inline_depth = 0;  ///< As values::Scope counts.
  uint32_t context = 0;
  std::string_view function, file;
  uint32_t line = 0, column = 0;
  bool is_library = false;

  bool is_in_same_function(const Level& other) const { return context == other.context && function == other.function; }
};

/// Where a breakpoint is in the twin.
struct Mark {
  uint32_t pc = 0;
  uint32_t frame = 0;
};

class Twin {
 public:
  explicit Twin(engine::Kernel& of_kernel);

  const std::vector<remote::FunctionOutline>& outline() const { return outline_; }
  void mark_as_library(uint32_t outlined) { libraries_.emplace(outline_[outlined].name, outline_[outlined].file); }
  /// Whether the kernel has one of its lines or functions. This compiles nothing.
  bool may_have(const remote::Trigger& breakpoint) const;
  std::vector<Mark> marks_of(const remote::Trigger& breakpoint);

  /// Compiles it on first use.
  engine::Kernel& noted();
  /// Whether a step by lines may end at this note.
  bool starts_statement(uint32_t pc) const { return starts_statement_[pc]; }
  /// Numbers all that notes can show.
  uint32_t slot_of(uint32_t context, compile::Note note) const;
  /// The twin's register for that slot, if writing it changes what the thread computes.
  std::optional<compile::Reg> variable_register(uint32_t slot) const;

  // Sites and contexts are the same in both kernels.

  /// Innermost first.
  const std::vector<Level>& levels(compile::SiteId site);
  const values::Scope& scope(const Level& level);
  const ptx::Body& body_of(uint32_t context) const;
  /// In its body.
  uint32_t index_of(compile::SiteId site) const;

  engine::Kernel& plain;
  const bool are_blocks_unordered;  ///< It has no atomic or volatile access.
  const bool can_be_repeated;       ///< It calls neither malloc nor the device runtime, whose work cannot be undone.

 private:
  struct Slots {
    uint32_t registers = 0, parameters = 0, result = 0;  ///< Where each kind starts.
  };

  void find_statements();
  void number_slots();
  void add_levels(compile::SiteId site, std::vector<Level>& levels) const;

  std::vector<remote::FunctionOutline> outline_;
  std::set<std::pair<std::string_view, std::string_view>> libraries_;  ///< Functions, with their files.
  std::unique_ptr<engine::Kernel> noted_;
  std::vector<bool> starts_statement_;
  std::vector<uint32_t> statements_;  ///< Their program counters, in the order of the PTX.
  std::vector<Slots> slots_;
  std::unordered_map<compile::SiteId, std::vector<Level>> levels_;
  std::map<std::pair<compile::SiteId, uint32_t>, values::Scope> scopes_;
};

/// How many registers hold a parameter or a result of a device function.
uint32_t pieces_of(const ptx::Variable& parameter);

}  // namespace warpsan::debuggee
