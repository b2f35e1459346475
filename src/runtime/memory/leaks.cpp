#include "runtime/memory/leaks.h"

#include "runtime/host/python_lines.h"
#include "runtime/runtime.h"

namespace warpsan::runtime {
namespace {

bool is_leaked(const Runtime& runtime, const findings::Object& object) {
  const bool is_variable = !object.name.empty();
  if (is_variable || !object.allocated || object.kind == findings::ObjectKind::registered) return false;
  if (has_python_lines(object.allocated->stack)) return false;  // Python does not finalize all that is left at exit.
  return !runtime.devices.at(object.device)->fault && !runtime.history.misfreed.contains(object.id);
}

}  // namespace

void report_leaks(Runtime& runtime) {
  if (runtime.history.called_after_teardown || runtime.history.unsupported != 0) return;
  std::vector<findings::Leak> leaks;
  std::map<std::pair<findings::StackId, uint32_t>, size_t> index_by_place;
  for (const auto& allocation : runtime.memory.live_allocations()) {
    const findings::Object& object = allocation->object;
    if (!is_leaked(runtime, object)) continue;
    const findings::Origin& origin = *object.allocated;
    const auto [entry, is_new] =
        index_by_place.try_emplace({origin.stack, origin.site ? origin.site->ptx_line : 0}, leaks.size());
    if (is_new) leaks.push_back({.first = object});
    ++leaks[entry->second].count;
    leaks[entry->second].bytes += object.size;
  }
  for (const findings::Leak& leak : leaks) runtime.channel.report({.evidence = leak});
}

}  // namespace warpsan::runtime
