#include "jit/steps.h"

#include "compile/address_layout.h"
#include "compile/exchange.h"

namespace warpsan::jit {
namespace {

using Action = decltype(Step::action);
using Algebra = compile::Compute::Algebra;

Compute::Extends extension_of(Algebra algebra) {
  using enum compile::Compute::Algebra;
  if (algebra == extend_signed || algebra == multiply_wide_signed || algebra == multiply_add_wide_signed)
    return Compute::Extends::with_sign;
  if (algebra == extend_unsigned || algebra == multiply_wide_unsigned || algebra == multiply_add_wide_unsigned)
    return Compute::Extends::with_zeros;
  return Compute::Extends::nothing;
}

struct Chooser {
  const compile::Instruction& instruction;
  const Blueprint& blueprint;

  const Register& source(size_t index) const { return blueprint.registers[instruction.sources[index]]; }

  Action operator()(const auto& /*action*/) const { return Interpret{}; }
  Action operator()(const compile::Locate& /*action*/) const { return Copy{}; }
  Action operator()(const compile::Jump& /*action*/) const { return Jump{}; }
  Action operator()(const compile::Branch& /*action*/) const { return Branch{}; }
  Action operator()(const compile::Exit& /*action*/) const { return Exit{}; }

  Action operator()(const compile::Compute& compute) const {
    if (compute.algebra == Algebra::copy) return Copy{};
    if (compute.meaning == nullptr) return Interpret{};
    return Compute{compute.meaning, compute.options, compute.is_shortcut, compute.ignores_nan_bits,
                   extension_of(compute.algebra)};
  }

  Action operator()(const compile::ReadSpecial& special) const {
    using enum compile::ReadSpecial::Which;
    return special.which >= thread_index && special.which <= active_mask ? Action(Special{special}) : Interpret{};
  }

  /// No other host thread can see the order of accesses to shared memory, so there `volatile` asks for nothing.
  static bool is_plain(const compile::Access& access) {
    return access.kind != findings::AccessKind::atomic && access.order == compile::MemoryOrder::weak &&
           (!access.is_volatile || access.space == ptx::Space::shared) && !access.is_async && !access.is_partial;
  }

  bool is_on_stack(const compile::Access& access) const {
    return access.space == ptx::Space::local ||
           compile::window_of(source(1).shape.base.value_or(0)) == compile::Window::local;
  }

  /// If the step is not known, the best guess is that the lanes are side by side.
  std::optional<uint32_t> stride_of(const Access& access) const {
    const Register& pattern = source(0);
    const uint64_t step = pattern.shape.step.value_or(access.bytes() / pattern.locate.scale);
    const uint64_t stride = step * pattern.locate.scale;
    if (stride == access.bytes()) return stride;
    const bool is_near = step <= kMostOverreach && stride <= kMostOverreach && stride % access.bytes() == 0;
    return is_near && pattern.shape.step && !access.is_store ? std::optional<uint32_t>(stride) : std::nullopt;
  }

  Action operator()(const compile::Access& access) const {
    if (access.fetch) return Interpret{};
    Access step{.port = access.index,
                .offset = access.offset,
                .element_bytes = static_cast<uint8_t>(ptx::size_of(access.type)),
                .elements = access.elements,
                .is_store = access.kind != findings::AccessKind::read,
                .is_signed = ptx::is_signed(access.type),
                .is_shared = access.space == ptx::Space::shared};
    if (!is_plain(access)) return step;
    step.may_be_stack_rows = (is_on_stack(access) || access.space == ptx::Space::generic) &&
                             source(0).shape.is_uniform() && step.element_bytes >= 4;
    step.is_local_word = access.space == ptx::Space::local && step.element_bytes == 4 && step.elements == 1;
    if (is_on_stack(access)) return step;
    step.stride = stride_of(step);
    step.gathers = !step.is_store && step.elements == 1 && !(step.stride && source(0).shape.step);
    return step;
  }

  Action operator()(const compile::Collective& collective) const {
    if (instruction.results.empty() || source(0).shape.value() != -1) return Collective{};
    if (collective.kind == compile::Collective::Kind::ballot) return Collective{.is_ballot = true};
    if (!compile::is_shuffle(collective.kind) || !source(2).shape.value() || !source(3).shape.value())
      return Collective{};
    compile::LaneWords b;
    compile::LaneWords c;
    b.fill(*source(2).shape.base);
    c.fill(*source(3).shape.base);
    compile::Exchange exchange{.a = b.data(), .b = b.data(), .c = c.data()};
    compile::with_collective_kind(collective.kind, [&]<compile::Collective::Kind kKind> {
      if constexpr (compile::is_shuffle(kKind)) compile::shuffle<kKind>(exchange);
    });
    LaneMask in_range = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) in_range |= exchange.predicates[lane] & lane_bit(lane);
    return Collective{exchange.source_lanes, in_range};
  }
};

}  // namespace

Step step_for(const compile::Instruction& instruction, const Blueprint& blueprint, const Divergence& divergence) {
  return {.action = divergence.needs_handler(instruction)
                        ? Interpret{}
                        : std::visit(Chooser{instruction, blueprint}, instruction.action),
          .results = instruction.results,
          .sources = instruction.sources,
          .shape = instruction.results.empty() ? Shape{} : divergence.shape_of_results(instruction)};
}

}  // namespace warpsan::jit
