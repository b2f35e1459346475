// Two pieces of work, or one and the host, with nothing to order them.
#include <fmt/core.h>

#include <algorithm>

#include "report/explain/host_call.h"
#include "report/explain/stream_side.h"
#include "report/source/sources.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

using findings::StreamAccess;
using findings::StreamInfo;
using findings::StreamRace;
using By = StreamAccess::By;

std::string first_argument(const findings::Origin& origin, const Context& context) {
  return argument({origin.call, origin.stack}, 0, context);
}

/// Whether the line is a `while` that does nothing but wait. Work is done at once, so the run itself cannot tell.
bool is_spin(const Place& place, const Context& context) {
  const std::string code = context.code(place);
  if (!code.starts_with("while")) return false;
  const Frame& frame = place.frames.front();
  const bool goes_on = code.ends_with('{') || code.ends_with(')');
  const std::string_view body = goes_on ? trimmed(context.sources().file(frame.file).code(frame.line + 1)) : code;
  const auto has = [&](std::string_view text) { return body.find(text) != std::string_view::npos; };
  if (has("<<<") || has("cuda")) return false;
  return !goes_on || body == "}" || body == ";" || has("sleep") || has("yield") || has("pause");
}

class Explainer {
 public:
  Explainer(const StreamRace& race, const Context& context)
      : race_(race), context_(context), earlier_(race.earlier, context), later_(race.later, context) {}

  Diagnostic explain() {
    out_.headline = headline();
    out_.labels = {later_.access_label(where(later_), race_.object),
                   earlier_.access_label(where(earlier_), race_.object)};
    out_.sections = {context_.describe(race_.object)};
    add_launches();
    out_.on_a_gpu = on_a_gpu();
    if (later_.is_host()) {
      advise_host();
    } else if (is_within_graph()) {
      advise_graph();
    } else if (later_.is_in(StreamInfo::Kind::in_kernel) &&
               (is_with_parent() || earlier_.is_in(StreamInfo::Kind::in_kernel))) {
      advise_children();
    } else {
      advise_streams();
    }
    add_notes();
    const auto [low, high] = std::minmax({earlier_.call_place.key(), later_.call_place.key()});
    out_.merge_key = later_.is_host() ? context_.key(race_.object) + earlier_.call_place.key() : low + high;
    if (race_.bytes == 0) admit_doubt();
    return std::move(out_);
  }

 private:
  void admit_doubt() {
    out_.severity = Severity::warning;
    out_.merge_key += "sampled";
    out_.on_a_gpu = "if they use the same bytes, " + out_.on_a_gpu;
    out_.notes.emplace_back(
        "warpsan followed only some of the first kernel's blocks, since no other stream existed yet, so it cannot tell "
        "whether the two use the same bytes. Create the streams before that launch, and it follows them all");
  }

  bool is_within_graph() const {
    const auto &first = race_.earlier.graph_launch, &second = race_.later.graph_launch;
    return first && second && first->stack == second->stack &&
           (earlier_.is_in(StreamInfo::Kind::graph_branch) || later_.is_in(StreamInfo::Kind::graph_branch));
  }

  bool is_with_parent() const { return race_.earlier.is_late && later_.is_in(StreamInfo::Kind::in_kernel); }

  std::string where(const StreamSide& side) const {
    if (side.is_host()) return "";
    return is_within_graph() ? "in one branch of the graph" : "in " + side.stream();
  }

  /// The first bytes that both use.
  std::string target() const {
    const findings::Object& object = race_.object;
    const auto offset = static_cast<int64_t>(race_.offset);
    if (race_.bytes == 0 || race_.bytes == object.size || race_.later.by == By::free) return context_.mention(object);
    const uint32_t size =
        context_.element_size(object).value_or(std::max(race_.earlier.element_bytes, race_.later.element_bytes));
    if (size != 0 && race_.bytes <= size && context_.is_element(object, offset, size))
      return context_.element(object, offset, size);
    if (size != 0 && race_.bytes % size == 0 && context_.is_element(object, offset, size)) {
      return fmt::format("elements {}..{} of {}", offset / size, (offset + race_.bytes) / size - 1,
                         context_.mention(object));
    }
    if (race_.bytes == 1) return fmt::format("byte {} of {}", offset, context_.mention(object));
    return fmt::format("bytes {}..{} of {}", offset, offset + race_.bytes - 1, context_.mention(object));
  }

