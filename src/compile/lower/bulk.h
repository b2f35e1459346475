// Bulk and tensor copies, as loops of ordinary loads, stores and atomics, so that every check follows along.
#pragma once

#include <functional>
#include <vector>

#include "compile/lower/lowering.h"

namespace warpsan::compile {

class BulkLowering {
 public:
  explicit BulkLowering(FunctionLowering& function);

  // bulk.cpp
  void lower_copy();
  /// st.async and red.async, once their access has been made.
  void signal_completion(Reg mbarrier, Reg bytes);

  // tensors.cpp
  void lower_tensor_map();

 private:
  using Cause = findings::DeviceAbort::Cause;
  using Words = std::vector<Reg>;

  static constexpr uint32_t kPieceBytes = 16;

  // bulk.cpp
  void lower_plain_copy();
  /// Runs `copy` with the destination as each receiving block sees it, and tells that block's mbarrier.
  void deliver(Reg to, Reg bytes, size_t mbarrier_operand, const std::function<void(Reg to)>& copy);
  Words load_piece(ptx::Space space, Reg address);
  void store_piece(ptx::Space space, Reg address, const Words& words);
  /// Combines each element in shared memory with the one at `to`.
  void reduce(ptx::Type type, ptx::Space space, Reg to, Reg from, Reg bytes);
  void when(Reg predicate, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  void for_each_offset(Reg end, uint32_t step, const std::function<void(Reg offset)>& body);
  Reg advanced(Reg address, Reg offset);
  Reg equals(Reg value, uint64_t constant);
  Builder build() { return function_.build(); }

  // tensors.cpp
  struct Tensor;
  struct TensorPiece;
  void lower_tensor_copy();
  Tensor read_tensor(const ptx::Operand& operand, Reg shared, bool is_load);
  void for_each_piece(const Tensor& tensor, const std::function<void(const TensorPiece&)>& body);
  void load_tensor_piece(const Tensor& tensor, const TensorPiece& piece, Reg to);
  void store_tensor_piece(const Tensor& tensor, const TensorPiece& piece, Reg from);
  void replace_field();

  FunctionLowering& function_;
  const ptx::Instruction& instruction_;
  const std::optional<AtomicOp> reduction_;
  const AsyncQueue queue_;
};

}  // namespace warpsan::compile
