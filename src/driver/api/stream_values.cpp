// Stream memory operations. Each is a kernel of one thread, so it waits, signals and is checked as a kernel's flag is.
#include <fmt/format.h>

#include <span>

#include "driver/api/entry.h"
#include "runtime/memory/regions.h"

namespace warpsan::driver {
namespace {

constexpr std::string_view kHeader = ".version 5.0\n.target sm_35\n.address_size 64\n";

/// For words of {0} bits. The conditions are in the order of CUstreamWaitValue_flags.
constexpr std::string_view kKernels = R"(
.entry cuStreamWriteValue{0}(.param .u64 address, .param .b{0} value) {{
  .reg .b64 p; .reg .b{0} v;
  ld.param.u64 p, [address]; ld.param.b{0} v, [value];
  st.volatile.b{0} [p], v;
}}
.entry cuStreamWaitValue{0}(.param .u64 address, .param .b{0} value, .param .u32 condition) {{
  .reg .b64 p; .reg .b{0} v, word, t; .reg .u32 c; .reg .pred chosen, is_met;
  ld.param.u64 p, [address]; ld.param.b{0} v, [value]; ld.param.u32 c, [condition];
poll:
  ld.volatile.b{0} word, [p];
  sub.s{0} t, word, v; setp.ge.s{0} is_met, t, 0;
  setp.eq.u32 chosen, c, 1; @chosen setp.eq.b{0} is_met, word, v;
  setp.eq.u32 chosen, c, 2; and.b{0} t, word, v; @chosen setp.ne.b{0} is_met, t, 0;
  setp.eq.u32 chosen, c, 3; or.b{0} t, word, v; @chosen setp.ne.b{0} is_met, t, -1;
  @!is_met bra poll;
}})";

struct Operation {
  bool waits = false;
  unsigned bytes = 0;
  uint64_t address = 0, value = 0;
  unsigned flags = 0;
};

const void* kernel_for(Call& call, const Operation& operation) {
  static void* library = nullptr;
  if (library == nullptr) {
    const std::string text = std::string(kHeader) + fmt::format(kKernels, 32) + fmt::format(kKernels, 64);
    void** const no_options = nullptr;
    forward<"cudaLibraryLoadData">(call, &library, text.c_str(), no_options, no_options, 0);
  }
  const std::string name = fmt::format("cuStream{}Value{}", operation.waits ? "Wait" : "Write", 8 * operation.bytes);
  const void* kernel = nullptr;
  forward<"cudaLibraryGetKernel">(call, &kernel, library, name.c_str());
  return kernel;
}

/// No profile has CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES.
[[noreturn]] void fail_to_flush(Call& call) {
  call.fail_unsupported(findings::UnsupportedUse::What::feature, "flushing remote writes");
}

Operation checked(Call& call, Operation operation) {
  if (operation.waits && (operation.flags & CU_STREAM_WAIT_VALUE_FLUSH) != 0) fail_to_flush(call);
  call.require_at_most(operation.waits ? CU_STREAM_WAIT_VALUE_NOR : 0, "flags", operation.flags);
  const runtime::Region word = check_device_region(call, {.address = operation.address}, {operation.bytes});
  const auto address = static_cast<int64_t>(operation.address);
  call.require(operation.address % operation.bytes == 0, "addr (misaligned)", address);
  call.require(word.allocation->object.kind != findings::ObjectKind::managed, "addr (managed memory)", address);
  return operation;
}

void launch(Call& call, CUstream stream, Operation operation) {
  const runtime::OnDevice on_device(call, call.stream(stream)->device);
  std::array<void*, 3> arguments{&operation.address, &operation.value, &operation.flags};
  forward<"cudaLaunchKernel">(call, kernel_for(call, operation), dim3(1), dim3(1), arguments.data(), 0, stream);
}

template <bool Waits, typename Word>
void operate(Call& call, CUstream stream, void* address, Word value, unsigned flags) {
  launch(call, stream, checked(call, {Waits, sizeof value, address_of(address), value, flags}));
}

void operate_in_turn(Call& call, CUstream stream, unsigned count, const CUstreamBatchMemOpParams* batch,
                     unsigned flags) {
  constexpr unsigned kMostOperations = 255;
  call.stream(stream);
  call.require_at_most(kMostOperations, "count", count);
  call.require_at_most(0, "flags", flags);
  std::vector<Operation> operations;
  for (const CUstreamBatchMemOpParams& each : std::span(&call.deref(batch, "paramArray"), count)) {
    const CUstreamBatchMemOpType type = each.operation;
    call.require(type >= CU_STREAM_MEM_OP_WAIT_VALUE_32 && type <= CU_STREAM_MEM_OP_BARRIER, "operation", type);
    if (type == CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES) fail_to_flush(call);
    if (type == CU_STREAM_MEM_OP_BARRIER) continue;  // The work of a stream is never reordered here.
    const bool waits = type == CU_STREAM_MEM_OP_WAIT_VALUE_32 || type == CU_STREAM_MEM_OP_WAIT_VALUE_64;
    const auto& given = each.waitValue;  // A write has the same fields.
    operations.push_back(checked(
        call, {waits, type >= CU_STREAM_MEM_OP_WAIT_VALUE_64 ? 8U : 4U, given.address, given.value64, given.flags}));
  }
  for (const Operation& operation : operations) launch(call, stream, operation);
}

}  // namespace

EntryPoints stream_value_entry_points() {
  return {
      own<operate<false, uint32_t>>("cuStreamWriteValue32_v2"),
      own<operate<false, uint64_t>>("cuStreamWriteValue64_v2"),
      own<operate<true, uint32_t>>("cuStreamWaitValue32_v2"),
      own<operate<true, uint64_t>>("cuStreamWaitValue64_v2"),
      own<operate_in_turn>("cuStreamBatchMemOp_v2"),
  };
}

}  // namespace warpsan::driver
