#include <bit>

#include "parsed.h"

namespace warpsan::ptx {
namespace {

using Kind = Operand::Kind;
using testing::ElementsAre;

Operand constant(const std::string& expression) { return Parsed("mov.b64 %rd1, " + expression + ";").operand(0, 1); }

/// Each instruction's opcode and modifiers, with "@" before those that have a guard.
std::string mnemonics_of(const Body& body) {
  std::string text;
  for (const Instruction& instruction : body.instructions) {
    text.append(instruction.guard ? "@" : "").append(instruction.opcode);
    for (const std::string_view modifier : instruction.modifiers) text.append(".").append(modifier);
    text += "; ";
  }
  return text;
}

TEST(Body, SplitsAnInstructionIntoItsParts) {
  const Parsed parsed("\r\n@!p ld.shared::cta.L2::128B.v2.f32 {%r1, _}, [%rd2+-8]; made_up.op;");
  const Instruction& load = parsed.body.instructions.at(0);
  EXPECT_EQ(load.opcode, "ld");
  EXPECT_THAT(load.modifiers, ElementsAre("shared::cta", "L2::128B", "v2", "f32"));
  EXPECT_EQ(load.space(), Space::shared);
  EXPECT_THAT(load.types(), ElementsAre(Type::f32));
  EXPECT_EQ(load.ptx_line, 2U);
  EXPECT_EQ(load.text, "@!p ld.shared::cta.L2::128B.v2.f32 {%r1, _}, [%rd2+-8];");
  EXPECT_EQ(parsed.name_of(*load.guard), "p");
  EXPECT_TRUE(load.guard->negated);
  EXPECT_EQ(parsed.operand(0, 0).elements.at(1).kind, Kind::sink);
  EXPECT_EQ(parsed.name_of(parsed.operand(0, 1).elements.at(0)), "%rd2");
  EXPECT_EQ(parsed.operand(0, 1).value, -8);
  EXPECT_EQ(parsed.body.instructions.at(1).opcode, "made_up");
}

TEST(Body, FoldsIntegerExpressions) {
  const std::pair<const char*, int64_t> cases[] = {
      {"0x1e+1", 31},    {"010 + 0b11 + 5U", 16}, {"0xFFFFFFFFFFFFFFFF", -1},    {"1 + 2 * 3 << 1", 14},
      {"10 - 3 - 2", 5}, {"-7 / 2", -3},          {"(.u64)-8 >> 60", 15},        {"-8 >> 1", -4},
      {"-1 < 0", 1},     {"-1 < 0U", 0},          {"WARP_SZ - 1 & ~3 | 1", 29},  {"!0 && 2 == 2 ? 4 : 5", 4},
      {"7 % 4 ^ 1", 2},  {"1 << 64", 0},          {"(1 << 63) / -1", INT64_MIN}, {"1.5 >= 1.0", 1},
  };
  for (const auto& [expression, value] : cases) {
    EXPECT_EQ(constant(expression).kind, Kind::integer) << expression;
    EXPECT_EQ(constant(expression).value, value) << expression;
  }
}

TEST(Body, KeepsTheBitsOfFloats) {
  EXPECT_EQ(constant("0f7FA00001").kind, Kind::f32);
  EXPECT_EQ(constant("0f7FA00001").value, 0x7FA00001);
  EXPECT_EQ(constant("-0F3F800000").value, 0xBF800000);
  EXPECT_EQ(constant("0d3FF0000000000000").value, std::bit_cast<int64_t>(1.0));
  EXPECT_EQ(constant("-1.5e-3").value, std::bit_cast<int64_t>(-1.5e-3));
  EXPECT_EQ(constant("0.0").kind, Kind::f64);
  EXPECT_EQ(constant(".5 * 3.").value, std::bit_cast<int64_t>(1.5));
}

TEST(Body, TellsKindsOfNameApart) {
  const Parsed parsed(".local .b8 depot[8]; op in, depot+4, table+8, %tid.x, %clock64, [table+2], [64];",
                      ".global .b8 table[16];");
  EXPECT_EQ(parsed.operand(0, 0).kind, Kind::parameter);
  EXPECT_EQ(parsed.operand(0, 1).kind, Kind::variable);
  EXPECT_EQ(parsed.operand(0, 1).value, 4);
  EXPECT_EQ(parsed.operand(0, 2).kind, Kind::symbol);
  EXPECT_EQ(parsed.operand(0, 2).value, 8);
  EXPECT_EQ(parsed.operand(0, 3).name, "%tid.x");
  EXPECT_EQ(parsed.operand(0, 4).kind, Kind::special);
  EXPECT_EQ(parsed.operand(0, 5).value, 2);
  EXPECT_EQ(parsed.operand(0, 5).elements.at(0).value, 0);
  EXPECT_EQ(parsed.operand(0, 6).elements.at(0).value, 64);
}

TEST(Body, ReadsTexturesPairsAndSelectors) {
  const Parsed parsed("tex.2d.v4.s32.s32 {%r1,%r2,%r3,%r4}|p, [%rd1, {%r5,%r6}]; vmad %r1, -%r2.h1, !q;");
  EXPECT_EQ(parsed.operand(0, 0).kind, Kind::pair);
  EXPECT_EQ(parsed.operand(0, 0).elements.at(0).elements.size(), 4U);
  EXPECT_EQ(parsed.operand(0, 1).elements.at(1).kind, Kind::vector);
  EXPECT_EQ(parsed.operand(1, 1).name, "h1");
  EXPECT_TRUE(parsed.operand(1, 1).negated);
  EXPECT_TRUE(parsed.operand(1, 2).negated);
}

TEST(Body, MakesOnlyTheRegistersThatAreNamed) {
  const Parsed parsed(".reg .f64 big<2000000000>, a1<3>; .reg .v2 .f32 v; op big1999999999, a12, v, v.g, a12;");
  EXPECT_EQ(parsed.body.registers.size(), 4U);
  EXPECT_EQ(parsed.body.registers.at(0).type, Type::f64);
  EXPECT_EQ(parsed.operand(0, 1).index, parsed.operand(0, 4).index);
  EXPECT_EQ(parsed.name_of(parsed.operand(0, 3)), "v.y");
  EXPECT_EQ(parsed.operand(0, 2).elements.at(1).index, parsed.operand(0, 3).index);
}

TEST(Body, InnerScopesShadowRegistersAndLabels) {
  const Parsed parsed(R"(
    AGAIN: op %r1;
    { .reg .b16 %r1; op %r1, AGAIN; op; AGAIN: op DONE; }
    { .reg .b16 %r<2>; AGAIN: op %r1, AGAIN; }
    op %r1, AGAIN;
    DONE:)");
  const auto indices = [&](size_t instruction) {
    return std::pair(parsed.operand(instruction, 0).index, parsed.operand(instruction, 1).index);
  };
  EXPECT_EQ(indices(1), std::pair(1U, 3U));
  EXPECT_EQ(indices(4), std::pair(2U, 4U));
  EXPECT_EQ(indices(5), std::pair(0U, 0U));
  EXPECT_EQ(parsed.operand(3, 0).kind, Kind::label);
  EXPECT_EQ(parsed.operand(3, 0).index, 6U);
}

TEST(Body, ReadsIndirectCallsAndBranches) {
  const Parsed parsed(R"(
    { .param .b32 out; .param .b8 arg[4];
      proto : .callprototype (.param .b32 _) _ (.param .align 4 .b8 _[4]);
      call (out), %rd1, (arg), proto; }
    some: .calltargets k;
    call.uni %rd1, (), some;
    table: .branchtargets B, A;
    .pragma "nounroll";
    A: brx.idx %r1, table;
    B: ret;)");
  EXPECT_EQ(parsed.operand(0, 2).kind, Kind::list);
  EXPECT_EQ(parsed.operand(0, 2).elements.at(0).index, 1U);
  EXPECT_EQ(parsed.operand(0, 3).kind, Kind::symbol);
  EXPECT_TRUE(parsed.operand(1, 1).elements.empty());
  EXPECT_EQ(parsed.operand(2, 1).elements.at(0).index, 3U);
  EXPECT_EQ(parsed.operand(2, 1).elements.at(1).index, 2U);
}

TEST(Body, PassesRegistersThroughParameters) {
  const Parsed parsed("@p call (%r1), f, (%rd1, 7); AFTER: bra AFTER;", R"(
    .func (.reg .b32 r) f(.reg .b64 a, .reg .u16 b) { .reg .pred p; TOP: @p ret; @p bra END; bra TOP; END: })");
  EXPECT_EQ(mnemonics_of(parsed.body), "@st.param.b64; @st.param.u16; @call; @ld.param.b32; bra; ");
  EXPECT_EQ(parsed.operand(1, 1).value, 7);
  EXPECT_EQ(parsed.operand(1, 0).elements.at(0).index, parsed.operand(2, 2).elements.at(1).index);
  EXPECT_EQ(parsed.operand(3, 1).elements.at(0).index, parsed.operand(2, 0).elements.at(0).index);
  EXPECT_EQ(parsed.operand(4, 0).index, 4U);

  const Body& callee = parsed.module.body(*parsed.module.find_function("f"));
  EXPECT_EQ(mnemonics_of(callee), "ld.param.b64; ld.param.u16; @st.param.b32; @ret; @bra; bra; st.param.b32; ");
  EXPECT_EQ(callee.instructions.at(2).operands.at(0).elements.at(0).kind, Kind::result);
  EXPECT_EQ(callee.instructions.at(4).operands.at(0).index, 6U);
  EXPECT_EQ(callee.instructions.at(5).operands.at(0).index, 2U);
}

TEST(Body, FollowsInliningToTheLatestMatchingLocation) {
  const Parsed parsed(R"(
    op;
    .loc 1 18 3
    .loc 1 9 7, function_name F, inlined_at 1 18 3
    .loc 2 4 1, function_name F+2, inlined_at 1 9 7
    op;
    .loc 1 9 7, function_name F, inlined_at 1 20 3
    .loc 2 4 1, function_name .debug_str+2, inlined_at 1 9 7
    op;
    .loc 1 30 1
    .loc 1 30 1, function_name F, inlined_at 1 30 1
    .loc 1 30 1, function_name F, inlined_at 1 30 1
    op;)",
                      ".section .debug_str { F: .b8 102,0 .b8 103 .b8 0 }");
  std::vector<std::string> frames;
  frames.reserve(parsed.body.instructions.size());
  for (const Instruction& instruction : parsed.body.instructions) frames.push_back(frames_of(parsed.body, instruction));
  EXPECT_THAT(frames, ElementsAre("", "g@4 f@9 @18", "g@4 f@9 @20", "f@30 @30"));
}

}  // namespace
}  // namespace warpsan::ptx
