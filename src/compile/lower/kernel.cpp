#include <algorithm>
#include <iterator>

#include "compile/address_layout.h"
#include "compile/lower/lowering.h"
#include "compile/reserved_shared.h"
#include "support/align.h"

namespace warpsan::compile {

BlockId KernelLowering::new_block() {
  blocks.emplace_back();
  return static_cast<BlockId>(blocks.size() - 1);
}

uint32_t KernelLowering::shared_address(const ptx::Variable& variable) {
  if (variable.size == 0) {
    SharedArray& dynamic = code.shared_arrays[Code::kDynamicShared];
    if (dynamic.name.empty()) dynamic.name = variable.name;
    return SharedAddress::of_array(Code::kDynamicShared) + low_bits_of(Code::kDynamicShared);
  }
  if (!shared_arrays.contains(&variable)) {
    if (code.shared_arrays.size() + 1 >= SharedAddress::kMaxArrays ||
        variable.size >> (SharedAddress::kArrayShift - 1) != 0) {
      throw CannotLower("more shared memory than a GPU has");
    }
    const uint32_t offset = align_up(code.static_shared_bytes, variable.alignment);
    shared_arrays[&variable] = code.shared_arrays.size();
    code.shared_arrays.push_back({variable.name, static_cast<uint32_t>(variable.size), offset});
    code.static_shared_bytes = offset + variable.size;
  }
  return SharedAddress::of_array(shared_arrays[&variable]) + low_bits_of(shared_arrays[&variable]);
}

uint32_t KernelLowering::reserved_shared_address() {
  const auto [array, is_new] = shared_arrays.try_emplace(nullptr, code.shared_arrays.size());
  if (is_new) code.shared_arrays.push_back({kReservedSharedName, SharedAddress::kReservedBytes});
  return SharedAddress::of_array(array->second);
}

uint64_t KernelLowering::require_callee(FunctionRef function, bool grows_stack) {
  const uint64_t address = linker.address_of(*function.function);
  const auto [callee, is_new] = code.callees.try_emplace(address);
  if (is_new) pending_callees.push_back(function);
  callee->second.grows_stack |= grows_stack;
  return address;
}

namespace {

constexpr uint64_t kMaxKernelParameterBytes = 32764;  // PTX ISA, "Kernel and Function Directives: .entry"

void lower_into(KernelLowering& lowering, FunctionRef kernel) {
  Linker& linker = lowering.linker;
  Code& code = lowering.code;
  code.shared_arrays.emplace_back();
  uint32_t parameter_end = 0;
  for (const ptx::Variable& parameter : kernel.function->parameters) {
    if (align_up(parameter_end, parameter.alignment) + parameter.size > kMaxKernelParameterBytes)
      throw ptx::ParseError(0, "a kernel's parameters take more than the 32,764 bytes that a GPU allows");
    code.parameters.push_back(
        {static_cast<uint32_t>(align_up(parameter_end, parameter.alignment)), static_cast<uint32_t>(parameter.size)});
    parameter_end = code.parameters.back().offset + parameter.size;
  }

  code.entry = FunctionLowering(lowering, kernel, nullptr).lower_root();
  code.frame_bytes = lowering.frame_bytes;
  for (; !lowering.pending_callees.empty(); lowering.pending_callees.pop_front()) {
    const FunctionRef function = lowering.pending_callees.front();
    Callee& callee = code.callees[linker.address_of(*function.function)];
    lowering.frame_bytes = 0;
    callee.entry = FunctionLowering(lowering, function, nullptr).lower_root();
    callee.frame_bytes = lowering.frame_bytes;
  }

  if (code.uses_cluster && code.shared_arrays.size() > SharedAddress::kMaxArraysInCluster)
    throw ptx::ParseError(0, "a kernel that uses its cluster has more than 28 shared variables");
  if (code.has_dynamic_stack) {
    // The thread that had the stack before may have exited in the middle of a function.
    std::vector<Instruction>& first = lowering.blocks[code.entry].instructions;
    first.insert(first.begin(), {DynamicStack{DynamicStack::Step::restore}, {}, {code.constant(0, Width::wide)}});
  }
  code.shared_arrays[Code::kDynamicShared].packed_offset = align_up(code.static_shared_bytes, 16);
  std::ranges::move(lowering.blocks, std::back_inserter(code.blocks));
}

/// The address that a GPU gives each array. The assembler keeps the order of the PTX, and aligns dynamic shared memory
/// for every array of the module that stands for it.
std::vector<uint32_t> gpu_addresses(const KernelLowering& lowering, const ptx::Module& module) {
  std::vector<uint32_t> addresses(lowering.code.shared_arrays.size());
  uint32_t end = SharedAddress::kReservedBytes;
  uint32_t dynamic_alignment = 16;
  const auto place = [&](const ptx::Variable& variable) {
    if (variable.space == ptx::Space::shared && variable.size == 0)
      dynamic_alignment = std::max(dynamic_alignment, variable.alignment);
    const auto array = lowering.shared_arrays.find(&variable);
    if (array == lowering.shared_arrays.end() || addresses[array->second] != 0) return;
    addresses[array->second] = align_up(end, variable.alignment);
    end = addresses[array->second] + variable.size;
  };
  std::ranges::for_each(module.variables(), place);
  for (const Context& context : lowering.code.contexts)
    std::ranges::for_each(context.module->body(*context.function).variables, place);
  for (const auto& [variable, array] : lowering.shared_arrays) {
    if (variable != nullptr) place(*variable);  // Those of other modules.
  }
  addresses[Code::kDynamicShared] = align_up(end, dynamic_alignment);
  return addresses;
}

}  // namespace

/// A wgmma's descriptors hold only the low bits of an address, so those must tell the arrays apart. Which arrays there
/// are is known only once the kernel has been lowered.
Code lower(FunctionRef kernel, Linker& linker, bool with_notes) {
  KernelLowering first{linker};
  first.code.has_notes = with_notes;
  lower_into(first, kernel);
  if (!first.has_descriptors) return std::move(first.code);

  KernelLowering second{.linker = linker, .low_bits = gpu_addresses(first, *kernel.module)};
  second.code.has_notes = with_notes;
  lower_into(second, kernel);
  for (size_t index = 0; index < second.low_bits.size(); ++index) {
    SharedArray& array = second.code.shared_arrays[index];
    array.low_bits = second.low_bits[index];
    if (array.low_bits != 0) array.packed_offset = array.low_bits - SharedAddress::kReservedBytes;
  }
  return std::move(second.code);
}

}  // namespace warpsan::compile
