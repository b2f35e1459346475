#include "memory/address_space.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <set>
#include <thread>

#include "memory/thread_sanitizer.h"

namespace warpsan::memory {
namespace {

using findings::ObjectKind;

constexpr uint64_t kMiB = 1 << 20;

std::shared_ptr<Allocation> allocate(AddressSpace& space, uint64_t size, ObjectKind kind = ObjectKind::device) {
  return space.allocate({.kind = kind, .size = size});
}

void touch(const Allocation& allocation) { *reinterpret_cast<volatile char*>(allocation.address) = 1; }

uint64_t resident_bytes() {
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * 4096;
}

int64_t count_mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

TEST(AddressSpace, StrayAddressesLeadToTheirAllocation) {
  AddressSpace space;
  const auto first = allocate(space, 100);
  const auto second = allocate(space, 100);
  for (const auto& allocation : {first, second}) {
    EXPECT_EQ(allocation->address % 512, 0U);
    EXPECT_EQ(space.nearest(allocation->address + 100 * kMiB), allocation);
    EXPECT_EQ(space.nearest(allocation->address - 50 * kMiB), allocation);
  }
  EXPECT_EQ(space.nearest(0), nullptr);
  EXPECT_EQ(space.nearest(reinterpret_cast<uintptr_t>(&space)), nullptr);
}

TEST(AddressSpace, No32BitIndexLeavesAnEarlyAllocation) {
  if (kHasThreadSanitizer) GTEST_SKIP() << "ThreadSanitizer leaves too few addresses";
  AddressSpace space;
  for (int i = 0; i < 200; ++i) allocate(space, 4, ObjectKind::global_variable);
  for (int i = 0; i < 96; ++i) {
    const auto allocation = allocate(space, kMiB);
    ASSERT_EQ(space.nearest(allocation->address + (16ULL << 32)), allocation);
    ASSERT_EQ(space.nearest(allocation->address - (16ULL << 31)), allocation);
  }
}

TEST(AddressSpace, NoAllocationIsAPowerOfTwoFromAnother) {
  AddressSpace space;
  std::set<uint64_t> addresses;
  for (int i = 0; i < 1000; ++i) addresses.insert(allocate(space, 64)->address);
  for (const uint64_t address : addresses) {
    for (int bit = 0; bit < 37; ++bit) ASSERT_FALSE(addresses.contains(address + (1ULL << bit))) << bit;
  }
}

TEST(AddressSpace, OnlyLivePinnedAndManagedMemoryIsOpenToTheHost) {
  AddressSpace space;
  EXPECT_DEATH(touch(*allocate(space, 8)), "");
  const auto managed = allocate(space, 8, ObjectKind::managed);
  managed->data[0] = std::byte{7};
  EXPECT_EQ(*reinterpret_cast<const std::byte*>(managed->address), std::byte{7});
  touch(*managed);
  space.release(*managed, {});
  EXPECT_DEATH(touch(*managed), "");
}

TEST(AddressSpace, FreedAllocationKeepsItsHistory) {
  AddressSpace space;
  const auto freed = allocate(space, 64);
  EXPECT_TRUE(space.release(*freed, {.call = "cudaFree"}));
  EXPECT_FALSE(space.release(*freed, {.call = "again"}));
  const auto later = allocate(space, 64);
  EXPECT_EQ(space.nearest(freed->address)->object.freed.value_or(findings::Origin{}).call, "cudaFree");
  EXPECT_EQ(space.live_allocations(), std::vector{later});
}

TEST(AddressSpace, AddressesAreReusedLateAndStayFarApart) {
  AddressSpace space;
  std::set<uint64_t> addresses;
  for (int round = 0; round < 100'000; ++round) {
    const auto allocation = allocate(space, 64);
    ASSERT_TRUE(addresses.insert(allocation->address).second || round > 8000);
    space.release(*allocation, {});
  }
  EXPECT_LT(addresses.size(), 10'000U);
  EXPECT_EQ(std::ranges::adjacent_find(addresses, [](auto a, auto b) { return b - a < 192 * kMiB; }), addresses.end());
}

TEST(AddressSpace, BarelyUsedMemoryCostsLittle) {
  AddressSpace space;
  const uint64_t before = resident_bytes();
  const auto huge = allocate(space, 40'000 * kMiB);
  for (uint64_t offset = 0; offset < huge->size(); offset += 100 * kMiB) huge->data[offset] = std::byte{1};
  EXPECT_LT(resident_bytes(), before + 16 * kMiB);
}

TEST(AddressSpace, ManyManagedAllocationsNeedFewMappings) {
  AddressSpace space;
  for (int i = 0; i < 40'000; ++i) ASSERT_NE(allocate(space, 16, ObjectKind::managed), nullptr);
  EXPECT_LT(count_mappings(), 20'000);
}

TEST(AddressSpace, HeapBlocksKeepTheirBytesWhileHeld) {
  AddressSpace space;
  const auto churn = [&space] {
    for (int i = 0; i < 1000; ++i) {
      const auto block = allocate(space, 2 * kMiB, ObjectKind::device_heap);
      space.release(*block, {});
      block->data[-1] = std::byte{1};
      EXPECT_FALSE(space.nearest(block->address)->live);
    }
  };
  const std::jthread other(churn);
  churn();
}

TEST(AddressSpace, RegisteredMemoryIsForgottenOnRelease) {
  AddressSpace space;
  std::array<char, 64> buffer{};
  const auto registered = space.adopt(buffer.data(), {.kind = ObjectKind::registered, .size = buffer.size()});
  EXPECT_EQ(space.nearest(registered->address + 63), registered);
  space.release(*registered, {});
  EXPECT_EQ(space.nearest(registered->address), nullptr);
}

}  // namespace
}  // namespace warpsan::memory
