#include "engine/access/effects.h"

#include <algorithm>

#include "engine/access/tracing.h"
#include "engine/kernel.h"

namespace warpsan::engine {
namespace {

using findings::Effect;

Effect::Type type_of(ptx::Type type) {
  using enum ptx::Type;
  if (type == f16 || type == f16x2) return Effect::Type::f16;
  if (type == bf16 || type == bf16x2) return Effect::Type::bf16;
  if (type == f32) return Effect::Type::f32;
  if (type == f64) return Effect::Type::f64;
  // Compilers also store floats as integers.
  return type == b8 || type == u8 || ptx::is_signed(type) ? Effect::Type::integer : Effect::Type::unknown;
}

}  // namespace

void describe_atomics(Effect& effect, const Kernel& kernel) {
  using enum compile::AtomicOp;
  for (const AccessSite& site : kernel.accesses) {
    const compile::Access& access = site.access;
    if (access.kind != findings::AccessKind::atomic || access.is_mbarrier) continue;
    effect.adds_floats |= access.atomic == add && ptx::is_float(access.type);
    effect.sees_order |= access.atomic == exchange || access.atomic == compare_exchange ||
                         (site.race_site != nullptr && site.race_site->result_used);
  }
}

void describe_store(Effect& effect, const Kernel& kernel, const TracedLine& line) {
  effect.site = line.site;
  for (uint32_t index = 0; index < kernel.accesses.size(); ++index) {
    if (&kernel.traced_lines->of_access(index) != &line) continue;
    effect.type = type_of(kernel.accesses[index].access.type);
    effect.element_bytes = std::min(ptx::size_of(kernel.accesses[index].access.type), 8U);
    return;
  }
}

}  // namespace warpsan::engine
