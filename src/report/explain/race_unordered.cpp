// Races in code that does not try to order its threads. The cure is an atomic, a barrier, or another buffer.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "report/explain/race.h"
#include "report/source/sources.h"
#include "report/source/syntax.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

using findings::AccessKind;
using findings::RacingPair;
using Action = Edit::Action;
using Between = RaceScene::Between;

/// The atomic function that does what the statement does, if one is recognised.
std::string_view atomic_for(std::string_view code) {
  static constexpr auto kOperators = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"+=", "atomicAdd"},
      {"-=", "atomicSub"},
      {"|=", "atomicOr"},
      {"&=", "atomicAnd"},
      {"^=", "atomicXor"},
      {"max(", "atomicMax"},
      {"min(", "atomicMin"},
      {"++", "atomicAdd"},
      {"--", "atomicSub"},
  });
  for (const auto& [written, function] : kOperators) {
    if (code.find(written) != std::string_view::npos) return function;
  }
  return "";
}

bool is_barrier(std::string_view code) {
  return syntax::has_word(code, "__syncthreads") || syntax::has_word(code, "__syncwarp") ||
         syntax::has_word(code, "sync");
}

class Adviser {
 public:
  Adviser(const RaceScene& scene, Diagnostic& diagnostic) : scene_(scene), pair_(scene.pair), out_(diagnostic) {}

  void run() {
    if (has(AccessKind::atomic)) {
      half_atomic();
    } else if (!has(AccessKind::read)) {
      two_writes();
    } else if (is_lost_update()) {
      lost_update();
    } else {
      read_and_write();
    }
    if (pair_.first.is_volatile || pair_.second.is_volatile) {
      out_.notes.emplace_back("`volatile` keeps a value out of registers, but makes no thread wait for another");
    }
  }

 private:
  bool has(AccessKind kind) const { return pair_.first.kind == kind || pair_.second.kind == kind; }
  /// Only the blocks of a cluster can race on shared memory.
  bool is_in_cluster() const {
    const findings::ObjectKind kind = scene_.race.object.kind;
    return scene_.between == Between::blocks &&
           (kind == findings::ObjectKind::static_shared || kind == findings::ObjectKind::dynamic_shared);
  }
  bool on_one_line() const { return scene_.first.key() == scene_.second.key(); }
  std::string barrier() const { return scene_.between == Between::lanes ? "__syncwarp()" : "__syncthreads()"; }
  void help(std::string text, std::optional<Edit> edit = {}) {
    out_.help.push_back({std::move(text), std::move(edit)});
  }

  std::string_view parties() const {
    if (scene_.between == Between::blocks) return "different blocks";
    return scene_.between == Between::warps ? "different threads" : "different threads of a warp";
  }

  std::string_view freedom() const {
    if (scene_.between == Between::blocks) return "blocks run in any order, and at the same time";
    if (scene_.between == Between::warps) return "warps advance independently";
    return "since Volta the threads of a warp need not move in lockstep, and the compiler may reorder their accesses";
  }

  /// The write that races with the read also races with itself, from another thread.
  bool is_lost_update() const {
    const findings::DeviceSite& write = (pair_.first.kind == AccessKind::write ? pair_.first : pair_.second).site;
    return std::ranges::any_of(scene_.race.pairs,
                               [&](const RacingPair& other) {
                                 return other.first.site == write && other.second.site == write &&
                                        (on_one_line() || other.is_error);
                               }) &&
           !has_barrier_between();
  }

  void lost_update() {
    out_.headline = fmt::format("{} is updated by {} without an atomic", scene_.element, parties());
    out_.on_a_gpu =
        "threads read the same old value and overwrite one another's results, so updates are lost. Nothing faults";
    const Place& write = pair_.first.kind == AccessKind::write ? scene_.first : scene_.second;
    const std::string_view function = atomic_for(scene_.context.code(write));
    help(
        function.empty()
            ? "make the read and the write one atomic operation, or give each thread an element of its own"
            : fmt::format("use `{}`, or give each thread an element of its own and combine them afterwards", function));
  }

  void two_writes() {
    out_.headline = fmt::format("{} is written by {} with nothing to order them", scene_.element, parties());
    out_.on_a_gpu = fmt::format("{}, so either value may remain", freedom());
    if (!on_one_line()) return separate("if one write should come first");
    help(fmt::format(
        "if each thread should have an element of its own, check the index: it is the same for these two{}. If "
        "one value is wanted, let one thread write it, or choose it with an atomic",
        scene_.between == Between::blocks ? ", as it would be without `blockIdx`" : ""));
  }

  void half_atomic() {
    const bool reads = has(AccessKind::read);
    out_.headline = fmt::format("{} is updated atomically by one thread while another {} it with a plain access",
                                scene_.element, reads ? "reads" : "writes");
    out_.on_a_gpu = fmt::format(
        "{}, so {}", freedom(),
        reads ? "the read may come before some of the updates" : "the write may wipe out some of the updates");
    if (!reads && scene_.between == Between::blocks && !is_in_cluster()) {
      return help(
          "if the write sets the starting value, do that before the launch, with `cudaMemset` or an earlier kernel");
    }
    separate(reads ? "if the read should see all the updates"
                   : "if the write should come before or after all the updates");
  }

