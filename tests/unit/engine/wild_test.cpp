// Kernels whose addresses, sizes and depths are wild, and PTX that no assembler would take.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "compile/code.h"
#include "rig.h"
#include "tiers.h"

namespace warpsan::engine {
namespace {

using findings::BadAccess;
using findings::DeviceAbort;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kDeclarations = R"(
.shared .align 16 .b8 tile[512];
.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);
.extern .func (.param .b64 block) malloc(.param .b64 size);
.extern .func free(.param .b64 block);
.global .b8 text[] = {37, 115, 0};
.global .b8 wide[] = {37, 42, 100, 0};
)";

LaunchResult run_once(Rig& rig, uint64_t second = 0) {
  return rig.run(rig.launch({1, 1, 1}, {32, 1, 1}, rig.upload(std::vector<uint32_t>(128))->address, second));
}

/// Each puts the generic address of 512 bytes into %d0.
constexpr std::array kObjects = {
    "mov.u64 %d0, %a;",
    "mov.u64 %d0, tile; cvta.shared.u64 %d0, %d0;",
    ".local .align 16 .b8 frame[512]; mov.u64 %d0, frame;",
    "alloca.u64 %d0, 512, 16;",
    "call (%d0), malloc, (512);",
};

/// Each uses the address in %d1.
constexpr std::array kUses = {
    "st.v4.u32 [%d1], {%t, %t, %t, %t};", "ld.u8 %r0, [%d1]; st.global.u32 [%a], %r0;",
    "atom.add.u32 %r0, [%d1], 1;",        "wmma.store.d.sync.aligned.row.m8n8k32.s32 [%d1], {%t, %t}, 8;",
    "call (%r0), vprintf, (%d1, 0);",     "mov.u64 %d2, text; call (%r0), vprintf, (%d2, %d1);",
};

/// The loop has a good round first, since a site takes its quick path only once it has met its object.
void expect_every_distance_to_be_reported(const char* object, const char* use) {
  Rig rig(fmt::format("{} mov.u64 %d1, %d0; st.u64 [%d0], 0;\n"
                      "AGAIN: {} setp.eq.u64 %p0, %d1, %d0; add.u64 %d1, %d0, %b; @%p0 bra AGAIN;",
                      object, use),
          kDeclarations);
  rig.device().heap_limit = 1 << 30;
  for (unsigned bit = 10; bit < 64; ++bit) {
    // The odd part keeps it from being exactly another allocation's address.
    for (const uint64_t distance : {(uint64_t{1} << bit) + 2048, -(uint64_t{1} << bit) - 2048})
      EXPECT_FALSE(findings_of<BadAccess>(run_once(rig, distance)).empty()) << object << use << " at " << distance;
  }
}

TEST(Wild, AddressAtAnyDistanceFromAnyObjectIsReported) {
  const Tier tier(Compiling::never);
  for (const char* object : kObjects) {
    for (const char* use : kUses) expect_every_distance_to_be_reported(object, use);
  }
}

TEST(Wild, SoItIsInCompiledCode) {
  const Tier tier(Compiling::always);
  for (const char* object : kObjects) {
    for (const char* use : {kUses[0], kUses[1]}) expect_every_distance_to_be_reported(object, use);
  }
}

TEST(Wild, AllocaBlockIsInNoOtherFrame) {
  Rig rig("alloca.u64 %d0, 16, 16; add.u64 %d0, %d0, %b; st.u32 [%d0], 1;");
  for (unsigned bit = 44; bit < 60; ++bit) EXPECT_EQ(findings_of<BadAccess>(run_once(rig, 1ULL << bit)).size(), 1);
}

TEST(Wild, HostMemoryIsNeverTouched) {
  alignas(64) std::array<uint32_t, 128> host{};
  const std::array others = {"cp.async.bulk.global.shared::cta.bulk_group [%d1], [tile], 512;",
                             "cp.async.ca.shared.global [tile], [%d1], 16;",
                             "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%d1, {0}], [tile];",
                             "call free, (%d1);",
                             "call %d1;",
                             "sust.b.1d.b32.trap [%d1, {0}], {1};",
                             "tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%d1, {0}];"};
  const auto expect_finding = [&](const char* use) {
    Rig rig(std::string("mov.u64 %d1, %b;") + use, kDeclarations);
    const LaunchResult result = run_once(rig, reinterpret_cast<uintptr_t>(host.data()));
    EXPECT_FALSE(result.findings.empty()) << use;
    EXPECT_NE(result.trap, Trap::unsupported) << use;
    EXPECT_EQ(host, decltype(host){}) << use;
  };
  std::ranges::for_each(kUses, expect_finding);
  std::ranges::for_each(others, expect_finding);
}

