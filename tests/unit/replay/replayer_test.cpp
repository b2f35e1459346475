#include "replay/replayer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "../../nvcc.h"
#include "findings/transport/inbox.h"

namespace warpsan::replay {
namespace {

using findings::Obstacle;
using testing::ElementsAre;
using testing::HasSubstr;

// As on a GPU, the second starts where a first of 512 bytes ends.
constexpr uint64_t kFirst = 0x7f00'0000'0000, kSecond = kFirst + 512, kThird = kSecond + 512;

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

class Replay : public testing::Test {
 protected:
  /// `after` is what the GPU left; by default, what was there.
  template <typename T>
  capture::Buffer& add(uint64_t address, const std::vector<T>& before, const std::vector<T>& after = {}) {
    return capture.buffers.emplace_back(capture::Buffer{
        address, {.size = before.size() * sizeof(T)}, 0, bytes_of(before), bytes_of(after.empty() ? before : after)});
  }

  void launch(const char* kernel, uint32_t threads, const std::vector<uint64_t>& parameters) {
    capture.steps.emplace_back(
        capture::Kernel{.launch = {kernel, {1, 1, 1}, {threads, 1, 1}}, .parameters = bytes_of(parameters)});
  }

  Verdict replay() { return replayer_.replay(capture); }

  void expect_agreement() {
    const Verdict verdict = replay();
    EXPECT_EQ(verdict.obstruction.obstacle, Obstacle::none);
    EXPECT_FALSE(verdict.has_findings);
  }

  template <typename Evidence>
  Evidence only_finding() const {
    const findings::Transcript transcript = inbox.read();
    EXPECT_EQ(transcript.findings.size(), 1U);
    return std::get<Evidence>(transcript.findings.at(transcript.findings.begin()->first).message.evidence);
  }

  static const capture::Code& code() {
    static const auto kCode =
        std::make_shared<const std::vector<std::string>>(1, compile_with_nvcc("replay/kernels.cu", "-ptx -lineinfo"));
    return kCode;
  }

  capture::Capture capture{.codes = {code()}};
  findings::Inbox inbox;

