// Random kernels with all that compiled code treats specially: indices of every shape, accesses of every size and
// space, NaNs, shuffles, barriers, divergence and early exits. Some have bugs.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <random>
#include <string>

namespace warpsan::engine {

class TierGenerator {
 public:
  static constexpr unsigned kInputBytes = 1 << 16, kPlaneBytes = 1 << 14, kPlanes = 16;
  static constexpr const char* kDeclarations = ".shared .align 16 .b8 common[8192];";

  explicit TierGenerator(unsigned seed) : random_(seed), is_wild_(seed % 3 == 0), shares_(seed / 4 % 3 != 0) {
    start();
    sequence(3, 24, true);
    for (unsigned reg = 0; reg < kIndices + kData; ++reg) {
      line("mul.wide.u32 %d0, %r21, 4; add.u64 %d0, %d0, %b; st.global.u32 [%d0+{}], %r{};",
           (kPlanes - 1) * kPlaneBytes - reg * kPlaneBytes / 2, reg);
    }
  }

  std::string text;

 private:
  // %r0-5 are indices and %r6-11 data. %r20 numbers the threads of a block, and %r21 those of the grid.
  static constexpr unsigned kIndices = 6, kData = 6;

  struct Type {
    const char* name;
    unsigned bytes, elements;
  };

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text += fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }
  unsigned below(unsigned limit) { return random_() % limit; }
  bool one_in(unsigned count) { return below(count) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  std::string index() { return fmt::format("%r{}", below(kIndices)); }
  std::string data() { return fmt::format("%r{}", kIndices + below(kData)); }
  std::string any() { return one_in(2) ? index() : data(); }

  void start() {
    line(".local .align 16 .b8 own[64];");
    line(
        "mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mov.u32 %r2, %ctaid.x; mov.u32 %r3, %laneid; mov.u32 %r4, %ntid.y;");
    line("mov.u32 %r22, %tid.z; mad.lo.u32 %r22, %r22, %r4, %r1; mad.lo.u32 %r20, %r22, %n, %r0; mov.u32 %r5, %r20;");
    line(
        "mov.u32 %r22, %ntid.z; mul.lo.u32 %r22, %r22, %r4; mul.lo.u32 %r22, %r22, %n; mad.lo.u32 %r21, %r22, %r2, "
        "%r20;");
    for (unsigned reg = 0; reg < kData; ++reg)
      line("mul.wide.u32 %d0, %r21, 4; add.u64 %d0, %d0, %a; ld.global.u32 %r{}, [%d0+{}];", kIndices + reg, reg * 4);
    line("mov.b64 %d4, {{%r6, %r7}}; mul.wide.u32 %d5, %r21, 4; add.u64 %d5, %d5, %a;");
    for (unsigned word = 0; word < (is_wild_ ? 12 : 16); word += 4)
      line("st.local.v4.u32 [own+{}], {{%r6, %r7, %r8, %r0}};", 4 * word);
    if (!shares_) return;
    line("mov.u32 %r23, common; mad.lo.u32 %r23, %r20, 16, %r23; setp.ne.u32 %p1, %r20, {};", one_in(4) ? 5 : 9999);
    line("@%p1 st.shared.v4.u32 [%r23], {{%r9, %r8, %r7, %r6}}; bar.sync 0;");
  }

  void sequence(unsigned depth, unsigned length, bool is_uniform) {
    for (unsigned count = length / 2 + below(length); count > 0; --count) {
      const unsigned choice = below(depth == 0 ? 15 : 19);
      if (choice < 4) step_index();
      if (choice >= 4 && choice < 7) compute();
      if (choice >= 7 && choice < 13) access(is_uniform);
      if (choice == 13) collective(is_uniform);
      if (choice == 14) one_in(3) ? early_exit() : walk_pointer();
      if (choice == 6 && one_in(2)) one_in(2) ? sparse_row() : insertion();
      if (choice == 15 || choice == 16) branch(depth - 1);
      if (choice > 16) loop(depth - 1, is_uniform);
    }
  }

  void step_index() {
    const std::string to = index(), a = index(), b = index();
    const unsigned small = below(5);
    switch (below(10)) {
      case 0:
        return line("add.s32 {}, {}, {};", to, a, b);
      case 1:
        return line("sub.s32 {}, {}, {};", to, a, is_wild_ ? b : "-3");
      case 2:
        return line("mad.lo.s32 {}, {}, {}, {};", to, a, one_in(2) ? "%r4" : std::to_string(small), b);
      case 3:
        return line("{}.u32 {}, {}, {};", pick({"shr", "div", "rem"}), to, a, small + 1);
      case 4:
        return line("and.b32 {}, {}, {};", to, a, pick({31, 15, 7, -32, -16, 0x55}));
      case 5:
        return line("setp.eq.u32 %p1, %r2, 1; selp.b32 {}, {}, {}, %p1;", to, a, b);
      case 6:
        return line("shl.b32 {}, {}, 1;", to, a);
      case 7:
        return line("shr.s32 %r22, {}, 31; add.s32 {}, {}, %r22;", a, to, b);
      default:
        return line("mov.u32 {}, {};", to, pick({"%tid.x", "%tid.y", "%r20", "%r21", "%ctaid.x", "7"}));
    }
  }

  void compute() {
    const std::string to = data(), a = data(), b = any(), c = data();
    switch (below(7)) {
      case 0:
        return line("{}.f32 {}, {}, {};", pick({"add", "mul", "max", "div.rn"}), to, a, b);
      case 1:
        return line("fma.{}.f32 {}, {}, {}, {};", pick({"rn", "rn", "rm"}), to, a, b, c);
      case 2:
        return line("mov.b32 {}, {};", to, one_in(3) ? "0f3F800000" : b);
      case 3:
        return line("setp.lt.s32 %p1, {}, {}; selp.b32 {}, {}, {}, %p1;", index(), index(), to, a, c);
      case 4:
        return line("cvt.s64.s32 %d1, {}; {} %d4, %d4, %d1; cvt.u32.u64 {}, %d4;", b, pick({"add.u64", "rem.u64"}), to);
      default:
        return line("xor.b32 {}, {}, {};", to, a, b);
    }
  }

  /// Leaves it in %d0.
  void address(const std::string& base, const std::string& at, unsigned stride, unsigned elements) {
    const bool is_own = at == "%r20" || at == "%r21";
    const bool is_free =
        is_own || (elements >= 1024 && at.size() == 3 && at < "%r6" && one_in(2)) || (is_wild_ && one_in(8));
    if (!is_free) line("and.b32 %r24, {}, {};", at, std::bit_floor(elements) - 1);
    line("mul.wide.{}32 %d1, {}, {}; mov.u64 %d0, {}; add.u64 %d0, %d0, %d1;", pick({'s', 'u'}), is_free ? at : "%r24",
         stride, base);
  }

  void transfer(bool stores, std::string space, const Type& type, unsigned offset) {
    if (one_in(4)) line("cvta{}.u64 %d0, %d0;", std::exchange(space, ""));
    std::string values = type.bytes == 8 && type.elements == 1 ? "%d4" : "%r6";
    if (type.elements > 1) values = type.elements == 2 ? "{%r8, %r11}" : "{%r7, %r6, %r10, %r9}";
    if (values == "%r6") values = stores ? any() : data();
    if (is_wild_ && one_in(60)) ++offset;
    stores ? line("st{}.{} [%d0+{}], {};", space, type.name, offset, values)
           : line("ld{}.{} {}, [%d0+{}];", space, type.name, values, offset);
  }

  void access(bool is_uniform) {
    const auto type = pick<Type>({{"u32", 4, 1},
                                  {"u32", 4, 1},
                                  {"u32", 4, 1},
                                  {"s8", 1, 1},
                                  {"u16", 2, 1},
                                  {"u64", 8, 1},
                                  {"v2.u32", 8, 2},
                                  {"v4.u32", 16, 4}});
    const unsigned stride = type.bytes * pick({1, 1, 1, 2, 3});
    const bool is_shared_out = is_wild_ && one_in(3);
    switch (below(7)) {
      case 0:
        address("%b", is_shared_out ? index() : "%r21", type.bytes, 1024);
        return transfer(true, ".global", type, std::countr_zero(type.bytes) * kPlaneBytes);
      case 1:
        address("own", index(), type.bytes, 64 / type.bytes);
        return transfer(one_in(2), ".local", type, 0);
      case 2:
        if (!shares_ || (!is_uniform && !is_wild_)) return;
        line("{}", is_shared_out ? "" : "bar.sync 0;");
        address("common", is_shared_out ? index() : "%r20", type.bytes, 128);
        line("setp.eq.u32 %p1, {}, 0; @%p1 bra SKIP{};", one_in(2) ? "%r4" : index(), ++labels_);
        transfer(true, ".shared", type, 0);
        line("SKIP{}:", labels_);
        return line("{}", is_uniform ? "bar.sync 0;" : "");
      case 3:
        if (!shares_) return;
        address("common", index(), stride, 512 / stride);
        return transfer(false, ".shared", type, 0);
      case 4:
        if (!is_wild_) return;
        address("%b", index(), 4, 64);
        return line("atom.global.add.u32 {}, [%d0+{}], {};", data(), 5 * kPlaneBytes, any());
      default:
        address("%a", one_in(4) ? data() : index(), stride, kInputBytes / stride - 4);
        return transfer(false, ".global", type, type.bytes * below(3));
    }
  }

  void walk_pointer() { line("ld.global.u32 {}, [%d5]; add.u64 %d5, %d5, {};", data(), pick({4, 128})); }

  void sparse_row() {
    const unsigned label = ++labels_;
    const std::string sum = data();
    line(".reg .b32 %k{0}, %e{0}, %j{0}, %v{0}; .reg .b64 %x{0}, %y{0}, %w{0}, %z{0};", label);
    line("and.b32 %k{0}, {1}, {2}; and.b32 %e{0}, {3}, 7; add.u32 %e{0}, %e{0}, %k{0};", label, any(),
         is_wild_ ? kInputBytes / 4 - 1 : 255, data());
    line("ROW{0}: mul.wide.u32 %x{0}, %k{0}, 4; add.u64 %y{0}, %a, %x{0}; ld.global.u32 %j{0}, [%y{0}];", label);
    line(
        "and.b32 %j{0}, %j{0}, 1023; mul.wide.s32 %w{0}, %j{0}, 2; add.u64 %z{0}, %a, %w{0}; ld.global.s16 %v{0}, "
        "[%z{0}+6];",
        label);
    line("fma.rn.f32 {1}, %v{0}, %r20, {1}; add.u32 %k{0}, %k{0}, 1; setp.lt.u32 %p0, %k{0}, %e{0}; @%p0 bra ROW{0};",
         label, sum);
  }

  void insertion() {
    const unsigned label = ++labels_;
    line(".reg .b32 %k{0}, %v{0}; .reg .b64 %x{0}, %y{0}, %z{0}; mov.u64 %z{0}, own; and.b32 %k{0}, {1}, 15;", label,
         data());
    line("or.b32 %k{0}, %k{0}, {1};", label, is_wild_ ? 0 : 1);
    line("SHIFT{0}: mul.wide.s32 %x{0}, %k{0}, 4; add.u64 %y{0}, %z{0}, %x{0}; ld.local.u32 %v{0}, [%y{0}+-4];", label);
    line("setp.lt.u32 %p0, %v{0}, {1}; @%p0 bra FOUND{0};", label, data());
    line("st.local.u32 [%y{0}], %v{0}; sub.u32 %k{0}, %k{0}, 1; setp.gt.s32 %p0, %k{0}, 0; @%p0 bra SHIFT{0};", label);
    line("xor.b32 %k{0}, %k{0}, %v{0};\nFOUND{0}: add.u32 {1}, %k{0}, %r20;", label, data());
  }

  void collective(bool is_uniform) {
    line("{}", is_uniform && one_in(2) ? "mov.b32 %r25, -1;" : "activemask.b32 %r25;");
    const char* mask = is_uniform && one_in(2) ? "-1" : "%r25";
    if (one_in(3)) return line("setp.gt.s32 %p1, {}, 9; vote.sync.ballot.b32 {}, %p1, {};", any(), data(), mask);
    if (is_uniform && one_in(3)) {
      return line("shfl.sync.{}.b32 %r22|%p1, {}, {}, {}, {}; selp.b32 {}, %r22, 5, %p1;", pick({"up", "down"}), any(),
                  1 << below(5), pick({"0", "31", "0x1000", "0x181f"}), mask, data());
    }
    if (is_uniform || is_wild_)
      line("shfl.sync.{}.b32 {}, {}, {}, 31, {};", pick({"bfly", "down", "idx"}), data(), any(), 1 << below(5), mask);
  }

  void condition(unsigned ways) {
    if (one_in(2)) return line("setp.gt.u32 %p0, {}, {};", index(), ways * below(12));
    line("and.b32 %r22, {}, {}; setp.eq.u32 %p0, %r22, 0;", any(), (ways - 1) << below(4));
  }

  void early_exit() {
    condition(8);
    line("@%p0 ret;");
  }

  void branch(unsigned depth) {
    const unsigned label = ++labels_;
    condition(2);
    line("@%p0 bra ELSE{};", label);
    sequence(depth, 3, false);
    line("bra JOIN{0};\nELSE{0}:", label);
    if (one_in(2)) sequence(depth, 2, false);
    line("JOIN{}:", label);
  }

  void loop(unsigned depth, bool is_uniform) {
    const unsigned label = ++labels_;
    const bool stays_uniform = one_in(2);
    line(".reg .b32 %c{0}; and.b32 %c{0}, {1}, 3;\nLOOP{0}:", label, stays_uniform ? "%ctaid.x" : any());
    sequence(depth, 3, is_uniform && stays_uniform);
    if (!stays_uniform) {
      condition(4);
      line("@%p0 bra {}{};", pick({"DONE", "NEXT"}), label);
      sequence(0, 2, false);
    }
    line("NEXT{0}: setp.ne.u32 %p0, %c{0}, 0; sub.u32 %c{0}, %c{0}, 1; @%p0 bra LOOP{0};\nDONE{0}:", label);
  }

  std::mt19937 random_;
  bool is_wild_;
  bool shares_;  ///< Whether it has shared memory and barriers.
  unsigned labels_ = 0;
};

}  // namespace warpsan::engine
