#include "parsed.h"

namespace warpsan::ptx {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(Declarations, ReadsTheTargetDespiteByteOrderMarkAndCarriageReturns) {
  EXPECT_EQ(Module("\xEF\xBB\xBF// }\r\n.version 9.0\r\n.target sm_90a, debug\r\n.address_size 64\r\n").target(), 90U);
}

TEST(Declarations, GivesSizesAlignmentsAndLinkage) {
  const Module module(R"(
    .visible .global .attribute(.managed) .align 16 .f32 grid[2][3], one;
    .extern .shared .align 8 .b8 dynamic[];
    .weak .const .v4 .u16 quads[1 << 2];)");
  const Variable& grid = *module.find_variable("grid");
  EXPECT_EQ(grid.size, 24U);
  EXPECT_EQ(grid.alignment, 16U);
  EXPECT_EQ(grid.linkage, Linkage::visible);
  EXPECT_TRUE(grid.managed);
  EXPECT_EQ(module.find_variable("one")->size, 4U);
  const Variable& dynamic = *module.find_variable("dynamic");
  EXPECT_EQ(dynamic.size, 0U);
  EXPECT_EQ(dynamic.space, Space::shared);
  EXPECT_EQ(dynamic.linkage, Linkage::external);
  const Variable& quads = *module.find_variable("quads");
  EXPECT_EQ(quads.size, 32U);
  EXPECT_EQ(quads.alignment, 8U);
  EXPECT_EQ(quads.space, Space::constant);
  EXPECT_EQ(module.find_variable("absent"), nullptr);
}

TEST(Declarations, PadsShortRowsAndInfersLengths) {
  const Module module(".global .s16 rows[][2] = {{1}, {-2, 3}, {4}}; .global .b8 large[1000000000000] = {7};");
  EXPECT_EQ(module.find_variable("rows")->size, 12U);
  EXPECT_THAT(module.find_variable("rows")->initial, ElementsAre(1, 0, 0, 0, 0xFE, 0xFF, 3, 0, 4, 0));
  EXPECT_THAT(module.find_variable("large")->initial, ElementsAre(7));
}

TEST(Declarations, ConvertsInitialValuesToTheVariablesType) {
  const Module module(".global .f32 f[3] = {0f7FA00001, 1.5, 2}; .global .f64 d = 0f3F800000;");
  EXPECT_THAT(module.find_variable("f")->initial, ElementsAre(1, 0, 0xA0, 0x7F, 0, 0, 0xC0, 0x3F, 0, 0, 0, 0x40));
  EXPECT_THAT(module.find_variable("d")->initial, ElementsAre(0, 0, 0, 0, 0, 0, 0xF0, 0x3F));
}

TEST(Declarations, TurnsAddressesIntoRelocations) {
  const Module module(R"(
    .global .u64 whole[3] = {0, generic(table)+8, f};
    .global .u8 packed[3] = {0xFF00(0x1234), 0XFF(table), 0xFF00000000000000(generic(table)+-4)};)");
  EXPECT_THAT(module.find_variable("whole")->relocations,
              ElementsAre(FieldsAre(8, "table", 8, 0, 8), FieldsAre(16, "f", 0, 0, 8)));
  EXPECT_THAT(module.find_variable("packed")->relocations,
              ElementsAre(FieldsAre(1, "table", 0, 0, 1), FieldsAre(2, "table", -4, 7, 1)));
  EXPECT_THAT(module.find_variable("packed")->initial, ElementsAre(0x12, 0, 0));
}

TEST(Declarations, ReadsSignaturesAndLaunchBounds) {
  const Module module(R"(
    .visible .entry k(.param .u64 .ptr .global .align 1 p, .param .align 16 .b8 s[48])
    .maxntid 128, 2 .minnctapersm 2 .pragma "nounroll"; .explicitcluster .reqnctapercluster 2, 1, 3 .maxnreg 32 { ret; })");
  const Function& kernel = *module.find_function("k");
  EXPECT_TRUE(kernel.is_kernel);
  EXPECT_EQ(kernel.parameters.at(0).alignment, 8U);
  EXPECT_EQ(kernel.parameters.at(1).alignment, 16U);
  EXPECT_EQ(kernel.parameters.at(1).size, 48U);
  EXPECT_EQ(kernel.max_threads, (Dim3{128, 2, 1}));
  EXPECT_EQ(kernel.required_cluster, (Dim3{2, 1, 3}));
  EXPECT_EQ(kernel.max_registers, 32U);
  EXPECT_EQ(kernel.required_threads, std::nullopt);
}

TEST(Declarations, PrefersDefinitionsAndFollowsAliases) {
  const Module module(R"(
    .extern .global .u32 x; .visible .global .u32 x = 5; .extern .global .u32 x;
    .func (.param .b32 r) f(); .func (.param .b32 r) f() { ret; } .func (.param .b32 r) g(); .alias g, f;
    .extern .func stop() .noreturn;)");
  EXPECT_EQ(module.variables().size(), 1U);
  EXPECT_EQ(module.find_variable("x")->linkage, Linkage::visible);
  EXPECT_EQ(module.functions().size(), 3U);
  EXPECT_TRUE(module.find_function("f")->is_defined);
  EXPECT_EQ(module.find_function("g"), module.find_function("f"));
  EXPECT_TRUE(module.body(*module.find_function("stop")).instructions.empty());
}

TEST(Declarations, UnescapesAndJoinsFileNames) {
  const Module module(
      R"(.file 1 "/a b/caf\303\251 \"{\\.cu", 1700000000, 42 .file 2 "/src" "x.cu" .file 3 "/src" "/y.h")");
  EXPECT_EQ(module.file_path(1), "/a b/café \"{\\.cu");
  EXPECT_EQ(module.file_path(2), "/src/x.cu");
  EXPECT_EQ(module.file_path(3), "/y.h");
  EXPECT_EQ(module.file_path(4), "");
}

TEST(Declarations, LeavesBodiesUnreadUntilTheyAreUsed) {
  const std::string blank_lines(300, '\n');
  const Module module(".entry bad() { ??? /* } */ \"}\" // }\n {} }" + blank_lines + ".entry skipped() {" +
                      blank_lines + "} .entry good() { ret; }");
  EXPECT_EQ(module.body(*module.find_function("good")).instructions.at(0).ptx_line, 602U);
  EXPECT_THROW(module.body(*module.find_function("bad")), ParseError);
}

}  // namespace
}  // namespace warpsan::ptx
