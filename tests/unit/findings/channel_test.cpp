#include "findings/transport/channel.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <thread>
#include <vector>

#include "findings/transport/inbox.h"

namespace warpsan::findings {
namespace {

Finding finding_about(const std::string& detail) { return {UnsupportedCode{.detail = detail}}; }

class ChannelTest : public testing::Test {
 public:
  Inbox inbox;
  Channel channel{inbox.address()};
};

TEST_F(ChannelTest, CountsRepeatsAndConsequencesUnderOneFinding) {
  const FindingId id = channel.report(finding_about("wgmma"));
  EXPECT_EQ(channel.report(finding_about("wgmma")), id);
  channel.count_repeat(id, 3);
  for (int i = 0; i < 2; ++i) channel.count_consequence({id, "cudaFree", "cudaErrorAssert"});

  const Transcript transcript = inbox.read();
  ASSERT_EQ(transcript.findings.size(), 1U);
  EXPECT_EQ(std::get<UnsupportedCode>(transcript.findings.at(id).message.evidence).detail, "wgmma");
  EXPECT_EQ(transcript.findings.at(id).times, 5U);
  ASSERT_EQ(transcript.consequences.size(), 1U);
  EXPECT_EQ(transcript.consequences[0].times, 2U);
}

TEST_F(ChannelTest, CountsOneMistakeOnEverNewMemoryWithoutKeepingEach) {
  const auto overflow = [](uint64_t allocation, uint32_t ptx_line, uint64_t accesses) {
    return Finding{BadAccess{.object = Object{.id = allocation, .size = allocation},
                             .sites = {{.site = {.ptx_line = ptx_line}, .address = allocation, .count = accesses}}}};
  };
  for (uint64_t i = 0; i < 5000; ++i) channel.report(overflow(i, 7, 1 + i % 2));
  const FindingId elsewhere = channel.report(overflow(1, 8, 1));

  const Transcript transcript = inbox.read();
  uint64_t accesses = 0;
  for (const auto& [id, finding] : transcript.findings)
    accesses += finding.times * std::get<BadAccess>(finding.message.evidence).sites.front().count;
  EXPECT_EQ(accesses, 7501U);
  EXPECT_LT(transcript.findings.size(), 500U);
  EXPECT_EQ(std::get<BadAccess>(transcript.findings.at(elsewhere).message.evidence).sites.front().site.ptx_line, 8U);
}

TEST_F(ChannelTest, KeepsWhatAKilledProcessSentWithoutDescriptors) {
  const std::string address = inbox.address();
  const pid_t child = fork();
  if (child == 0) {
    closefrom(0);
    Channel own(address);
    own.mark_used();
    const Channel::RunningLaunch launch(own, "kernel", 1);
    own.report(finding_about("last words"));
    raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);

  const Transcript transcript = inbox.read();
  EXPECT_EQ(transcript.findings.size(), 1U);
  EXPECT_EQ(transcript.launches, 1U);
  EXPECT_TRUE(transcript.used);
}

TEST_F(ChannelTest, LosesNothingAmongConcurrentWriters) {
  constexpr size_t kWriters = 4, kEach = 2000;
  std::vector<std::jthread> writers;
  writers.reserve(kWriters);
  for (size_t writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&, writer] {
      Channel own(inbox.address());
      for (size_t i = 0; i < kEach; ++i) own.report(finding_about(std::to_string(writer * kEach + i)));
    });
  }
  writers.clear();
  EXPECT_EQ(inbox.read().findings.size(), kWriters * kEach);
}

TEST_F(ChannelTest, SendsEachStackOnceByModule) {
  std::vector<StackId> ids;
  while (ids.size() < 2) ids.push_back(channel.capture_stack());
  EXPECT_EQ(ids[0], ids[1]);
  EXPECT_NE(channel.capture_stack(), ids[0]);

  const Transcript transcript = inbox.read();
  EXPECT_EQ(transcript.stacks.size(), 2U);
  EXPECT_EQ(transcript.stacks.at(ids[0]).front().module, std::filesystem::canonical("/proc/self/exe"));
}

TEST(MemoryFile, LetsNothingBeMappedBesideIt) {
  constexpr size_t kBytes = 1 << 20;
  const MemoryFile file(kBytes);
  std::byte* memory = map_memory_file(file.address(), kBytes);
  const auto is_taken = [](std::byte* page) {
    unsigned char is_resident = 0;
    return mincore(page, 1, &is_resident) == 0;
  };
  const std::array neighbours = {memory - 8 * kBytes, memory + 8 * kBytes};
  EXPECT_TRUE(std::ranges::all_of(neighbours, is_taken));
  unmap_memory_file(memory, kBytes);
  EXPECT_TRUE(std::ranges::none_of(neighbours, is_taken));
}

TEST_F(ChannelTest, CountsWhatDoesNotFit) {
  SharedLog log(inbox.address());
  const std::string_view too_large(reinterpret_cast<const char*>(&log.counters()), SharedLog::kBytes);
  EXPECT_EQ(log.append(SharedLog::Topic::note, too_large), 0U);
  EXPECT_EQ(inbox.read().lost_messages, 1U);
}

}  // namespace
}  // namespace warpsan::findings
