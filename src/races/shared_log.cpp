#include "races/shared_log.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace warpsan::races {
namespace {

/// A register's lanes are at least 4 bytes wide.
uint32_t value_stride_of(const Site& site) { return std::max<uint32_t>(site.bytes, 4); }

uint64_t multiply_and_fold(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

}  // namespace

void SharedLog::grow() { entries_.resize(std::max<size_t>(256, 2 * entries_.size())); }

void SharedLog::add_values(const Access& access) {
  const uint32_t stride = value_stride_of(*access.site);
  const size_t bytes = size_t{stride} * kWarpSize;
  if (values_used_ + bytes > values_.size()) values_.resize(2 * (values_used_ + bytes));
  std::byte* to = values_.data() + values_used_;
  values_used_ += bytes;
  if (access.value_stride == stride) {
    copy_in_blocks(to, access.values, bytes);
    return;
  }
  for (const unsigned lane : EachLane{access.lanes}) {
    std::memcpy(to + lane * stride, access.value_of(lane), access.site->bytes);
  }
}

uint64_t SharedLog::hash(uint64_t seed) const {
  // Each entry is mixed with a key for its position, so that the multiplications need not wait for one another.
  constexpr uint64_t kLowStep = 0x9e3779b97f4a7c15, kHighStep = 0xd1b54a32d192ed03;
  uint64_t low_key = multiply_and_fold(seed, kLowStep), high_key = multiply_and_fold(seed, kHighStep), sum = used_;
  for (const Entry& entry : *this) {
    const auto words = std::bit_cast<std::array<uint64_t, 2>>(entry);
    sum += multiply_and_fold(words[0] ^ (low_key += kLowStep), words[1] ^ (high_key += kHighStep));
  }
  return sum;
}

Access SharedLog::Reader::access_of(const Entry& entry) {
  const Site& site = kernel_.sites[entry.site];
  Access access{.site = &site,
                .warp = entry.warp,
                .lanes = entry.lanes,
                .address = entry.address,
                .stride = entry.stride == Entry::kIrregular ? Access::kIrregular : entry.stride,
                .offsets = entry.offsets()};
  if (site.operation == Operation::store) {
    access.value_stride = value_stride_of(site);
    access.values = std::exchange(values_, values_ + size_t{access.value_stride} * kWarpSize);
  }
  return access;
}

}  // namespace warpsan::races