  std::string headline() const {
    const std::string action = fmt::format("{} {} {}", later_.actor(), later_.verb(), target());
    if (race_.earlier.by == By::allocation) {
      return fmt::format("{} before {} has allocated it, in another stream", action, earlier_.actor());
    }
    std::string_view other;
    if (!later_.is_host() && !is_with_parent())
      other = is_within_graph() ? ", in the same graph," : ", in another stream,";
    return fmt::format("{} while {}{} may still be {} there", action, earlier_.actor(), other,
                       race_.earlier.writes ? "writing" : "reading");
  }

  void add_launches() {
    Section launches{"launch"};
    for (const StreamSide* side : {&earlier_, &later_}) {
      if (side->access.by == By::kernel)
        launches.labels.push_back({side->call_place, "launch", where(*side), side->focus()});
      const auto& graph = side->access.graph_launch;
      if (graph && (side == &earlier_ || !is_within_graph())) {
        launches.labels.push_back(
            {context_.place(*graph), "launch", "the graph is launched here", {Focus::On::call, graph->call}});
      }
    }
    launches.text = later_.is_host() ? "the call returns at once, and the host has not waited since"
                                     : "nothing makes the second wait for the first";
    if (!launches.labels.empty()) out_.sections.push_back(std::move(launches));
  }

  std::string on_a_gpu() const {
    if (race_.earlier.by == By::allocation) {
      return "until its stream reaches the allocation, the memory may be unmapped, or still hold an earlier one";
    }
    if (race_.later.by == By::free) {
      return fmt::format("the pool may hand the memory to another allocation, or unmap it, while the {} is using it",
                         earlier_.noun());
    }
    const std::string timing = later_.is_host()
                                   ? fmt::format("the {} runs some time after its call has returned", earlier_.noun())
                                   : "the two may overlap, or run in either order";
    std::string effect = "either write may be the one that stays";
    if (!race_.later.writes) effect = "the read may get the old values, or a mixture";
    if (!race_.earlier.writes)
      effect = fmt::format("{} may get the new values in place of its own", later_.is_host() ? "it" : "the first");
    return fmt::format("{}, so {}. The result is just wrong, perhaps only under load or on some GPUs", timing, effect);
  }

  static std::optional<Edit> insert_before(const Place& place, std::string text) {
    if (!place.has_line()) return std::nullopt;
    return Edit{Edit::Action::insert_before, place.frames.front(), std::move(text)};
  }

  void advise_host() {
    const std::string stream = earlier_.stream_code();
    const bool is_named =
        !stream.empty() && stream != "0" && is_in_same_function(earlier_.submitted_at(), later_.call_place);
    const std::string wait = is_named ? fmt::format("cudaStreamSynchronize({});", stream) : "cudaDeviceSynchronize();";
    out_.help = {{fmt::format("wait for the {} first", earlier_.noun()), insert_before(later_.call_place, wait)}};
    if (!race_.earlier.writes && race_.later.by != By::free) {
      out_.help.push_back(
          {"to keep the overlap, take turns between two buffers, and wait for an event that is recorded after each "
           "one's use"});
    }
    if (!race_.later.writes && race_.later.by == By::host && is_spin(later_.call_place, context_)) {
      out_.severity = Severity::warning;
      out_.notes.emplace_back(
          "if this loop waits for the value, poll it as `volatile`, and have a kernel set it with a `volatile` store "
          "after `__threadfence_system()`");
    }
  }

  static bool is_in_same_function(const Place& a, const Place& b) {
    return a.has_line() && b.has_line() && a.frames.front().function == b.frames.front().function;
  }

  void advise_graph() {
    out_.help = {{later_.is_added_node()
                      ? fmt::format("make the second node depend on the first, which is added at {}: list it among the "
                                    "node's dependencies, or call `cudaGraphAddDependencies`",
                                    earlier_.call_place.brief())
                      : fmt::format("in the capture, record an event after {} and make the other stream wait for it "
                                    "before {}: a graph keeps only the order that its capture had",
                                    earlier_.call_place.brief(), later_.call_place.brief())}};
  }

