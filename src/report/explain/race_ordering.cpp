// Races in code that tries to order its threads, and falls short.
#include <fmt/core.h>

#include "report/explain/race.h"

namespace warpsan::report {
namespace {

using findings::AccessKind;
using findings::RaceCause;
using Action = Edit::Action;

class Adviser {
 public:
  Adviser(const RaceScene& scene, Diagnostic& diagnostic)
      : scene_(scene),
        pair_(scene.pair),
        out_(diagnostic),
        signal_(place_of(pair_.signal)),
        wait_(place_of(pair_.wait)),
        fence_(place_of(pair_.fence)) {}

  void same_value() {
    out_.headline = fmt::format("several threads write the same value to {}", scene_.element);
    out_.on_a_gpu = "this is harmless as long as the values stay equal, though CUDA C++ counts it as a data race";
    help(
        "if it is meant as a flag, `atomicExch` or a relaxed `cuda::atomic_ref` store says so. Otherwise let one "
        "thread write it");
  }

  void read_in_flight() {
    out_.headline =
        fmt::format("{} is written while an asynchronous operation may still be reading it", scene_.element);
    out_.on_a_gpu = "the operation reads its source some time after it is issued, so it may get the new data";
    help(
        "commit the operation and wait for it, with `cp.async.bulk.wait_group.read` or `wgmma.wait_group`, before the "
        "memory is used again. Other threads then need a barrier after that wait");
  }

  void copy_in_flight() {
    out_.labels[1].text = "asynchronous " + out_.labels[1].text;
    if (scene_.pair.first.kind == findings::AccessKind::read) return read_in_flight();
    out_.headline =
        fmt::format("{} is {} while an asynchronous copy to it is still in flight", scene_.element, second_verb());
    out_.on_a_gpu =
        "the copy lands some time later. Until its thread has waited for it, the memory may still hold the old data";
    help(
        "the thread that starts a copy must commit it and wait for it, with `__pipeline_wait_prior`, "
        "`cp.async.wait_group` or "
        "the pipeline's or barrier's own wait. Other threads then need a `__syncthreads()` after that wait");
    out_.notes.emplace_back("`__syncthreads()` alone does not wait for asynchronous copies");
  }

  void missing_proxy_fence() {
    out_.labels[0].text = "asynchronous " + out_.labels[0].text;
    out_.headline = fmt::format("{} is read by an asynchronous operation, with no `fence.proxy.async` since its store",
                                scene_.element);
    out_.on_a_gpu =
        "bulk copies and `wgmma` reach shared memory by another path than ordinary stores, and may get the old data";
    help(
        "after its stores, and before the barrier, each thread must call `cuda::ptx::fence_proxy_async()`, or "
        "`asm volatile(\"fence.proxy.async;\" ::: \"memory\")`");
    out_.notes.emplace_back("`__syncthreads()` and `__threadfence()` do not order the two paths");
  }

  void narrow_atomic() {
    out_.headline = fmt::format("{} is accessed by different blocks with an atomic of block scope", scene_.element);
    out_.on_a_gpu =
        "such an operation is atomic only among the threads of its own block, so updates can be lost or seen late";
    help(std::string(kWidenAtomic));
  }

  void narrow_flag() {
    out_.headline = fmt::format("{} is handed to another block through a flag of block scope", scene_.element);
    out_.on_a_gpu = std::string(kStaleData);
    add_handover();
    help(std::string(kWidenAtomic));
  }

  void signal_too_early() {
    out_.headline =
        fmt::format("{} is handed over by a thread that has not waited for the rest of its block", scene_.element);
    out_.on_a_gpu =
        "warps advance independently, so the flag can be set before the other threads have reached their access";
    add_handover();
    help(fmt::format(
        "put `__syncthreads()` between {} and the fence in front of {}, where every thread of the block reaches it",
        scene_.first.brief(), signal_.brief()));
  }

  void wait_not_shared() {
    out_.headline = fmt::format("{} is {} by a thread that has not waited for the flag", scene_.element, second_verb());
    out_.on_a_gpu =
        "only the thread that reads the flag is held back. The others run ahead, and may come before the data";
    add_handover();
    help(fmt::format("put `__syncthreads()` between {} and {}, where every thread of the block reaches it",
                     wait_.brief(), scene_.second.brief()));
  }

  void missing_release() {
    out_.headline =
        fmt::format("{} is handed to another {} with no fence before the flag is set", scene_.element, party());
    out_.on_a_gpu = std::string(kStaleData);
    add_handover();
    help(fmt::format(
             "put a fence between the {} and the flag, or set the flag with `cuda::memory_order_release`. The thread "
             "that sees the flag needs a fence after it too",
             first_noun()),
         edit_beside(signal_, Action::insert_before, fence_call(), scene_.context));
  }

  void missing_acquire() {
    out_.headline = fmt::format("{} is {} with no fence after the wait for it", scene_.element, second_verb());
    out_.on_a_gpu =
        pair_.second.kind == AccessKind::read
            ? "this usually works, but the read can be served from an old line of the L1 cache, or be moved "
              "ahead of the wait"
            : "nothing in the memory model keeps the write behind the other thread's access, though it "
              "usually stays there";
    add_handover();
    help("put a fence after the wait, or read the flag with `cuda::memory_order_acquire`",
         edit_beside(wait_, Action::insert_after, fence_call(), scene_.context));
  }

