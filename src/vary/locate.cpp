#include "vary/locate.h"

#include <bit>

#include "report/context.h"
#include "report/header_libraries.h"
#include "report/wording.h"

namespace warpsan::vary {

using findings::Effect;
using report::Focus;

findings::ElementType Locator::element_type(const Mismatch& mismatch) {
  // A copy knows nothing of types, but a kernel that writes the buffer does.
  const Effect* typed = &mismatch.series->first;
  for (const auto& [key, series] : first_.record.series) {
    if (typed->element_bytes == 0 && series.buffer == mismatch.series->buffer) typed = &series.first;
  }
  if (typed->element_bytes != 0 && typed->type != Effect::Type::unknown) return {typed->type, typed->element_bytes};
  const uint32_t declared =
      report::Context(symbolizer_, sources_, typed->launch).element_size(typed->object).value_or(0);
  if (std::has_single_bit(declared) && declared <= 8) return {.bytes = declared};
  return {.bytes = typed->element_bytes != 0 ? typed->element_bytes : 4};
}

report::FirstDifference Locator::describe(const Mismatch& mismatch, const findings::ValueDifference& values) {
  Effect effect = mismatch.series->first;
  effect.object.size = mismatch.first->object_bytes;
  if (effect.launch)
    std::tie(effect.launch->grid, effect.launch->block) = std::tie(mismatch.first->grid, mismatch.first->block);
  const report::Context context(symbolizer_, sources_, effect.launch);
  report::FirstDifference first{.launch = mismatch.first->launch,
                                .work = effect.call.call,
                                .buffer = context.mention(effect.object),
                                .is_copy = effect.kind == Effect::Kind::copy_to_host,
                                .adds_floats = effect.adds_floats,
                                .sees_order = effect.sees_order,
                                .differing = values.differing,
                                .compared = values.compared,
                                .relative_size = values.relative_size.value_or(0)};
  report::Diagnostic& where = first.where;
  if (effect.launch) {
    const report::Place store = context.place(effect.site);
    where.labels = {{store, "write", "", {Focus::On::store, context.name_at(effect.object, store)}}};
    where.sections = {context.describe(effect.object), context.describe(*effect.launch)};
    findings::LaunchInfo varied = *effect.launch;
    std::tie(varied.grid, varied.block) = std::tie(mismatch.varied->grid, mismatch.varied->block);
    std::string& shape = where.sections.back().text;
    if (const std::string other = context.describe(varied).text; other != shape)
      shape += " in the first run, and " + other + " in this one";
    where.kernel = demangle(effect.launch->kernel);
    report::fold_library_kernel(where, *effect.launch, context);
    first.work = where.algorithm.empty() ? function_name(effect.launch->kernel) : where.algorithm;
  } else {
    where.labels = {{context.place(effect.call), "call", "", {Focus::On::call, effect.call.call}}};
    where.sections = {context.describe(effect.object)};
  }
  for (const auto& [offset, ours, theirs] : values.shown) {
    std::string name = context.element(effect.object, static_cast<int64_t>(offset), values.element_bytes);
    std::erase(name, '`');
    first.elements.push_back({std::move(name), ours, theirs});
  }
  return first;
}

}  // namespace warpsan::vary