 private:
  findings::Channel channel_{inbox.address()};
  Replayer replayer_{channel_, {}};
};

TEST_F(Replay, VariablesHoldWhatTheGpusDid) {
  add<int>(kFirst, {1, 2}, {3, 6});
  add<int>(kSecond, {3}).object = {.kind = findings::ObjectKind::constant_variable, .size = 4, .name = "factor"};
  launch("scale", 2, {kFirst});
  expect_agreement();
}

TEST_F(Replay, PointersInMemoryAreFollowed) {
  add<uint64_t>(kFirst, {kSecond, 30});
  add<uint64_t>(kSecond, {0, 4});
  add<uint64_t>(kThird, {0}, {34});
  launch("walk", 1, {kFirst, kThird});
  expect_agreement();
}

TEST_F(Replay, DataThatLooksLikeAPointerStaysData) {
  add<uint64_t>(kFirst, {kFirst}, {0xfe00'0000'0000});
  add<int>(kSecond, {2}).object = {.kind = findings::ObjectKind::constant_variable, .size = 4, .name = "factor"};
  launch("scale", 2, {kFirst});
  expect_agreement();
}

TEST_F(Replay, TheEndOfABufferIsNotTheStartOfTheNext) {
  add(kFirst, std::vector(128, 0), std::vector(128, 7));
  add<int>(kSecond, {0});
  launch("fill", 32, {kFirst, kSecond});
  expect_agreement();
}

TEST_F(Replay, AStoredPointerIsComparedByWhatItPointsTo) {
  add<uint64_t>(kFirst, {0}, {kSecond + 4});
  add<int>(kSecond, {0, 0});
  launch("point", 1, {kFirst, kSecond});
  expect_agreement();
}

TEST_F(Replay, AnOverflowIntoTheGpusNextBufferIsSeen) {
  add(kFirst, std::vector(128, 0));
  add(kSecond, std::vector(128, 0));
  launch("scale", 129, {kFirst});
  capture.buffers[0].after.reset();
  replay();
  EXPECT_EQ(only_finding<findings::BadAccess>().sites.front().offset, 512);
}

TEST_F(Replay, StepsOfAGraphRunInTurn) {
  add<int>(kFirst, {1, 2}, {7, 0x0101'0101});
  add<int>(kSecond, {0, 0}, {7, 0x0101'0101});
  capture.steps.emplace_back(capture::Fill{kFirst, 8, 0x0101'0101});
  launch("fill", 1, {kFirst, kFirst + 4});
  capture.steps.emplace_back(capture::Copy{kSecond, kFirst, 8});
  expect_agreement();
}

TEST_F(Replay, AnotherOrderOfAtomicsIsNoDifference) {
  add<int>(kFirst, {0}, {3});
  add<int>(kSecond, {0, 0, 0}, {10, 1, 22});
  launch("take_tickets", 3, {kFirst, kSecond});
  expect_agreement();
  EXPECT_THAT(inbox.read().notes, ElementsAre(HasSubstr("order of atomics")));
}

TEST_F(Replay, WhatNoOrderOfAtomicsChangesIsADifference) {
  add<int>(kFirst, {0}, {2});
  add<int>(kSecond, {0, 0, 0}, {10, 1, 22});
  launch("take_tickets", 3, {kFirst, kSecond});
  replay();
  EXPECT_EQ(only_finding<findings::Difference>().shown.front().emulated, "3");
}

TEST_F(Replay, RoundingIsExcusedOnlyWhereTheKernelMayRoundOtherwise) {
  add<float>(kFirst, {0}, {1.0000001F});
  launch("add_floats", 4, {kFirst});
  expect_agreement();
  EXPECT_THAT(inbox.read().notes, ElementsAre(HasSubstr("rounding")));
  capture.steps.clear();
  launch("set_float", 1, {kFirst});
  replay();
  EXPECT_EQ(only_finding<findings::Difference>().nature, findings::Difference::Nature::unexplained);
}

TEST_F(Replay, TheHeapLastsWhileEachLaunchIsCompared) {
  constexpr uint64_t kBlock = 0x2'0dee'0e20;
  for (const uint64_t next : {2, 3}) {
    capture = {.codes = {code()}, .number = 1};
    add<uint64_t>(kFirst, {0}, {kBlock});
    launch("take", 1, {kFirst});
    expect_agreement();
    capture = {.codes = {code()}, .number = next};
    add<uint64_t>(kFirst, {kBlock});
    add<int>(kSecond, {0}, {5});
    launch("give_back", 1, {kFirst, kSecond});
    EXPECT_EQ(replay().obstruction.obstacle, next == 2 ? Obstacle::none : Obstacle::foreign_memory);
    EXPECT_FALSE(inbox.has_findings());
  }
}

TEST_F(Replay, WhatACaptureLacksIsNotTheKernelsFault) {
  add<int>(kFirst, {0});
  const std::tuple<const char*, std::vector<uint64_t>, Obstacle> launches[] = {
      {"set_float", {kThird + (1 << 20)}, Obstacle::foreign_memory},
      {"wait_for", {kFirst}, Obstacle::waits_for_others},
      {"fetch", {1, kFirst}, Obstacle::textures},
      {"absent", {}, Obstacle::no_ptx},
      {"set_float", {}, Obstacle::unreadable_code},
  };
  for (const auto& [kernel, parameters, obstacle] : launches) {
    capture.steps.clear();
    launch(kernel, 1, parameters);
    EXPECT_EQ(replay().obstruction.obstacle, obstacle) << kernel;
  }
  EXPECT_FALSE(inbox.has_findings());
}

}  // namespace
}  // namespace warpsan::replay