  void narrow_fence() {
    out_.headline = fmt::format("{} passes between blocks behind a fence that reaches only one block", scene_.element);
    out_.on_a_gpu = std::string(kStaleData);
    add_handover();
    widen_fence();
  }

  void lock_without_acquire() {
    out_.headline = fmt::format("{} is guarded by a lock that is taken without a {}fence", scene_.element,
                                pair_.fence ? "wide enough " : "");
    out_.on_a_gpu =
        "atomics order nothing but their own word, so the holder can work on data from before the last holder's writes";
    add_section("lock", "it is taken here", "", "takes the lock");
    if (pair_.fence) return widen_fence();
    help("put a fence straight after taking the lock, or take it with `cuda::memory_order_acquire`",
         edit_beside(wait_, Action::insert_after, fence_call(), scene_.context));
  }

  void lock_without_release() {
    out_.headline =
        fmt::format("{} is guarded by a lock that is given back without a fence of enough scope", scene_.element);
    out_.on_a_gpu =
        "atomics order nothing but their own word, so the next holder can get in before these accesses are done";
    add_section("lock", "it is given back here", "gives the lock back", "");
    help("put a fence just before giving the lock back, or give it back with `cuda::memory_order_release`",
         edit_beside(signal_, Action::insert_before, fence_call(), scene_.context));
  }

 private:
  static constexpr std::string_view kStaleData =
      "the flag can become visible before the data does, and the other side then works on old values. It is rare, and "
      "likelier under load";
  static constexpr std::string_view kWidenAtomic =
      "use device scope: `atomicAdd` for `atomicAdd_block` and so on, or `cuda::thread_scope_device`";

  Place place_of(const std::optional<findings::DeviceSite>& site) const {
    return site ? scene_.context.place(*site) : Place{};
  }
  bool crosses_blocks() const { return scene_.between == RaceScene::Between::blocks; }
  std::string_view party() const { return crosses_blocks() ? "block" : "thread"; }
  std::string fence_call() const { return crosses_blocks() ? "__threadfence();" : "__threadfence_block();"; }
  std::string_view second_verb() const { return pair_.second.kind == AccessKind::read ? "read" : "written"; }
  std::string_view first_noun() const { return pair_.first.kind == AccessKind::read ? "read" : "write"; }
  void help(std::string text, std::optional<Edit> edit = {}) {
    out_.help.push_back({std::move(text), std::move(edit)});
  }

  void add_section(std::string title, std::string text, std::string signal_text, std::string wait_text) {
    Section section{std::move(title), std::move(text)};
    if (pair_.fence) section.labels.push_back({fence_, "fence", "reaches only its own block"});
    if (pair_.signal && pair_.wait && signal_.key() == wait_.key()) {
      section.labels.push_back({signal_, "signal", "sets the flag, and reads it"});
    } else {
      if (pair_.signal) section.labels.push_back({signal_, "signal", std::move(signal_text)});
      if (pair_.wait) section.labels.push_back({wait_, "wait", std::move(wait_text)});
    }
    if (!section.labels.empty()) out_.sections.insert(out_.sections.begin(), std::move(section));
  }

  void add_handover() {
    add_section("flag", "this is what comes between the two accesses", "sets the flag", "reads the flag");
  }

  void widen_fence() {
    const bool is_alone = scene_.context.code(fence_) == "__threadfence_block();";
    help("use a fence of device scope",
         is_alone ? edit_beside(fence_, Action::replace, "__threadfence();", scene_.context) : std::nullopt);
  }

  const RaceScene& scene_;
  const findings::RacingPair& pair_;
  Diagnostic& out_;
  Place signal_, wait_, fence_;
};

}  // namespace

void advise_on_race(const RaceScene& scene, Diagnostic& diagnostic) {
  Adviser adviser(scene, diagnostic);
  switch (scene.pair.cause) {
    case RaceCause::unordered:
      return advise_on_unordered(scene, diagnostic);
    case RaceCause::same_value:
      return adviser.same_value();
    case RaceCause::copy_in_flight:
      return adviser.copy_in_flight();
    case RaceCause::missing_proxy_fence:
      return adviser.missing_proxy_fence();
    case RaceCause::narrow_atomic:
      return adviser.narrow_atomic();
    case RaceCause::narrow_flag:
      return adviser.narrow_flag();
    case RaceCause::signal_too_early:
      return adviser.signal_too_early();
    case RaceCause::wait_not_shared:
      return adviser.wait_not_shared();
    case RaceCause::missing_release:
      return adviser.missing_release();
    case RaceCause::missing_acquire:
      return adviser.missing_acquire();
    case RaceCause::narrow_release:
    case RaceCause::narrow_acquire:
      return adviser.narrow_fence();
    case RaceCause::lock_without_acquire:
      return adviser.lock_without_acquire();
    case RaceCause::lock_without_release:
      return adviser.lock_without_release();
  }
}

}  // namespace warpsan::report
