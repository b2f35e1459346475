#include "values/expression.h"

#include <fmt/format.h>

#include <random>

#include "pretend_thread.h"
#include "values/printing.h"
#include "values/variables.h"

namespace warpsan::values {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Values : public testing::Test {
 protected:
  void go_to(const std::string& mark, unsigned depth = 0, const ptx::Module& module = module_with_dwarf()) {
    scope = scope_at(module, mark, depth);
  }

  /// What `print` would show, or its message.
  std::string print(std::string_view text) try {
    const Format format = take_format(text);
    return to_text(Expression(text).evaluate(thread), thread, format);
  } catch (const Error& error) {
    return error.what();
  }

  void expect(std::initializer_list<std::pair<std::string_view, std::string_view>> rows) {
    for (const auto& [text, shown] : rows) EXPECT_EQ(print(text), shown) << text;
  }
  void expect_messages(std::initializer_list<std::pair<std::string, std::string>> rows) {
    for (const auto& [text, part] : rows) EXPECT_THAT(print(text), HasSubstr(part)) << text;
  }

  std::string whatis(std::string_view text) { return type_name(*Expression(text).type(thread)); }

  std::vector<std::string> shown(const std::vector<NamedValue>& values) {
    std::vector<std::string> lines;
    lines.reserve(values.size());
    for (const auto& [name, value] : values) lines.push_back(name + " = " + to_text(value, thread));
    return lines;
  }

  template <typename T>
  void expect_as_in_c(std::string_view text, T value) {
    EXPECT_EQ(print(text), fmt::format("{}", value)) << text;
    EXPECT_EQ(print(fmt::format("sizeof({})", text)), std::to_string(sizeof value)) << text;
  }

