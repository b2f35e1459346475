#include "parsed.h"

namespace warpsan::ptx {
namespace {

using testing::HasSubstr;

TEST(Errors, GiveTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"\n.entry k() {\n ret;", "2: this `{` is never closed"},
      {"\n\n/* ", "3: this comment is never closed"},
      {".file 1 \"a\\", "1: this string is never closed"},
      {"\x7F"
       "ELF",
       "1: unexpected byte 0x7f"},
      {".address_size 32", "1: only 64-bit addresses are supported"},
      {".entry k() {\n\n bra GONE; }", "3: `GONE` is not declared"},
      {".entry k() { { L: ret; }\n bra L; }", "2: `L` is not declared"},
      {".entry k() { .reg .b32 r<2>; op r2; }", "1: `r2` is not declared"},
      {".entry k() { L:\n L: }", "2: the label `L` is defined twice"},
      {".entry k() { T: .branchtargets T; op T; }", "1: the branch target `T` is not a label"},
      {".entry k() { @p ret; }", "1: expected a declared predicate, but found `p`"},
      {".entry k() { op 1\n op; }", "2: expected `;`, but found `op`"},
      {".entry k() { .reg .v2 .b32 v; op v.z; }", "1: there is no element `.z` here"},
      {".entry k() {} .entry k() {}", "1: `k` is defined twice"},
      {".global .u32 x = 1 / 0;", "1: `/` is not defined for these operands"},
      {".global .u64 x = 99999999999999999999;", "1: expected a number, but found `99999999999999999999`"},
      {".global .align 3 .u32 x;", "1: the alignment 3 is not a power of two"},
      {".global .align 8388608 .u32 x;", "1: the alignment 8388608 is over the limit of 4 MiB"},
      {".global .u32 x[1] = {1, 2};", "1: too many values for `x`"},
      {".global .u32 x[4000000000][4000000000];", "1: this array is too large"},
      {".global .u8 x[2][4000000000] = {{1}, {2}};", "1: the initial values of `x` are spread too far apart"},
  };
  for (const auto& [text, error] : cases) EXPECT_EQ(error_in(text), error) << text;
}

TEST(Errors, TextMayBePaddedWithNulsButNotCutByOne) {
  const std::string variable = ".global .u32 x;";
  EXPECT_EQ(error_in(variable + '\0' + '\0'), "");
  EXPECT_EQ(error_in(variable + '\0' + variable), "1: unexpected NUL byte");
}

TEST(Errors, DeepNestingIsRefused) {
  constexpr size_t kDepth = 100'000;
  EXPECT_THAT(error_in(".entry k() " + std::string(kDepth, '{') + std::string(kDepth, '}')), HasSubstr("nested"));
  EXPECT_THAT(error_in(".global .u32 x = " + std::string(kDepth, '(')), HasSubstr("nested"));
  EXPECT_THAT(error_in(".global .u32 x = " + std::string(kDepth, '-')), HasSubstr("nested"));
}

TEST(Errors, ShortTextCannotAskForMuchMemory) {
  std::string arrays, labels = "L", branches;
  for (int i = 0; i < 2000; ++i) {
    arrays += ".global .u8 x" + std::to_string(i) + "[2][1000000] = {{1}, {2}};";
    labels += ",L";
    branches += "brx 0, T;";
  }
  EXPECT_THAT(error_in(arrays), HasSubstr("spread too far apart"));
  EXPECT_THAT(error_in(".entry k() { L: T: .branchtargets " + labels + ";" + branches + "}"), HasSubstr("64 MiB"));
}

}  // namespace
}  // namespace warpsan::ptx
