#pragma once

#include <memory>
#include <optional>
#include <string>

#include "debuggee/threads/lane.h"
#include "engine/access/resolve.h"
#include "values/value.h"

namespace warpsan::debuggee {

/// Bytes that lie within one object.
struct Spot {
  std::shared_ptr<memory::Allocation> allocation;  ///< For global memory.
  const engine::Region* shared = nullptr;          ///< With neither, they are on the thread's stack.
  uint64_t offset = 0;
};

/// What `$1` and the like stand for.
struct KeptResult {
  values::Value value;
  std::weak_ptr<Twin> twin;  ///< Its module has the value's type.
};

/// One frame of a lane, for expressions.
class ThreadView : public values::StoppedThread {
 public:
  ThreadView(const Lane& lane, const Frame& frame) : lane_(lane), frame_(frame) {}
  /// Throws an Error if there is no such frame.
  ThreadView(const Lane& lane, uint32_t frame);

  const values::Scope& scope() const override { return lane_.twin.scope(frame_); }
  std::optional<values::Word> read_register(uint32_t index) const override;
  std::optional<uint64_t> read_special(std::string_view name) const override;
  std::optional<values::Bytes> read_parameter(uint32_t index) const override;
  values::Bytes read_memory(uint64_t address, uint64_t size) const override;
  std::optional<Extent> find_symbol(std::string_view symbol, uint64_t offset) const override;
  uint64_t generic_address(ptx::Space space, uint64_t address) const override;
  std::string describe_address(uint64_t address) const override;
  void write_register(uint32_t index, uint64_t bits) override;
  void write_memory(uint64_t address, std::string_view bytes) override;
  const values::Value* find_in_history(std::string_view name) const override;

  /// Once the frame's function has returned. Nothing if the compiler has inlined it.
  std::optional<values::Bytes> read_result() const;
  /// Throws an Error that says what is wrong with the address.
  Spot locate(uint64_t address, uint64_t size) const;
  const Frame& frame() const { return frame_; }

  const std::vector<KeptResult>* history = nullptr;
  bool is_in_replay = false;

 private:
  const compile::Context& context() const { return lane_.twin.plain.code.contexts[frame_.context]; }
  values::Bytes read_pieces(compile::Note first, uint64_t size) const;
  std::optional<values::Word> read_at_full_speed(uint32_t index) const;
  std::optional<Extent> find_in_frame(const ptx::Variable& variable, uint64_t offset) const;

  Lane lane_;
  Frame frame_;
};

}  // namespace warpsan::debuggee
