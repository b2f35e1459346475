#include "races/shared/shared_log.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace warpsan::races {
namespace {

constexpr size_t kWidestAccess = 32;

uint64_t multiply_and_fold(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

}  // namespace

void SharedLog::grow() {
  if (used_ >= entry_limit_) entry_limit_ = std::max(std::clamp<size_t>(2 * used_, 256, kMostEntries), used_ + 1);
  if (values_used_ >= value_limit_) value_limit_ = std::max<size_t>(4096, 2 * values_used_);
  entries_.resize(entry_limit_ + kOffsetEntries);
  values_.resize(value_limit_ + kWidestAccess * kWarpSize);
}

void SharedLog::copy_values(std::byte* to, const std::byte* from, uint32_t from_stride, const Site& site) {
  const uint32_t stride = value_stride_of(site);
  if (from_stride == stride) return copy_in_blocks(to, from, size_t{stride} * kWarpSize);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    copy_element(to + lane * stride, from + lane * from_stride, site.bytes);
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
