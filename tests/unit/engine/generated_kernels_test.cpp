// Generated kernels with branches, loops, early exits, unset registers and unwritten memory. A model runs each thread
// alone, with a flag on every value; the engine must agree on the values, and on which of them are undefined.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <optional>
#include <random>

#include "isa/simd.h"
#include "rig.h"

namespace warpsan::engine {
namespace {

using Value = std::optional<uint32_t>;

// Registers below kSteering are always defined, and only they decide branches and addresses.
constexpr unsigned kSteering = 4, kRegisters = 10, kCells = 4;
constexpr std::array kSpaces{"global", "shared", "local"};

struct Thread {
  std::array<Value, kRegisters> registers;
  std::array<std::array<Value, kCells>, kSpaces.size()> cells;
  bool exited = false;
};

using Step = std::function<void(Thread&)>;

class Generator {
 public:
  Generator(unsigned seed, unsigned threads) : random_(seed), interleaved_(seed % 2 == 0), threads_(threads) {
    text += ".local .align 4 .b8 own[16];\n";
    for (unsigned reg = 0; reg < kRegisters - 2; ++reg) text += fmt::format("mad.lo.u32 %r{0}, %t, {0}, {0};\n", reg);
    model = sequence(3, 14);
    for (unsigned reg = 0; reg < kRegisters; ++reg) {
      text += fmt::format("mul.wide.u32 %d0, %t, {}; add.u64 %d0, %d0, %b; st.global.u32 [%d0+{}], %r{};\n",
                          4 * kRegisters, 4 * reg, reg);
    }
    text += fmt::format("setp.eq.u32 %p0, %r{}, 12345; @%p0 bra END; nanosleep.u32 1;\nEND:\n", kRegisters - 1);
  }

  static Thread start(uint32_t thread) {
    Thread state;
    for (unsigned reg = 0; reg < kRegisters - 2; ++reg) state.registers.at(reg) = thread * reg + reg;
    return state;
  }

  uint64_t cell_index(unsigned thread, unsigned cell) const {
    return interleaved_ ? cell * threads_ + thread : thread * kCells + cell;
  }

  std::string text;
  Step model;

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  unsigned data_register() { return kSteering + below(kRegisters - kSteering); }

  Step sequence(unsigned depth, unsigned length) {
    std::vector<Step> steps(1 + below(length));
    for (Step& step : steps) step = statement(depth);
    return [steps](Thread& thread) {
      for (const Step& step : steps) {
        if (!thread.exited) step(thread);
      }
    };
  }

  Step statement(unsigned depth) {
    const unsigned choice = below(depth == 0 ? 8 : 12);
    if (choice < 3) return arithmetic();
    if (choice == 3) return select();
    if (choice < 8) return access();
    if (choice < 10) return branch(depth - 1);
    return choice == 10 || below(2) == 0 ? loop(depth - 1) : early_exit();
  }

  Step arithmetic() {
    const unsigned to = below(kRegisters);
    const unsigned a = below(to < kSteering ? kSteering : kRegisters);
    const unsigned b = below(to < kSteering ? kSteering : kRegisters);
    if (below(4) == 0) {
      text += fmt::format("mov.u32 %r{}, %r{};\n", to, a);
      return [=](Thread& thread) { thread.registers.at(to) = thread.registers.at(a); };
    }
    const uint32_t factor = random_();
    text += fmt::format("mad.lo.u32 %r{}, %r{}, {}, %r{};\n", to, a, factor, b);
    return [=](Thread& thread) {
      const Value x = thread.registers.at(a);
      const Value y = thread.registers.at(b);
      thread.registers.at(to) = x && y ? Value(*x * factor + *y) : std::nullopt;
    };
  }

  /// Sets %p0.
  std::function<bool(const Thread&)> condition(unsigned ways) {
    const unsigned reg = below(kSteering);
    const unsigned mask = (ways - 1) << below(7);
    text += fmt::format("and.b32 %r20, %r{}, {}; setp.eq.u32 %p0, %r20, 0;\n", reg, mask);
    return [=](const Thread& thread) { return (thread.registers.at(reg).value_or(0) & mask) == 0; };
  }

  Step select() {
    const auto holds = condition(2);
    const unsigned to = data_register();
    const unsigned a = below(kRegisters);
    const unsigned b = below(kRegisters);
    text += fmt::format("selp.u32 %r{}, %r{}, %r{}, %p0;\n", to, a, b);
    return [=](Thread& thread) { thread.registers.at(to) = thread.registers.at(holds(thread) ? a : b); };
  }