  Scope scope = scope_at(module_with_dwarf(), "end");
  PretendThread thread{scope};
};

// NOLINTBEGIN: the point of these is what the compiler makes of them.
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
#define EXPECT_AS_IN_C(...) expect_as_in_c(#__VA_ARGS__, __VA_ARGS__)

TEST_F(Values, ArithmeticIsTheCompilers) {
  EXPECT_AS_IN_C(1 + 2 * 3 - 8 / 3 % 2 << 2 | 5 & 6 ^ 1);
  EXPECT_AS_IN_C(-7 / 2 * 100 + -7 % 2 * 10 + 7 % -2);
  EXPECT_AS_IN_C(-1 < 1u);
  EXPECT_AS_IN_C(-1L < 1u);
  EXPECT_AS_IN_C(1u - 2);
  EXPECT_AS_IN_C(-8 >> 1L);
  EXPECT_AS_IN_C(~0xffffffff + 0x100000000 + 017 + 0b11 + 1'000);
  EXPECT_AS_IN_C(-2147483648);
  EXPECT_AS_IN_C(-0x80000000);
  EXPECT_AS_IN_C(18446744073709551615ull / 3);
  EXPECT_AS_IN_C((unsigned char)300 + (short)70000 + (signed char)200);
  EXPECT_AS_IN_C((long unsigned int)-1);
  EXPECT_AS_IN_C((__int128)-3 * ((__int128)1 << 70));
  EXPECT_AS_IN_C(0.1f + 0.2f);
  EXPECT_AS_IN_C(0.1f + .2);
  EXPECT_AS_IN_C(1 / 3.0f + 1e-2f + 0x1.8p1f);
  EXPECT_AS_IN_C((float)16777217 + (int)-2.9);
  EXPECT_AS_IN_C((float)1152921573326323713);
  EXPECT_AS_IN_C(-0.0);
  EXPECT_AS_IN_C(1 ? 1 : 2.5f);
  EXPECT_AS_IN_C(0 ? 1u : 0 ? 2 : -3);
  EXPECT_AS_IN_C(1 < 2 == 3 > 2 && !0.0 || false);
  EXPECT_AS_IN_C('a' + '\n' + '\x80' + '\'' + '\0');
  EXPECT_AS_IN_C(static_cast<bool>(0.5) + float(1) / 2);
  EXPECT_AS_IN_C(sizeof(double* [3]) + sizeof(short(*)[3]) + sizeof 1);
  EXPECT_AS_IN_C((int*)40 - (int*)8);
}
// NOLINTEND

TEST_F(Values, WhatCLeavesUndefinedHasAnAnswer) {
  expect({{"2147483647 + 1", "-2147483648"},
          {"(int)1e30", "2147483647"},
          {"(unsigned)-1.0", "0"},
          {"(-2147483647 - 1) / -1", "-2147483648"},
          {"1 / 0", "Division by zero."},
          {"0 && 1 / 0", "false"},
          {"1 ? 2 : 1 / 0", "2"},
          {"1 << 32", "A value of type `int` can be shifted by 0 to 31 bits."}});
}

TEST_F(Values, HaveFormatsAndFunctions) {
  expect({{"/x -1", "0xffffffff"},
          {"/z (short)10", "0x000a"},
          {"/t 10", "1010"},
          {"/o 8", "010"},
          {"/d 0xffffffff", "-1"},
          {"/u (char)-1", "255"},
          {"/c 65", "65 'A'"},
          {"/x 1.0f", "0x3f800000"},
          {"/f 0x3f800000", "1"},
          {"/x threadIdx", "{x = 0x7, y = 0x1, z = 0x1}"},
          {"(half)0.1f", "0.099975586"},
          {"/x (__nv_bfloat16)1", "0x3f80"},
          {"isnan(0.0 / 0) && isinf(1 / 0.0) && !isfinite(1 / 0.0)", "true"},
          {"abs(-3) + min(1, 2.5) + max(-1, -2)", "3"},
          {"blockIdx.x * blockDim.x + $tid.y + %tid.x + warpSize", "89"}});
}

TEST_F(Values, StructsShowWhatIsUninitialised) {
  expect({{"p.x = 1.5", "1.5"},
          {"p.id = -2", "-2"},
          {"p", "{<Base> = {id = -2}, x = 1.5, y = <uninitialised>}"},
          {"p.x + p.y", "<uninitialised>"},
          {"uninitialised(p) && !uninitialised(p.x)", "true"},
          {"(&p)->x *= 2", "3"},
          {"(Base)p", "{id = -2}"},
          {"word.high = 0x3f80", "16256"},
          {"word.f", "1 <partly uninitialised>"},
          {"word.low = 0", "0"},
          {"word", "{i = 1065353216, f = 1, {low = 0, high = 16256}}"},
          {"flags.c = 1ull << 35", "34359738368"},
          {"flags.a", "<uninitialised>"},
          {"flags.b = -3", "-3"},
          {"flags.a = 13", "5"},
          {"flags", "{a = 5, b = -3, c = 34359738368}"},
          {"/x *(char *)&flags", "0xed"},
          {"flags.a - 6", "-1"}});
}

TEST_F(Values, ArraysAndPointers) {
  expect({{"weights", "{1, 2, 3, 0.1}"},
          {"weights[1]@2", "{2, 3}"},
          {"*(weights + 1)@n - 7", "{2, 3}"},
          {"weights[2]@9", "{3, 0.1, <error: Out of bounds.>...}"},
          {"*(float2 *)weights", "{x = 1, y = 2}"},
          {"(*(float(*)[2][2])weights)[1]", "{3, 0.1}"},
          {"&weights[3] - weights", "3"},
          {"tile[2][1] = 4", "4"},
          {"*(float(*)[32])tile", "{<uninitialised> <repeats 17 times>, 4, <uninitialised> <repeats 14 times>}"},
          {"sizeof spill / sizeof *spill", "5"},
          {"(link.next = &link) != nullptr", "true"},
          {"*(int *)link.name = 0x0a2261", "664161"},
          {"link.next->next->name", R"("a\"\n")"},
          {"&link.name[1]", R"(0x400000029 "\"\n")"},
          {"*(@shared float *)4", "2"},
          {"((Link<double> *)&link)->name[0]", "97 'a'"}});
  EXPECT_EQ(examine(address_in(Expression("weights").evaluate(thread), thread), thread, {.letter = 'f', .count = 5}),
            "0x100000000:\t1\t2\t3\t0.1\n0x100000010:\t<error: Out of bounds.>\n");
}

TEST_F(Values, NamesAreThoseOfCxx) {
  expect({{"colours[0] = blue", "blue"},
          {"colours[1] = 1", "1"},
          {"colours[0] < green", "true"},
          {"modes[0] = Mode::on", "Mode::on"},
          {"outer::counter * 10 + other::counter", "34"},
          {"counter", "`counter` could be `outer::counter` or `other::counter`."},
          {"limit", "-7"},
          {"(real)-n * 2", "-18"},
          {"(n)-n * 2", "-9"},
          {"sizeof(Point) + sizeof(p)", "24"}});
  EXPECT_EQ(whatis("tile"), "float [4][8]");
  EXPECT_EQ(whatis("&tile[0]"), "float (*)[8]");
  EXPECT_EQ(whatis("data"), "const float *");
  EXPECT_EQ(whatis("p.x = 1"), "real");
  EXPECT_EQ(print("p.x"), "<uninitialised>");
  EXPECT_EQ(type_definition(*Expression("Point").type(thread)), "struct Point : Base {\n    real x;\n    real y;\n}");
}

TEST_F(Values, AnElseHasTheVariablesFromBeforeItsIf) {
  go_to("before");
  print("x = 5");
  go_to("else");
  EXPECT_EQ(print("x"), "5");
  EXPECT_EQ(print("last"), "<uninitialised>");
}

TEST_F(Values, AVariableThatIsNoLongerUsedFollowsThePathTaken) {
  go_to("choice");
  print("last = 1");
  go_to("end");
  EXPECT_EQ(print("last"), "1");
  go_to("chosen");
  print("last = 2");
  go_to("end");
  EXPECT_EQ(print("last"), "2");
}

TEST_F(Values, AVariableStaysInItsOwnRegisterWhenItsValueIsMergedWithAnothers) {
  go_to("pick");
  print("(first = 1) + (second = 2)");
  for (const ptx::Register& each : scope.body().registers) {
    if (print(each.name) == "<uninitialised>") print(each.name + " = 77");
  }
  go_to("picked");
  expect({{"first", "1"}, {"second", "2"}});
}

TEST_F(Values, AVariableThatPathsMergeInALoopIsKnownAtTheNextLine) {
  // Each register gets a value of its own, so that no two candidates agree.
  for (uint32_t i = 0; i < scope.body().registers.size(); ++i) thread.write_register(i, i);
  go_to("merged");
  const auto merge = std::ranges::find_if(scope.body().instructions, [&](const ptx::Instruction& each) {
    return each.opcode == "mov" && each.location &&
           scope.body().locations[*each.location].line == line_marked("merged");
  });
  EXPECT_EQ(print("sum"), std::to_string(merge->operands[1].index));
}

TEST_F(Values, EachFrameHasItsOwnScope) {
  print("x = 1");
  go_to("loop");
  expect({{"x = 2", "2"}, {"i = 3", "3"}});
  go_to("inlined");
  expect({{"n = 4", "4"}, {"out", "The address is uninitialised."}});
  EXPECT_THAT(shown(parameters(thread)), ElementsAre("n = 4", "out = <uninitialised>"));
  EXPECT_THAT(print("i"), HasSubstr("No variable `i`"));
  go_to("inlined", 1);
  expect({{"n", "9"}, {"i", "3"}});
  go_to("end");
  EXPECT_EQ(print("x"), "1");
  EXPECT_THAT(print("i"), HasSubstr("No variable `i`"));
}

TEST_F(Values, MembersAndCapturesNeedNoPrefix) {
  const std::string point = print("&p");
  print("p.x = 2.5");
  go_to("method");
  print("this = " + point);
  expect({{"x", "2.5"}, {"id", "<uninitialised>"}, {"scale.by = 3", "3"}});
  print("*(Point **)&scale = this");
  const std::string closure = print("&scale");
  go_to("lambda");
  for (const auto& [name, value] : parameters(thread))
    thread.write_register(*value.in_register, std::stoull(closure, nullptr, 16));
  expect({{"x * by", "7.5"}, {"this->x", "2.5"}});
}

TEST_F(Values, ListsAndChildren) {
  EXPECT_THAT(shown(parameters(thread)), ElementsAre("data = 0x9", "n = 9"));
  EXPECT_THAT(shown(globals(thread)), UnorderedElementsAre("weights = {1, 2, 3, 0.1}", "outer::counter = 3",
                                                           "other::counter = 4", testing::StartsWith("spill = {")));
  EXPECT_THAT(shown(locals(thread)), testing::Contains("limit = -7"));
  const Value weights = Expression("weights").evaluate(thread);
  EXPECT_EQ(count_children(weights, thread), 4U);
  EXPECT_THAT(shown(children(weights, thread, 2, 9)), ElementsAre("[2] = 3", "[3] = 0.1"));
  EXPECT_THAT(shown(children(Expression("weights + 1").evaluate(thread), thread, 0, 9)), ElementsAre("* = 2"));
  EXPECT_EQ(count_children(Expression("&p").evaluate(thread), thread), 3U);
  EXPECT_THAT(completions("1 + li", thread), ElementsAre("limit", "link"));
  EXPECT_THAT(completions("2 * link.next[0].next->n", thread), ElementsAre("name", "next"));
}

TEST_F(Values, WithLinesAloneThePtxNamesWork) {
  go_to("before", 0, module_with_lines());
  EXPECT_EQ(whatis("param_0"), "float *");
  expect({{"param_1", "9"}, {"outer::counter", "3"}, {"((float *)weights)[2]", "3"}, {"sizeof tile", "128"}});
  expect({{"$r1 = -4", "-4"}, {"%r1 * 2", "-8"}});
  EXPECT_THAT(shown(registers(thread)), ElementsAre("$r1 = -4"));
  expect_messages({{"tile[1]", "Build with -G, or cast it"}, {"n", "Build with -G"}});
}

TEST_F(Values, MistakesGetAMessage) {
  expect_messages({{"", "is empty"},
                   {"1 +", "Expected a value at the end"},
                   {"(1", "Expected `)`"},
                   {"1 2", "Expected an operator before `2`"},
                   {"09", "malformed"},
                   {"99999999999999999999", "too large"},
                   {"\xc3\xa9", "The byte 0xc3"},
                   {"/q 1", "`q` is not a format"},
                   {"tiel", "Did you mean `tile`?"},
                   {"link.nxet", "Did you mean `next`?"},
                   {"Point", "is a type"},
                   {"(Pont *)0", "No type `Pont`"},
                   {"p + 1", "neither a number nor a pointer"},
                   {"1.5 % 2", "`%` cannot be applied to `double`"},
                   {"*n", "is not a pointer"},
                   {"&x", "is in the register %r"},
                   {"n@2", "must be in memory"},
                   {"*weights@0", "more than 0"},
                   {"*weights@1L << 60", "cannot be applied"},
                   {"*weights@(1L << 60)", "larger than any memory"},
                   {"weights[out]", "The index is uninitialised"},
                   {"n = 1", "read-only"},
                   {"twice(1, 2)", "cannot be called"},
                   {"$r9999", "no register `%r9999`"},
                   {std::string(101, '-') + "1", "Expected a value"},
                   {std::string(101, '!') + "1", "nested more than 100 deep"},
                   {std::string(2000, '(') + "1", "nested more than 100 deep"},
                   {std::string(4097, '1'), "longer than 4096"}});
  EXPECT_EQ(print(std::string(99, '(') + "1" + std::string(99, ')')), "1");
}

std::string random_condition(std::mt19937& random, unsigned depth) {
  const std::vector<std::string> leaves{"x", "x", "out", "0", "1", "3u", "31", "2147483647", "-1", "0.5"};
  const std::vector<std::string> operators{"+",  "-", "*",  "/", "%",  "<<", ">>", "&",
                                           "==", "<", "<=", ">", ">=", "!=", "&&", "||"};
  if (depth == 0) return leaves[random() % leaves.size()];
  const std::string left = random_condition(random, random() % depth), right = random_condition(random, depth - 1);
  return fmt::format("{}({} {} {})", random() % 8 == 0 ? "!" : "", left, operators[random() % operators.size()], right);
}

TEST_F(Values, AConditionThatIsRuledOutNeverHolds) {
  const Bounds bounds = [](std::string_view name) { return name == "x" ? Interval{2, 5} : std::optional<Interval>(); };
  EXPECT_FALSE(Expression("out == 1 && x * 256 + 3 == 2000").may_hold(bounds));
  std::mt19937 random(1);
  unsigned ruled_out = 0;
  print("out = -3");
  for (unsigned i = 0; i < 2000; ++i) {
    const std::string condition = random_condition(random, 1 + i % 3);
    if (Expression(condition).may_hold(bounds)) continue;
    ++ruled_out;
    for (int x = 2; x <= 5; ++x) {
      print(fmt::format("x = {}", x));
      EXPECT_NE(print("!!" + condition), "true") << condition << " with x = " << x;
    }
  }
  EXPECT_GT(ruled_out, 100U);
}

}  // namespace
}  // namespace warpsan::values
