// Hands each of CUPTI's callbacks to the hook for its function.
#include "gpu/dispatch.h"

#include <array>
#include <atomic>
#include <string>
#include <utility>

#include "gpu/allocation_hooks.h"
#include "gpu/failures.h"
#include "gpu/graphs.h"
#include "gpu/launches.h"
#include "gpu/modules.h"
#include "gpu/process.h"
#include "gpu/streams.h"
#include "gpu/transfers.h"

namespace warpsan::gpu {
namespace {

/// Both APIs have under a thousand functions.
constexpr uint32_t kMostFunctions = 4096;

struct Function {
  std::string name;
  bool uses_per_thread_stream = false;
  bool can_fail = false;
  Hook hook;
};

/// "cudaMemcpy" for "cudaMemcpy_ptds_v7000".
std::string_view plain_name(std::string_view exported) { return exported.substr(0, exported.find('_', 2)); }

const Function& function_for(Domain domain, uint32_t id, const char* exported) {
  static constinit std::array<std::atomic<const Function*>, size_t{2} * kMostFunctions> by_id{};
  std::atomic<const Function*>& slot = by_id[2 * id + (domain == Domain::driver ? 1 : 0)];
  if (const Function* known = slot.load(std::memory_order_acquire)) [[likely]]
    return *known;
  const std::string_view name = plain_name(exported);
  auto* function =
      new Function{std::string(name), std::string_view(exported).find("_pt") != std::string_view::npos, can_fail(name)};
  for (const Hooks hooks : {allocation_hooks(), module_hooks(), stream_hooks(), graph_hooks(), launch_hooks()}) {
    if (const auto found = std::ranges::find(hooks, name, &Hook::function); found != hooks.end())
      function->hook = *found;
  }
  if (name.starts_with("cuMemcpy") || name.starts_with("cuMemset")) function->hook = transfer_hook(name);
  if (name.starts_with("cuGraphExec") && name.ends_with("SetParams")) function->hook = graph_change_hook();
  process().channel.mark_used();
  slot = function;
  return *function;
}

struct Thread {
  const Function* outermost = nullptr;
  unsigned depth = 0;
  bool is_in_hook = false;  ///< The calls that it makes are warpsan's.
};
constinit thread_local Thread thread;

void run_hooks(const Function& function, const Call& call) {
  const Hook& hook = function.hook;
  if (call.data.is_exit == 0) {
    if (hook.before != nullptr) hook.before(call);
    return;
  }
  const bool has_failed = function.can_fail && call.result() != 0;
  if (const auto after = has_failed ? hook.after_failure : hook.after_success) after(call);
  if (thread.depth == 0) has_failed ? report_failure(call) : clear_suspects();
}

void on_call(void* /*user*/, Domain domain, uint32_t id, const CallbackData* data) {
  Thread& caller = thread;
  if (caller.is_in_hook || (domain != Domain::driver && domain != Domain::runtime) || id >= kMostFunctions ||
      data == nullptr || data->function == nullptr)
    return;
  const Function& function = function_for(domain, id, data->function);
  // The call in which warpsan was attached has an exit only.
  if (caller.depth == 0) caller.outermost = &function;
  caller.depth = data->is_exit == 0 ? caller.depth + 1 : std::max(caller.depth, 1U) - 1;

  caller.is_in_hook = true;
  const int program_errno = errno;
  try {
    run_hooks(function, {*data, domain, caller.outermost->name.c_str(), function.uses_per_thread_stream});
  } catch (const std::exception& error) {
    process().channel.report({findings::UnsupportedUse{
        .call = {function.name}, .what = findings::UnsupportedUse::What::internal_error, .detail = error.what()}});
  }
  errno = program_errno;
  caller.is_in_hook = false;
}

}  // namespace

void attach() {
  static std::atomic<bool> is_attached = false;
  if (is_attached.exchange(true)) return;
  if (const std::string problem = subscribe(process().options.cupti, on_call); !problem.empty()) {
    process().channel.report({findings::UnsupportedUse{.what = findings::UnsupportedUse::What::feature,
                                                       .detail = "a process in which CUPTI fails: " + problem}});
  }
}

}  // namespace warpsan::gpu
