#include "runtime/kernels/grid_barrier.h"

#include <algorithm>

namespace warpsan::runtime {
namespace {

/// The handle is the address of the launch's workspace, which is null unless the launch is cooperative. One thread of
/// each block adds to the workspace's second word, and all that they add makes 2^31, which turns its top bit over.
constexpr const char* kBarrier = R"(
.version 7.0
.target sm_70
.address_size 64

.visible .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .b32 %high, %low;
  .reg .b64 %workspace;
  mov.u32 %high, %envreg1;
  mov.u32 %low, %envreg2;
  mov.b64 %workspace, {%low, %high};
  st.param.b64 [handle], %workspace;
  ret;
}

.visible .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .pred %p;
  .reg .b32 %x, %y, %z, %share, %before, %now;
  .reg .b64 %workspace;
  ld.param.b64 %workspace, [handle];
  barrier.sync 0;
  mov.u32 %x, %tid.x;
  mov.u32 %y, %tid.y;
  mov.u32 %z, %tid.z;
  or.b32 %x, %x, %y;
  or.b32 %x, %x, %z;
  setp.ne.u32 %p, %x, 0;
  @%p bra $done;
  mov.u32 %x, %nctaid.x;
  mov.u32 %y, %nctaid.y;
  mov.u32 %z, %nctaid.z;
  mul.lo.u32 %x, %x, %y;
  mul.lo.u32 %x, %x, %z;
  sub.u32 %share, 0x80000001, %x;
  mov.u32 %x, %ctaid.x;
  mov.u32 %y, %ctaid.y;
  mov.u32 %z, %ctaid.z;
  or.b32 %x, %x, %y;
  or.b32 %x, %x, %z;
  setp.eq.u32 %p, %x, 0;
  selp.b32 %share, %share, 1, %p;
  atom.add.release.gpu.u32 %before, [%workspace+4], %share;
$wait:
  ld.acquire.gpu.u32 %now, [%workspace+4];
  xor.b32 %now, %now, %before;
  setp.ge.s32 %p, %now, 0;
  @%p bra $wait;
$done:
  barrier.sync 0;
  st.param.b32 [error], 0;
  ret;
}
)";

}  // namespace

void add_grid_barrier(std::vector<std::shared_ptr<const ptx::Module>>& modules) {
  const auto calls_it = [](const auto& module) {
    const ptx::Function* function = module->find_function("cudaCGGetIntrinsicHandle");
    return function != nullptr && !function->is_defined;
  };
  if (std::ranges::any_of(modules, calls_it)) modules.push_back(std::make_shared<const ptx::Module>(kBarrier));
}

}  // namespace warpsan::runtime
