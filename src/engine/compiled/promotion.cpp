#include "engine/compiled/promotion.h"

#include <fmt/core.h>

#include <mutex>

#include "engine/compiled/compiled_kernel.h"
#include "engine/kernel.h"
#include "engine/run/thread_pool.h"
#include "isa/simd.h"
#include "support/environment.h"
#include "support/host_tools.h"
#include "support/text.h"

namespace warpsan::engine {
namespace {

using namespace std::chrono_literals;

// What each step takes, as measured: a fixed part, and one for each instruction.
constexpr Promotion::Duration kLookUp = 200us, kLookUpEach = 4us, kCompile = 20ms, kCompileEach = 1200us;
// LLVM's time grows faster than a kernel's size.
constexpr size_t kMostInstructions = 40'000;
// The first blocks pay for page faults, and say little about the rest.
constexpr Promotion::Duration kEnoughToForecast = 2ms;

Compiling compiling_in_environment() {
  if (is_under_valgrind()) return Compiling::never;  // It cannot start the compiler as jit::run_hidden does.
  const std::string name = lower_case(variable("WARPSAN_COMPILE"));
  if (name == "never") return Compiling::never;
  return name == "always" ? Compiling::always : Compiling::when_hot;
}

}  // namespace

Compiling& compiling() {
  static Compiling choice = compiling_in_environment();
  return choice;
}

Promotion::Promotion(const Kernel& kernel, jit::Layout layout)
    : kernel_(kernel),
      layout_(layout),
      time_to_look_up_(kLookUp + kLookUpEach * kernel.ops.size()),
      time_to_compile_(kCompile + kCompileEach * kernel.ops.size()) {
  if (compiling() == Compiling::never || isa::simd_level() == isa::SimdLevel::baseline ||
      kernel.ops.size() > kMostInstructions || kernel.code.has_notes) {
    stage_ = Stage::given_up;
  } else if (compiling() == Compiling::always) {
    attempt(&Promotion::look_up);
    if (stage_ == Stage::not_cached) attempt(&Promotion::compile);
  }
}

Promotion::~Promotion() = default;

void Promotion::look_up() {
  compiled_ = std::make_unique<CompiledKernel>(kernel_, layout_);
  order_ = std::make_unique<jit::Order>(compiled_->blueprint());
  std::unique_ptr<jit::MachineCode> code = order_->look_up();
  const bool is_cached = code != nullptr;
  if (is_cached) compiled_->set_code(std::move(code));
  stage_ = is_cached ? Stage::ready : Stage::not_cached;
}

/// The kernel may be gone by now.
void Promotion::compile() {
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  compiled_->set_code(order_->compile());
  stage_ = Stage::ready;
}

void Promotion::attempt(void (Promotion::*step)()) try { (this->*step)(); } catch (const std::exception& error) {
  stage_ = Stage::given_up;
  static std::atomic_flag has_said;
  if (has_said.test_and_set()) return;
  const std::string note =
      fmt::format("warpsan: kernels run slowly, since they cannot be compiled: {}\n", error.what());
  std::fputs(note.c_str(), stderr);
}

void Promotion::count(Duration spent, uint64_t slices_to_come) {
  const Duration total(nanoseconds_ += spent.count());
  const std::chrono::duration<double> to_come =
      total * (static_cast<double>(slices_to_come) / static_cast<double>(++slices_));
  const auto claim = [&](Stage from) { return stage_.compare_exchange_strong(from, Stage::busy); };
  if (total > time_to_look_up_ && claim(Stage::cold)) attempt(&Promotion::look_up);
  if (total > kEnoughToForecast && total + to_come > time_to_compile_ && claim(Stage::not_cached)) {
    start_thread([self = shared_from_this()] { self->attempt(&Promotion::compile); });
  }
}

}  // namespace warpsan::engine