  void advise_children() {
    out_.help = {{is_with_parent()
                      ? "a kernel cannot wait for the work that it queues. Make this access before the launch, with a "
                        "barrier if another thread launches; or move it to a kernel in `cudaStreamTailLaunch`"
                      : "launch both from one block into one stream, or launch the second into `cudaStreamTailLaunch`. "
                        "Each block has a default stream of its own, and fire-and-forget launches wait for nothing"}};
  }

  void advise_streams() {
    const std::string event = race_.record ? first_argument(*race_.record, context_) : "";
    const std::string first = earlier_.stream_code(), second = later_.stream_code();
    const Place record = race_.record ? context_.place(*race_.record) : Place{};
    const Place before = later_.submitted_at();
    if (race_.early_wait) {
      out_.sections.push_back(
          {"wait",
           "a wait is for the event's latest record, and this one comes before there is any",
           {{context_.place(*race_.early_wait), "wait", "does nothing", {Focus::On::call, race_.early_wait->call}}}});
    }
    if (race_.record) {
      Help help{fmt::format(
          fmt::runtime(race_.early_wait ? "move the wait after the record at {}"
                                        : "make the second stream wait for the event that is recorded at {}"),
          record.brief())};
      if (!event.empty() && !second.empty() && is_in_same_function(record, before)) {
        help.edit = insert_before(before, fmt::format("cudaStreamWaitEvent({}, {});", second, event));
      }
      out_.help = {std::move(help)};
      return;
    }
    if (earlier_.is_in(StreamInfo::Kind::per_thread) && later_.is_in(StreamInfo::Kind::per_thread)) {
      out_.help = {
          {fmt::format("have the first thread call `cudaStreamSynchronize(cudaStreamPerThread)` after {}, before it "
                       "hands over; or pass the second an event to wait for",
                       earlier_.submitted_at().brief())}};
      return;
    }
    Help help{fmt::format(
        "put both in one stream, or record an event after the {} at {} and make the second stream wait for it",
        earlier_.noun(), earlier_.submitted_at().brief())};
    if (!first.empty() && !second.empty() && first != second && is_in_same_function(earlier_.submitted_at(), before)) {
      help.edit = insert_before(
          before, fmt::format("cudaEventRecord(event, {}); cudaStreamWaitEvent({}, event);", first, second));
    }
    out_.help = {std::move(help)};
  }

  void add_notes() {
    using enum StreamInfo::Kind;
    const auto between = [&](StreamInfo::Kind a, StreamInfo::Kind b) {
      return (earlier_.is_in(a) && later_.is_in(b)) || (earlier_.is_in(b) && later_.is_in(a));
    };
    if (is_within_graph()) return;
    if (!later_.is_host() && race_.earlier.stream->device != race_.later.stream->device) {
      out_.notes.emplace_back(
          "streams of different devices never wait for each other by themselves, not even the default ones");
    } else if (between(legacy, non_blocking)) {
      out_.notes.emplace_back(
          "a stream created with `cudaStreamNonBlocking` does not wait for the default stream, nor that for it");
    } else if (earlier_.is_in(per_thread) || later_.is_in(per_thread)) {
      out_.notes.emplace_back(
          "with `--default-stream per-thread`, each host thread's default stream is an ordinary stream of its own");
    }
    const std::string& call = race_.earlier.call.call;
    if (call.starts_with("cudaMem") && !call.ends_with("Async")) {
      out_.notes.push_back(fmt::format("`{}` can return before it is done: {}", call,
                                       race_.earlier.by == By::fill
                                           ? "on device memory it is asynchronous"
                                           : "it does not wait for a copy between device buffers, nor for the end of "
                                             "an upload from pageable memory"));
    }
  }

  const StreamRace& race_;
  const Context& context_;
  const StreamSide earlier_, later_;
  Diagnostic out_{.kind = Kind::stream_race};
};

}  // namespace

Diagnostic explain(const StreamRace& race, const Context& context) { return Explainer(race, context).explain(); }

}  // namespace warpsan::report
