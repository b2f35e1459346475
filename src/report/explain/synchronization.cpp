// Threads that do not meet at a barrier or a warp collective, or that never go on.
#include <fmt/core.h>

#include <algorithm>

#include "report/explain/device_access.h"
#include "report/explain/explain.h"
#include "support/lane_mask.h"

namespace warpsan::report {
namespace {

using findings::BarrierDivergence;
using findings::Hang;
using findings::ThreadGroup;
using findings::WarpMaskMismatch;
using State = ThreadGroup::State;

constexpr size_t kMostGroups = 6;

/// "lane 3", "lanes 0-7 and 12".
std::string lane_list(LaneMask lanes) {
  std::vector<std::string> runs;
  for (LaneMask rest = lanes; rest != 0;) {
    const unsigned first = first_lane(rest);
    const unsigned last = first + std::countr_one(rest >> first) - 1;
    runs.push_back(first == last ? number(first) : fmt::format("{}-{}", first, last));
    rest &= ~LaneMask{1} << last;
  }
  return (count_lanes(lanes) == 1 ? "lane " : "lanes ") + listed(runs);
}

std::string activity(const ThreadGroup& group) {
  switch (group.state) {
    case State::running:
      return "looping here";
    case State::at_barrier:
      if (group.expected == 0 && group.operand == 0) return "waiting at this barrier";
      return fmt::format("waiting at barrier {} for {}", group.operand,
                         group.expected == 0 ? "the whole block" : counted(group.expected, "thread"));
    case State::at_collective:
      return fmt::format("waiting here with mask {:#010x}", group.operand);
    case State::at_warpgroup:
      return "waiting here for the rest of their warpgroup";
    default:
      return "went on to here, and exited";
  }
}

Label label_for(const ThreadGroup& group, const std::string& who, const Context& context) {
  return {context.place(group.site), group.state == State::exited ? "write" : "wait", who + " " + activity(group)};
}

std::vector<Label> labels_by_thread(const std::vector<ThreadGroup>& groups, const Context& context) {
  std::vector<Label> labels;
  for (const ThreadGroup& group : groups) {
    const std::string first = describe_thread(group.first, context);
    if (labels.size() == kMostGroups) break;
    labels.push_back(label_for(
        group, group.threads == 1 ? first : fmt::format("{}, from {},", counted(group.threads, "thread"), first),
        context));
  }
  return labels;
}

std::string key_of(const std::vector<Label>& labels) { return labels.empty() ? "" : labels.front().place.key(); }

bool lacks_only_bytes(const findings::Poll& poll) { return poll.is_mbarrier && poll.missing_arrivals == 0; }

std::string awaited(const findings::Poll& poll, const Context& context) {
  if (!poll.is_mbarrier)
    return fmt::format("{} stays {}", context.element(poll.object, poll.offset, poll.bytes), poll.value);
  if (lacks_only_bytes(poll)) {
    return fmt::format("{} was told to expect {} {} bytes than the copies bring", context.mention(poll.object),
                       number(std::abs(poll.missing_bytes)), poll.missing_bytes > 0 ? "more" : "fewer");
  }
  return fmt::format("waits for {} more of the {} that {} expects", number(poll.missing_arrivals),
                     counted(poll.expected_arrivals, "arrival"), context.mention(poll.object));
}

Label label_for(const findings::Poll& poll, const Context& context) {
  return {context.place(poll.site), "read", awaited(poll, context), {Focus::On::load, context.name(poll.object)}};
}

void explain_deadlock(const Hang& hang, Diagnostic& diagnostic) {
  diagnostic.on_a_gpu = "the kernel never ends, and the next call that waits for it hangs";
  if (std::ranges::any_of(hang.polls, lacks_only_bytes)) {
    diagnostic.headline = "threads wait at a barrier whose count of bytes can never come to 0";
    diagnostic.help = {
        {"announce exactly the bytes that the copies bring. A tensor copy counts its whole box, also "
         "the part that is outside the tensor"}};
  } else if (hang.waits_for_cluster && hang.polls.empty()) {
    diagnostic.headline = "threads wait at a cluster barrier that can never complete";
    diagnostic.help = {
        {"every thread of the cluster that has not returned must arrive, once for each wait. See that "
         "all blocks call `cluster.sync()` equally often"}};
  } else if (std::ranges::any_of(hang.polls, &findings::Poll::is_mbarrier)) {
    diagnostic.headline = "threads wait at a barrier that can never get all its arrivals";
    diagnostic.help = {
        {"initialise the barrier with the number of threads that really arrive in each phase, and see that none of "
         "them returns first"}};
  } else if (hang.unstarted_blocks != 0 && !hang.polls.empty() && hang.polls.front().object.id != 0) {
    diagnostic.headline = fmt::format("the {} that the device holds at once wait for ever, and {} more can never start",
                                      counted(hang.resident_limit, "block"), number(hang.unstarted_blocks));
    diagnostic.help = {
        {fmt::format("a block keeps its place until it ends, so it must not wait for one that has not started. If "
                     "these wait for the "
                     "others, split the kernel at the wait, or launch at most {} blocks with "
                     "`cudaLaunchCooperativeKernel` and loop over the work",
                     number(hang.resident_limit))}};
  } else if (!hang.polls.empty()) {
    diagnostic.headline = "threads spin on memory that no thread will ever change";
    diagnostic.help = {
        {"see that some thread makes the awaited store or releases the lock on every path, and that it does not itself "
         "wait for the spinning threads, at a barrier for example"}};
  } else {
    diagnostic.headline = "threads are in a loop that can never end";
    diagnostic.help = {
        {"nothing that the loop tests ever changes. If it waits for another thread's store, read that with "
         "`cuda::atomic` or through `volatile`, or the compiler reads it only once"}};
  }
}

}  // namespace

Diagnostic explain(const BarrierDivergence& divergence, const Context& context) {
  using Problem = BarrierDivergence::Problem;
  Diagnostic diagnostic{
      .kind = Kind::barrier_divergence,
      .labels = labels_by_thread(divergence.groups, context),
      .on_a_gpu = "the result is undefined: the kernel may hang, or threads may go on before the others have got there",
      .help = {{"every thread of the block must reach the same `__syncthreads()`. Move it out of the condition, and "
                "guard only the work around it"}},
      .count = divergence.count};
  diagnostic.merge_key = key_of(diagnostic.labels);
  switch (divergence.problem) {
    case Problem::different_barriers:
      diagnostic.headline = "threads of one block wait at different barriers";
      break;
    case Problem::bypassed:
      diagnostic.headline = "some threads of a block go past a barrier at which the others wait";
      break;
    case Problem::never_completes:
      diagnostic.headline = "every thread of a block waits, and no barrier can complete";
      diagnostic.on_a_gpu = "the kernel hangs";
      diagnostic.help = {
          {"give each named barrier the number of threads that really arrive at it, and have them arrive in the same "
           "order"}};
      if (std::ranges::count(divergence.groups, State::at_warpgroup, &ThreadGroup::state) != 0) {
        diagnostic.on_a_gpu = "the result is undefined, and the kernel may hang";
        diagnostic.help = {{"all 128 threads of a warpgroup, which is four warps in a row, must run each `wgmma`"}};
      }
      break;
    case Problem::bad_operands:
      diagnostic.headline = "a barrier's number is above 15, or its thread count is not a multiple of 32";
      diagnostic.on_a_gpu = "the launch fails or hangs";
      diagnostic.help = {{"barriers are numbered from 0 to 15, and count whole warps"}};
      break;
    case Problem::different_forms:
      diagnostic.headline = "warps use one barrier at once with different thread counts, or only some of them reduce";
      diagnostic.help = {
          {"all who meet at a barrier must give it the same count. Give each group of warps a number of "
           "its own: `__syncthreads()` uses 0"}};
      break;
    case Problem::second_arrival:
      diagnostic.headline = "threads arrive at the cluster's barrier again before it has completed";
      diagnostic.labels.front().text = "second arrival of " + describe_thread(divergence.groups.front().first, context);
      diagnostic.help = {
          {"follow each `barrier_arrive()` with a `barrier_wait()` before the next, or before a `sync()`"}};
      break;
  }
  return diagnostic;
}

Diagnostic explain(const WarpMaskMismatch& mismatch, const Context& context) {
  const ThreadGroup& callers = mismatch.groups.front();
  Diagnostic diagnostic{
      .kind = Kind::warp_mask,
      .setting = "the warp of " + describe_thread(callers.first, context),
      .on_a_gpu = "the result is undefined: the warp may hang, or go on with values from lanes that never took part",
      .count = mismatch.count};
  LaneMask absent = 0;
  for (const ThreadGroup& group : mismatch.groups) {
    diagnostic.labels.push_back(label_for(group, lane_list(group.lanes), context));
    if (group.state != State::at_collective || group.operand != callers.operand || group.site != callers.site)
      absent |= group.lanes;
  }
  diagnostic.merge_key = key_of(diagnostic.labels);
  if (mismatch.problem == WarpMaskMismatch::Problem::caller_not_in_mask) {
    diagnostic.headline =
        fmt::format("the mask {:#010x} leaves out {}, which made the call", callers.operand, lane_list(callers.lanes));
    diagnostic.labels.front().text = "called by " + lane_list(callers.lanes);
    diagnostic.help = {
        {"a lane must be in the mask that it passes. For groups within a warp, shift the mask to the group's first "
         "lane"}};
  } else if (mismatch.problem == WarpMaskMismatch::Problem::partial_warp) {
    const bool copies_map = callers.site.ptx.find("tensormap.cp_fenceproxy") != std::string::npos;
    diagnostic.headline =
        fmt::format("{} needs the whole warp, but only {} made this call",
                    copies_map ? "the copy of a tensor map" : "a tensor-core operation", lane_list(callers.lanes));
    diagnostic.labels.front().text = "called by " + lane_list(callers.lanes);
    diagnostic.merge_key = diagnostic.headline;  // One condition usually keeps the same lanes from several.
    diagnostic.help = {{fmt::format(
        "each lane holds a part of {}. Launch whole warps, and let any condition or early return before the "
        "call depend on the warp's number, such as `threadIdx.x / 32`, and not on the thread's",
        copies_map ? "the map" : "every matrix")}};
  } else {
    diagnostic.headline =
        fmt::format("the mask {:#010x} names {}, which never made the same call", callers.operand, lane_list(absent));
    diagnostic.help = {
        {"make the call outside the condition; or compute the mask before the branch, with `__ballot_sync(0xffffffff, "
         "condition)`, and pass that"}};
  }
  return diagnostic;
}

Diagnostic explain(const Hang& hang, const Context& context) {
  Diagnostic diagnostic{.kind = Kind::deadlock};
  for (const findings::Poll& poll : hang.polls) diagnostic.labels.push_back(label_for(poll, context));
  for (Label& label : labels_by_thread(hang.groups, context)) diagnostic.labels.push_back(std::move(label));
  if (!hang.polls.empty()) diagnostic.sections.push_back(context.describe(hang.polls.front().object));
  if (hang.finished_blocks + hang.unstarted_blocks != 0) {
    diagnostic.sections.push_back({"blocks", fmt::format("{} finished, {} not started", number(hang.finished_blocks),
                                                         number(hang.unstarted_blocks))});
  }
  diagnostic.merge_key = key_of(diagnostic.labels);
  if (!hang.interrupted) {
    explain_deadlock(hang, diagnostic);
    return diagnostic;
  }
  diagnostic.severity = Severity::warning;
  diagnostic.headline = "the kernel was still running when the run was stopped";
  diagnostic.notes = {"warpsan had not found it to be stuck: it may only be slow. The rest of it was not checked"};
  return diagnostic;
}

}  // namespace warpsan::report
