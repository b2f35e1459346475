#include "streams/history.h"

#include <gtest/gtest.h>

#include <array>

namespace warpsan::streams {
namespace {

using Kind = Order::Kind;

class Streams : public testing::Test {
 protected:
  size_t races_of(StreamId stream, Use use, Range range, Source place = 0) {
    Footprint bytes;
    bytes.add(range);
    const std::array touches = {Touch{place + static_cast<Source>(use), use, &bytes}};
    order.submit(stream);
    const size_t races = history.judge(stream, touches).size();
    history.remember(order.submit(stream), touches);
    return races;
  }

  Order order;
  History history{order};
  StreamId legacy = order.open(0, Kind::legacy);
  StreamId first = order.open(0, Kind::non_blocking), second = order.open(0, Kind::non_blocking);
};

TEST_F(Streams, AMillionLaunchesWithNoWaitKeepNoMoreThanOne) {
  for (int launch = 0; launch < 1'000'000; ++launch) races_of(first, Use::write, {0, 64});
  EXPECT_EQ(history.size(), 2);
  EXPECT_EQ(races_of(second, Use::read, {63, 65}), 1);
}

TEST_F(Streams, ThousandsOfKernelsThatWriteTheSameBytesAreNotAllKept) {
  for (Source kernel = 0; kernel < 5000; ++kernel) races_of(first, Use::write, {0, 64}, kernel);
  EXPECT_LT(history.size(), 300);
  EXPECT_GT(races_of(second, Use::read, {63, 65}), 0);
}

TEST_F(Streams, EventsBetweenLaunchesKeepMemoryFlat) {
  for (int launch = 0; launch < 100'000; ++launch) {
    ASSERT_EQ(races_of(first, Use::write, {0, 64}), 0);
    order.wait_for(second, order.record(first));
    ASSERT_EQ(races_of(second, Use::read, {0, 64}), 0);
    order.wait_for(first, order.record(second));
  }
  EXPECT_LT(history.size(), 200);
}

TEST_F(Streams, ThousandsOfStreamsForkFromTheLegacyStreamAndJoinIt) {
  constexpr uint64_t kStreams = 20'000, kChunk = 256;
  constexpr Range kInput{0, kPage}, kOutput{kPage, kPage + kStreams * kChunk};
  std::vector<StreamId> streams(kStreams);
  for (StreamId& stream : streams) stream = order.open(0, Kind::blocking);
  for (int round = 0; round < 3; ++round) {
    ASSERT_EQ(races_of(legacy, Use::write, kInput) + races_of(legacy, Use::write, kOutput), 0);
    uint64_t chunk = kOutput.begin;
    for (const StreamId stream : streams) {
      ASSERT_EQ(races_of(stream, Use::read, kInput) + races_of(stream, Use::write, {chunk, chunk + kChunk}), 0);
      chunk += kChunk;
    }
  }
  EXPECT_EQ(races_of(streams.front(), Use::read, {kOutput.end - 1, kOutput.end}), 1);
  EXPECT_LT(history.size(), 20 * kStreams);
}

TEST_F(Streams, APollComesAfterTheWorkThatSetsItsFlag) {
  races_of(first, Use::write, {0, 64});
  races_of(first, Use::atomic_write, {64, 68});
  EXPECT_EQ(races_of(second, Use::poll, {64, 68}), 0);
  EXPECT_EQ(races_of(second, Use::read, {0, 64}), 0);
  EXPECT_EQ(races_of(legacy, Use::poll, {68, 72}), 0);
  EXPECT_EQ(races_of(legacy, Use::read, {0, 64}), 1);
}

TEST_F(Streams, AClosedStreamGivesUpItsIdOnlyOnceItIsWaitedFor) {
  races_of(first, Use::write, {0, 4});
  order.close(first);
  EXPECT_NE(order.open(0, Kind::blocking), first);
  order.host_waits_for_device(0);
  EXPECT_EQ(order.open(0, Kind::blocking), first);
}

TEST_F(Streams, AnEventAfterAllWorkDoesNotOrderTheStreamsThatItGathers) {
  races_of(first, Use::write, {0, 4});
  order.close(first);
  const Clock point = order.record(order.open(0, Kind::after_all));
  EXPECT_EQ(races_of(second, Use::read, {0, 4}), 1);
  const StreamId elsewhere = order.open(1, Kind::non_blocking);
  order.wait_for(elsewhere, point);
  EXPECT_EQ(races_of(elsewhere, Use::read, {0, 4}), 0);
}

TEST_F(Streams, AWaitBeforeAllWorkHoldsForTheLaterStreamsOfOneDevice) {
  races_of(first, Use::write, {0, 4});
  order.wait_for(order.open(0, Kind::before_all), order.record(first));
  races_of(first, Use::write, {4, 8});
  EXPECT_EQ(races_of(order.open(0, Kind::non_blocking), Use::read, {0, 4}), 0);
  EXPECT_EQ(races_of(order.open(1, Kind::non_blocking), Use::read, {0, 4}), 1);
  EXPECT_EQ(races_of(second, Use::read, {4, 8}), 1);
}

TEST_F(Streams, ForgettingMemoryLeavesItsNeighbours) {
  races_of(first, Use::write, {0, 8});
  history.forget({0, 4});
  EXPECT_EQ(races_of(second, Use::read, {0, 4}), 0);
  EXPECT_EQ(races_of(second, Use::read, {4, 8}), 1);
}

}  // namespace
}  // namespace warpsan::streams
