// Every instruction form must give what an H100 gave, on each instruction set that this CPU has.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "isa/float_format.h"
#include "isa/simd.h"
#include "replay.h"

namespace warpsan::isa {
namespace {

Operation decode_at(SimdLevel level, const ParsedForm& form) {
  limit_simd_level(level);
  Operation operation = decode(form.instruction()).value_or(Operation{});
  limit_simd_level(SimdLevel::avx512);
  return operation;
}

bool is_close(const hardware::Probe& probe, uint64_t ours, uint64_t theirs) {
  const hardware::Kind& kind = *probe.results.front();
  const FloatFormat format{kind.exponent_bits, kind.fraction_bits()};
  for (unsigned part = 0; part < kind.elements; ++part) {
    const double actual = format.value_of(ours >> (part * kind.width));
    const double expected = format.value_of(theirs >> (part * kind.width));
    const double allowed = probe.relative_error * std::fabs(expected) + probe.absolute_error;
    const bool is_same = actual == expected || (std::isnan(actual) && std::isnan(expected));
    const bool is_near = std::isfinite(expected) && std::fabs(actual - expected) <= allowed;
    if (!is_same && !is_near) return false;
  }
  return true;
}

void expect_as_recorded(const Recording& recording, const std::vector<Column>& results) {
  const hardware::Probe& probe = recording.form.probe();
  const std::vector<uint64_t> summary = probe.summarise(results);
  ASSERT_EQ(summary.size(), recording.summary.size());
  for (unsigned i = 0; i < summary.size(); ++i) {
    const uint64_t expected = recording.summary[i];
    ASSERT_TRUE(probe.is_approximate ? is_close(probe, summary[i], expected) : summary[i] == expected)
        << "word " << i << " is " << std::hex << summary[i] << ", and the H100 gave " << expected;
  }
}

void check_on_every_level(const Recording& recording) {
  const Operation baseline = decode_at(SimdLevel::baseline, recording.form);
  ASSERT_NE(baseline.handler, nullptr);
  const std::vector<Column> sources = recording.form.sources();
  const std::vector<Column> results = replay(recording.form, baseline, sources, Layout::whole_warp);
  expect_as_recorded(recording, results);
  EXPECT_TRUE(replay(recording.form, baseline, sources, Layout::divergent) == results) << "divergent, on the baseline";
  for (const SimdLevel level : {SimdLevel::avx2, SimdLevel::avx512}) {
    const Operation operation = decode_at(level, recording.form);
    if (level > simd_level() || operation.handler == baseline.handler) continue;
    for (const Layout layout : {Layout::whole_warp, Layout::divergent}) {
      EXPECT_TRUE(replay(recording.form, operation, sources, layout) == results)
          << "level " << static_cast<int>(level) << ", layout " << static_cast<int>(layout);
    }
  }
}

TEST(Hardware, EveryFormMatchesTheH100) {
  for (const Recording& recording : h100_recordings()) {
    SCOPED_TRACE(recording.text);
    check_on_every_level(recording);
  }
}

/// One awkward lane sends a whole warp off the shortcut for directed rounding, so here each lane runs alone.
TEST(Hardware, DirectedRoundingMatchesLaneByLane) {
  for (const Recording& recording : h100_recordings()) {
    const ptx::Instruction& instruction = recording.form.instruction();
    if (instruction.opcode != "add" && instruction.opcode != "fma") continue;
    if (!instruction.has("rz") && !instruction.has("rm") && !instruction.has("rp")) continue;
    SCOPED_TRACE(recording.text);
    for (const SimdLevel level : {SimdLevel::baseline, SimdLevel::avx2, SimdLevel::avx512}) {
      const Operation operation = decode_at(level, recording.form);
      expect_as_recorded(recording, replay(recording.form, operation, recording.form.sources(), Layout::single_lanes));
    }
  }
}

}  // namespace
}  // namespace warpsan::isa