void expect_stack_overflow(const std::string& body, const std::string& declarations = "") {
  Rig rig(body, declarations);
  rig.device().stack_limit = 512 << 10;
  const auto aborts = findings_of<DeviceAbort>(run_once(rig));
  ASSERT_EQ(aborts.size(), 1) << body;
  EXPECT_EQ(aborts[0].cause, DeviceAbort::Cause::stack_overflow);
}

TEST(Wild, EndlessGrowthOfTheStackOverflowsIt) {
  expect_stack_overflow("call f;", ".func f() { call f; }");
  expect_stack_overflow("call f;", ".func f() { .local .b8 frame[300000]; call f; }");
  expect_stack_overflow("AGAIN: alloca.u64 %d0, 0; bra AGAIN;");
  expect_stack_overflow("alloca.u64 %d0, -1;");
  // A cycle too long to inline, so that no function is seen to call itself.
  std::string cycle;
  for (int i = 0; i < 150; ++i) cycle += fmt::format(".func f{}() {{ call f{}; }}", i, (i + 1) % 150);
  expect_stack_overflow("call f0;", cycle);
}

TEST(Wild, PrintfIsBounded) {
  Rig rig(R"(.local .align 8 .b8 values[8]; st.local.v2.u32 [values], {2000000000, 7}; mov.u32 %r1, 0;
mov.u64 %d0, wide; mov.u64 %d1, values;
AGAIN: call (%r0), vprintf, (%d0, %d1); add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 40; @%p0 bra AGAIN;)",
          kDeclarations);
  const LaunchResult result = run_once(rig);
  EXPECT_EQ(result.output.size(), 64 << 20);
  EXPECT_THAT(result.error_output, HasSubstr("the rest of its output is dropped"));
}

TEST(Wild, MalformedInstructionIsUnsupported) {
  for (const char* line : {
           "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, 5;",
           "cp.async.ca.shared.global [tile], 7, 16, %t;",
           "brx.idx %t, {%r30, %r31};",
           "lop3.or.b32 {%r0, %r1, %r2}, 1, 2, 3, 4, %p0;",
           "neg %r0, %r1;",
           "atom.exch.b128 {%d0, %d1, %d2}, [%a], {%d0, %d1};",
           "tensormap.replace;",
           "suld.b.1d.v4.b32.trap {%r0, %r1, %r2}, [%a, {0}];",
       }) {
    Rig rig(line, kDeclarations);
    EXPECT_EQ(run_once(rig).trap, Trap::unsupported) << line;
  }
}

TEST(Wild, KernelPastALimitIsRefused) {
  const std::pair<const char*, const char*> cases[] = {
      {".local .b8 frame[600000];", "more local memory"},
      {".param .b8 huge[9000000]; st.param.b8 [huge], 1;", "8 MiB by value"},
      {".global .b8 huge[0x800000000000]; st.global.b8 [huge], 1;", "no room for the 140737488355328 bytes of `huge`"},
  };
  for (const auto& each : cases) {
    Rig rig(each.first);
    EXPECT_THAT([&] { run_once(rig); }, ThrowsMessage<ptx::ParseError>(HasSubstr(each.second)));
  }
  memory::AddressSpace memory;
  Program program({std::make_shared<ptx::Module>(".entry k(.param .b8 huge[0x100000004]) {}")}, memory, 0);
  EXPECT_THAT([&] { program.find_kernel("k"); }, ThrowsMessage<ptx::ParseError>(HasSubstr("32,764 bytes")));
  compile::Code code;
  code.registers.resize(8'000'000);
  EXPECT_THAT([&] { code.new_register(compile::Width::narrow); },
              ThrowsMessage<ptx::ParseError>(HasSubstr("8 million values")));
}

TEST(Wild, InitialisersMayLinkALongList) {
  constexpr int kLength = 30'000;
  std::string list = fmt::format(".global .u64 v{};", kLength);
  for (int i = 0; i < kLength; ++i) list += fmt::format(".global .u64 v{} = v{};", i, i + 1);
  Rig rig(
      "mov.u64 %d0, v0; mov.u32 %r0, 0;\n"
      "NEXT: ld.global.u64 %d0, [%d0]; add.u32 %r0, %r0, 1; setp.ne.u64 %p0, %d0, 0; @%p0 bra NEXT;\n"
      "st.global.u32 [%a], %r0;",
      list);
  const auto count = rig.upload({0});
  rig.run(1, 1, *count, *count);
  EXPECT_EQ(word_at(*count, 0), kLength + 1);
}

}  // namespace
}  // namespace warpsan::engine
