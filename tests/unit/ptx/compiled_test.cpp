// Tests on what nvcc really emits.
#include <algorithm>
#include <random>

#include "../../nvcc.h"
#include "parsed.h"

namespace warpsan::ptx {
namespace {

using testing::ElementsAre;

const std::string& debug_ptx() {
  static const std::string text = compile_with_nvcc("ptx/locals.cu", "-ptx -G");
  return text;
}

const std::string& optimised_ptx() {
  static const std::string text = compile_with_nvcc("ptx/locals.cu", "-ptx -lineinfo");
  return text;
}

SourceVariable variable_called(const Module& module, const std::string& name) {
  const auto& variables = module.source_variables(*module.find_function("kernel"));
  const auto found = std::ranges::find(variables, name, &SourceVariable::name);
  if (found == variables.end()) throw std::runtime_error("no variable is called " + name);
  return *found;
}

TEST(Compiled, GivesTheBoundsOfLocalArrays) {
  const Module module(debug_ptx());
  const Variable& frame = module.body(*module.find_function("kernel")).variables.at(0);
  std::vector<int> owners(frame.size);
  const auto expect_array = [&](const std::string& name, uint32_t line, uint64_t size, uint64_t element_size) {
    const SourceVariable array = variable_called(module, name);
    EXPECT_THAT(module.file_path(array.file), testing::EndsWith("locals.cu"));
    EXPECT_EQ(std::tuple(array.line, array.size, array.element_size), std::tuple(line, size, element_size)) << name;
    EXPECT_EQ(array.symbol, frame.name);
    for (uint64_t byte = 0; byte < array.size; ++byte) ++owners.at(array.offset + byte);
  };
  expect_array("rows", 21, 12, 2);
  expect_array("pairs", 22, 80, 16);
  expect_array("scratch", 9, 800, 4);
  EXPECT_EQ(std::ranges::max(owners), 1);
}

TEST(Compiled, NamesTheRegistersOfScalars) {
  const Module module(debug_ptx());
  const auto& registers = module.body(*module.find_function("kernel")).registers;
  for (const char* name : {"sum", "i"}) {
    const SourceVariable scalar = variable_called(module, name);
    EXPECT_EQ(scalar.size, 4U);
    EXPECT_EQ(scalar.element_size, 0U);
    EXPECT_EQ(std::ranges::count(registers, scalar.symbol, &Register::name), 1) << scalar.symbol;
  }
}

TEST(Compiled, HasNoSourceVariablesWithoutDebugInformation) {
  const Module module(optimised_ptx());
  EXPECT_TRUE(module.source_variables(*module.find_function("kernel")).empty());
}

TEST(Compiled, GivesTheSameInlinedFramesWithAndWithoutOptimisation) {
  for (const std::string& text : {optimised_ptx(), debug_ptx()}) {
    const Module module(text);
    const Body& body = module.body(*module.find_function("kernel"));
    std::vector<std::string> frames;
    for (const Instruction& instruction : body.instructions) {
      if (instruction.opcode == "pmevent") frames.push_back(frames_of(body, instruction));
    }
    EXPECT_THAT(frames, ElementsAre("_Z5inneri@11 _Z5outeri@16 @25", "_Z5inneri@11 _Z5outeri@17 @25", "@26"));
  }
}

TEST(Compiled, DamagedTextParsesOrGivesAnErrorWithinIt) {
  constexpr std::string_view kCharacters = "0123456789{}[]();,.:$%\"/*-+a \n";
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string text = debug_ptx();
    text[random() % text.size()] = kCharacters[random() % kCharacters.size()];
    if (round % 10 == 0) text.resize(random() % text.size());
    const std::string error = error_in(text);
    if (error.empty()) continue;
    ++refused;
    EXPECT_LE(std::stol(error), std::ranges::count(text, '\n') + 1) << error;
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace warpsan::ptx