  void read_and_write() {
    out_.headline = fmt::format("{} is read and written by {} with {}", scene_.element, parties(),
                                scene_.between == Between::blocks ? "nothing to order them" : "no barrier between");
    out_.on_a_gpu = fmt::format(
        "{}, so the read may get the old value or the new one. Nothing faults: the result is just "
        "wrong, perhaps only on some runs or some GPUs",
        freedom());
    if (pair_.first.site.ptx.starts_with("wgmma")) {
      return help(
          "a `wgmma` reads its factors until `wgmma.wait_group` has seen it end. Wait for it before the barrier "
          "or the arrival that lets the memory be written again");
    }
    if (scene_.between == Between::blocks)
      help("if the read should get the old value, write the results to a second buffer");
    separate(scene_.between == Between::blocks ? "if it should get the new one" : "to order the two");
  }

  /// The two places as lines of one function, the upper first.
  std::optional<std::pair<Frame, Frame>> lines() const {
    const std::vector<Frame>&first = scene_.first.frames, &second = scene_.second.frames;
    // NOLINTNEXTLINE(modernize-use-ranges): views::reverse would bring in <ranges>.
    const auto [a, b] =
        std::ranges::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend(),
                              [](const Frame& x, const Frame& y) { return x.line == y.line && x.file == y.file; });
    if (a == first.rend() || b == second.rend() || a->file != b->file || a->function != b->function)
      return std::nullopt;
    return a->line < b->line ? std::pair(*a, *b) : std::pair(*b, *a);
  }

  bool has_barrier_between() const {
    const auto span = lines();
    if (!span) return false;
    bool is_compiled = true;
    for (Frame at = span->first; ++at.line < span->second.line;) {
      const std::string_view code = trimmed(scene_.context.sources().code(at));
      // What the preprocessor may have left out proves nothing.
      if (code.starts_with('#')) is_compiled = code.starts_with("#endif") || (is_compiled && !code.starts_with("#if"));
      if (is_compiled && is_barrier(code) &&
          indentation(at) <= std::min(indentation(span->first), indentation(span->second))) {
        return scene_.between == Between::lanes || !syntax::has_word(code, "__syncwarp");
      }
    }
    return false;
  }

  /// Whether the race runs through a series of like steps, each on a line of its own.
  bool is_unrolled() const {
    std::set<uint32_t> racing_lines;
    for (const Label& label : out_.labels) {
      if (label.place.has_line()) racing_lines.insert(label.place.frames.front().line);
    }
    return scene_.between == Between::lanes && racing_lines.size() > 3;
  }

  size_t indentation(const Frame& at) const { return scene_.context.sources().code(at).find_first_not_of(" \t"); }

  void separate(std::string_view condition) {
    if (scene_.between == Between::blocks) {
      help(fmt::format("{}, {}", condition,
                       is_in_cluster() ? "put `cluster.sync()` between them"
                                       : "split the kernel into two launches between them, or use `grid.sync()` in a "
                                         "cooperative launch"));
      out_.notes.emplace_back("`__syncthreads()` orders only the threads of one block");
      return;
    }
    place_barrier(condition);
    if (scene_.between == Between::warps) {
      out_.notes.emplace_back("`__syncwarp()` is not enough here, because the threads are in different warps");
    }
  }

  void place_barrier(std::string_view condition) {
    const auto span = lines();
    if ((on_one_line() || is_unrolled()) && scene_.first.has_line()) {
      return help(
          fmt::format("put `{0}` between one step and the next. If a step reads what another thread writes in the same "
                      "step, read into a variable, call `{0}`, and then write",
                      barrier()));
    }
    if (!span)
      return help(fmt::format("{}, put `{}` between them, where all the threads reach it", condition, barrier()));
    const auto& [upper, lower] = *span;
    const bool wraps = has_barrier_between();
    // A line that is nested more deeply may be one that only some threads reach.
    const auto edit = indentation(lower) <= indentation(upper)
                          ? edit_beside({.frames = {lower}}, wraps ? Action::insert_after : Action::insert_before,
                                        barrier() + ";", scene_.context)
                          : std::nullopt;
    help(wraps
             ? fmt::format("a barrier lies between line {0} and line {1}, but none between line {1} and the next time "
                           "that line {0} runs. Put `{2}` there too",
                           upper.line, lower.line, barrier())
             : fmt::format("{}, put `{}` between line {} and line {}, where all the threads reach it", condition,
                           barrier(), upper.line, lower.line),
         edit);
  }

  const RaceScene& scene_;
  const RacingPair& pair_;
  Diagnostic& out_;
};

}  // namespace

void advise_on_unordered(const RaceScene& scene, Diagnostic& diagnostic) { Adviser(scene, diagnostic).run(); }

}  // namespace warpsan::report