  Step access() {
    const unsigned space = below(kSpaces.size());
    const unsigned index = below(kSteering);
    const unsigned reg = data_register();
    const bool stores = below(2) == 0;
    const std::string name = fmt::format("%x{}", ++names_);
    text += fmt::format(".reg .b32 {0}c, {0}i; .reg .b64 {0}o, {0}b, {0}; and.b32 {0}c, %r{1}, 3;\n", name, index);
    if (space == 2) text += fmt::format("mov.u32 {0}i, {0}c; mov.u64 {0}b, own;\n", name);
    if (space != 2) {
      text += interleaved_ ? fmt::format("mad.lo.u32 {0}i, {0}c, %n, %t;\n", name)
                           : fmt::format("mad.lo.u32 {0}i, %t, 4, {0}c;\n", name);
      text += fmt::format("mov.u64 {}b, {};\n", name, space == 0 ? "%a" : "common");
    }
    text += fmt::format("mul.wide.u32 {0}o, {0}i, 4; add.u64 {0}, {0}b, {0}o;\n", name);
    std::string modifier = fmt::format(".{}", kSpaces.at(space));
    if (below(3) == 0) text += fmt::format("cvta{0}.u64 {1}, {1};\n", std::exchange(modifier, ""), name);
    text += stores ? fmt::format("st{}.u32 [{}], %r{};\n", modifier, name, reg)
                   : fmt::format("ld{}.u32 %r{}, [{}];\n", modifier, reg, name);
    return [=](Thread& thread) {
      Value& cell = thread.cells.at(space).at(thread.registers.at(index).value_or(0) % kCells);
      Value& value = thread.registers.at(reg);
      (stores ? cell : value) = stores ? value : cell;
    };
  }

  Step branch(unsigned depth) {
    const unsigned label = ++names_;
    const auto holds = condition(2);
    text += fmt::format("@!%p0 bra ELSE{};\n", label);
    const Step then = sequence(depth, 4);
    text += fmt::format("bra JOIN{0};\nELSE{0}:\n", label);
    const Step otherwise = sequence(depth, 3);
    text += fmt::format("JOIN{}:\n", label);
    return [=](Thread& thread) { (holds(thread) ? then : otherwise)(thread); };
  }

  Step loop(unsigned depth) {
    const unsigned label = ++names_;
    const unsigned reg = below(kSteering);
    text += fmt::format(".reg .b32 %c{0}; and.b32 %c{0}, %r{1}, 3;\nLOOP{0}:\n", label, reg);
    const Step body = sequence(depth, 5);
    text += fmt::format("setp.ne.u32 %p0, %c{0}, 0; sub.u32 %c{0}, %c{0}, 1; @%p0 bra LOOP{0};\n", label);
    return [=](Thread& thread) {
      for (uint32_t turns = thread.registers.at(reg).value_or(0) % 4 + 1; turns > 0; --turns) body(thread);
    };
  }

  Step early_exit() {
    const auto holds = condition(8);
    text += "@%p0 ret;\n";
    return [=](Thread& thread) { thread.exited = holds(thread); };
  }

  std::mt19937 random_;
  bool interleaved_;
  unsigned threads_;
  unsigned names_ = 0;
};

Value value_at(const memory::Allocation& allocation, uint64_t index) {
  return allocation.defined.is_defined(4 * index) ? Value(word_at(allocation, index)) : std::nullopt;
}

/// Gives the number of threads that branched on an undefined value.
uint64_t check_kernel(unsigned seed) {
  const unsigned threads = std::array{32U, 64U, 45U, 7U}.at(seed / 2 % 4);
  const Generator generator(seed, threads);
  SCOPED_TRACE(generator.text);
  Rig rig(generator.text, ".shared .align 4 .b8 common[1024];");
  const auto cells = rig.allocate(uint64_t{4} * kCells * threads);
  const auto out = rig.allocate(uint64_t{4} * kRegisters * threads);
  const LaunchResult result = rig.run(1, threads, *cells, *out);

  uint64_t expected_uses = 0;
  for (unsigned number = 0; number < threads; ++number) {
    Thread thread = Generator::start(number);
    generator.model(thread);
    expected_uses += !thread.exited && !thread.registers.back() ? 1 : 0;
    for (unsigned reg = 0; reg < kRegisters; ++reg) {
      EXPECT_EQ(value_at(*out, number * kRegisters + reg), thread.exited ? std::nullopt : thread.registers.at(reg));
    }
    for (unsigned cell = 0; cell < kCells; ++cell) {
      EXPECT_EQ(value_at(*cells, generator.cell_index(number, cell)), thread.cells[0].at(cell));
    }
  }
  uint64_t uses = 0;
  for (const auto& use : findings_of<findings::UndefinedUse>(result)) uses += use.count;
  EXPECT_EQ(uses, expected_uses);
  EXPECT_EQ(findings_of<findings::UndefinedUse>(result).size(), result.findings.size());
  return uses;
}

TEST(GeneratedKernels, AgreeWithThreadsRunAlone) {
  constexpr unsigned kKernels = 400;
  using enum isa::SimdLevel;
  for (const isa::SimdLevel level : {baseline, avx2, avx512}) {
    isa::limit_simd_level(level);
    unsigned with_findings = 0;
    for (unsigned seed = 0; seed < kKernels && !HasFailure(); ++seed) with_findings += check_kernel(seed) != 0 ? 1 : 0;
    EXPECT_GT(with_findings, kKernels / 10);
    EXPECT_LT(with_findings, kKernels * 9 / 10);
  }
}

}  // namespace
}  // namespace warpsan::engine
