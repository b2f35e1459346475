#include "capture/file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>

namespace warpsan::capture {
namespace {

using testing::HasSubstr;

Capture example() {
  const findings::Origin allocated{"cudaMalloc", 7};
  return {.gpu = {"A GPU", 132},
          .codes = {std::make_shared<const std::vector<std::string>>(std::vector<std::string>{"first", "second"})},
          .buffers = {{0x1000, {.size = 4, .allocated = allocated}, 0, "abcd", "efgh"},
                      {0x2000, {.size = 64, .freed = allocated}}},
          .steps = {Kernel{.launch = {"scale", {2, 1, 1}, {32, 1, 1}}, .parameters = std::string("\0\xff", 2)},
                    Copy{0x1000, 0x1002, 2}, Fill{0x1000, 4, 9}},
          .number = 4213,
          .stacks = {{7, {{"main", "a.cu", 3, 5}}}},
          .sources = {{"not \xff UTF-8.cu", "text"}}};
}

std::string bytes_of(const Capture& capture) {
  char* bytes = nullptr;
  size_t size = 0;
  std::FILE* file = open_memstream(&bytes, &size);
  EXPECT_TRUE(write(capture, file));
  std::fclose(file);
  return {std::unique_ptr<char, void (*)(void*)>(bytes, std::free).get(), size};
}

Capture read_bytes(std::string bytes, uint64_t most_bytes = 1 << 20) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fmemopen(bytes.data(), bytes.size(), "r"), std::fclose);
  return read(file.get(), most_bytes);
}

std::string refusal_of(const std::string& bytes) {
  try {
    read_bytes(bytes);
  } catch (const BadCapture& error) {
    return error.what();
  }
  return "";
}

TEST(CaptureFile, ComesBackWhole) {
  const Capture back = read_bytes(bytes_of(example()));
  EXPECT_EQ(bytes_of(back), bytes_of(example()));
  EXPECT_EQ(back.buffers.front().after, "efgh");
  EXPECT_EQ(back.sources, example().sources);
  EXPECT_EQ(back.stacks, example().stacks);
}

TEST(CaptureFile, IsRefusedWhereverItIsCut) {
  const std::string whole = bytes_of(example());
  for (size_t size = 1; size < whole.size(); ++size)
    EXPECT_EQ(refusal_of(whole.substr(0, size)), "is cut short") << size;
}

TEST(CaptureFile, NoChangedByteChangesWhatIsRead) {
  const std::string whole = bytes_of(example());
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 4;
    EXPECT_TRUE(!refusal_of(changed).empty() || bytes_of(read_bytes(changed)) == whole) << at;
  }
}

TEST(CaptureFile, RefusalsNameTheirCause) {
  const std::string whole = bytes_of(example()), rest = whole.substr(whole.find('\n'));
  EXPECT_THAT(refusal_of("warpsan capture 2" + rest), HasSubstr("newer warpsan"));
  EXPECT_THAT(refusal_of("warpsan capture 1\r" + rest), HasSubstr("line ends"));
  EXPECT_THAT(refusal_of(whole + whole), HasSubstr("more than it says"));
  EXPECT_THAT(refusal_of("hello\n"), HasSubstr("not a capture"));
  Capture large = example();
  large.buffers.push_back({0x3000, {.size = 2 << 20}, 0, std::string(2 << 20, '\0')});
  EXPECT_THAT(refusal_of(bytes_of(large)), HasSubstr("too large: it holds 2 MiB"));
}

TEST(CaptureFile, WhatNoGpuCouldHaveRecordedIsRefused) {
  const auto kernel = [](Capture& capture) -> Kernel& { return std::get<Kernel>(capture.steps.front()); };
  const std::function<void(Capture&)> mistakes[] = {
      [](Capture& capture) { capture.buffers[1].address = 0x1003; },
      [](Capture& capture) { capture.buffers[0].before = "abc"; },
      [](Capture& capture) { capture.steps.clear(); },
      [](Capture& capture) { capture.steps[1] = Copy{0x1000, 0x1002, 3}; },
      [](Capture& capture) { capture.steps[2] = Fill{0x2000, 4}; },
      [&](Capture& capture) { kernel(capture).code = 1; },
      [&](Capture& capture) { kernel(capture).launch.block.y = 33; },
      [&](Capture& capture) { kernel(capture).launch.grid.z = 0; },
      [&](Capture& capture) { kernel(capture).cluster = {3, 1, 1}; },
  };
  for (const auto& make : mistakes) {
    Capture capture = example();
    make(capture);
    EXPECT_THAT(refusal_of(bytes_of(capture)), HasSubstr("is damaged")) << &make - mistakes;
  }
}

}  // namespace
}  // namespace warpsan::capture
