// Names, numbers and what is read from source text.
#include <gmock/gmock.h>

#include <random>

#include "report/source/sources.h"
#include "report/source/underline.h"
#include "report/wording.h"
#include "source_file.h"

namespace warpsan::report {
namespace {

using testing::ElementsAre;

std::string underlined(std::string_view code, const Focus& focus) {
  const Span span = find_underline(code, focus);
  return std::string(code.substr(span.begin, span.end - span.begin));
}

TEST(Wording, Numbers) {
  EXPECT_EQ(counted(1, "bad access"), "1 bad access");
  EXPECT_EQ(counted(12345, "bad access"), "12,345 bad accesses");
  EXPECT_EQ(counted(2, "copy"), "2 copies");
  EXPECT_EQ(counted(0, "array"), "0 arrays");
  EXPECT_EQ(bytes(4000), "4000 bytes");
  EXPECT_EQ(bytes(8 << 20), "8,388,608 bytes (8 MiB)");
  EXPECT_EQ(bytes(UINT64_MAX), "18,446,744,073,709,551,615 bytes (16 EiB)");
  EXPECT_EQ(article(8192), "an");
  EXPECT_EQ(article(4000), "a");
}

TEST(Wording, Names) {
  EXPECT_EQ(demangle("_Z3sumIfEvPT_i"), "sum<float>(float*, int)");
  EXPECT_EQ(function_name("_ZN2ns3sumIfEEvPT_i"), "ns::sum<float>");
  EXPECT_EQ(function_name("_ZN12_GLOBAL__N_14stepEv"), "step");
  EXPECT_EQ(function_name("_ZNK4Grid2atEi"), "Grid::at");
  EXPECT_EQ(function_name("f"), "f");
  EXPECT_EQ(variable_name("_ZZ6filterPKiPiE4tile"), "tile");
  EXPECT_EQ(variable_name("_ZN2ns5tableE"), "ns::table");
}

TEST(Underline, PicksTheAccessOnlyWhenCertain) {
  constexpr std::string_view kLine = "  if (i < n) c[i] = a[i] + p.b[j[i]].x;";
  EXPECT_EQ(underlined(kLine, {Focus::On::store}), "c[i]");
  EXPECT_EQ(underlined(kLine, {Focus::On::load, "b"}), "p.b[j[i]].x");
  EXPECT_EQ(underlined(kLine, {Focus::On::load}), "if (i < n) c[i] = a[i] + p.b[j[i]].x");
  EXPECT_EQ(underlined("x = a[i - 1] + a[i] + a[i + 1];", {Focus::On::load, "a", '+'}), "a[i + 1]");
  EXPECT_EQ(underlined("x = a[j] + a[i + 1];", {Focus::On::load, "a", '+'}), "x = a[j] + a[i + 1]");
  EXPECT_EQ(underlined("x = *p + a[i];", {Focus::On::load}), "x = *p + a[i]");
  EXPECT_EQ(underlined("atomicAdd(&bins[text[i]], 1);", {Focus::On::store}), "bins[text[i]]");
  EXPECT_EQ(underlined("CHECK(cudaFree(at(\")\")));", {Focus::On::call, "cudaFree"}), "cudaFree(at(\")\"))");
}

TEST(SourceFile, ReadsCallsOverSeveralLines) {
  const TemporarySource source("blur<float, 3><<<dim3(2, 2),  // a comment (\n    64>>>(a,\n  f(b, \",\"));\n");
  const std::vector<Call> calls = SourceFile(source.path).calls("blur", 3);
  ASSERT_EQ(calls.size(), 1U);
  EXPECT_EQ(calls[0].line, 1U);
  EXPECT_THAT(calls[0].configuration, ElementsAre("dim3(2, 2)", "64"));
  EXPECT_THAT(calls[0].arguments, ElementsAre("a", "f(b, \",\")"));
}

TEST(SourceFile, FindsDeclarationsAndTheirElementSizes) {
  const TemporarySource source(
      "typedef double real;\n"
      "void f(const uchar4* __restrict__ image, real* weights) {\n"
      "  short *a = nullptr, *b, **rows;\n"
      "  __shared__ float tile[16][17], sum;\n"
      "  x = n * b; g(a, tile[0], sum); return weights;\n");
  const SourceFile file(source.path);
  const auto size_and_dimensions = [&](std::string_view name) {
    const Declaration found = file.declaration(name, 5).value();
    return std::pair(file.size_of(found.type, 5).value(), found.dimensions);
  };
  EXPECT_EQ(size_and_dimensions("image"), std::pair(4U, 1));
  EXPECT_EQ(size_and_dimensions("weights"), std::pair(8U, 1));
  EXPECT_EQ(size_and_dimensions("b"), std::pair(2U, 1));
  EXPECT_EQ(size_and_dimensions("rows"), std::pair(8U, 1));
  EXPECT_EQ(size_and_dimensions("tile"), std::pair(4U, 2));
  EXPECT_EQ(size_and_dimensions("sum"), std::pair(4U, 0));
  EXPECT_FALSE(file.declaration("n", 5));
}

TEST(SourceFile, CopesWithTextThatIsNotCode) {
  constexpr std::array kPieces = {"a", "f",  " ",   "\n",  "(",  ")",  "[", "]",    "{",      "}",
                                  "<", ">",  "<<<", ">>>", ",",  ";",  "=", "*",    "&",      "\"",
                                  "'", "\\", "/*",  "*/",  "//", "->", ".", "int ", "x_cast<"};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (int i = 0; i < 12; ++i) text += kPieces.at(random() % kPieces.size());
    const TemporarySource source(text);
    const SourceFile file(source.path);
    for (uint32_t line = 0; line <= 3; ++line) {
      EXPECT_NO_THROW({
        file.calls("f", line);
        file.definition("f", line);
        file.declaration("a", line);
        file.value("a", line);
        syntax::without_casts(file.code(line));
        for (const auto on : {Focus::On::load, Focus::On::store, Focus::On::call})
          underlined(file.code(line), {on, "f"});
      }) << text;
    }
  }
}

}  // namespace
}  // namespace warpsan::report
