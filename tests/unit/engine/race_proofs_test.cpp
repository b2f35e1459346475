#include <gtest/gtest.h>

#include "engine/kernel.h"
#include "index_generator.h"
#include "rig.h"

namespace warpsan::engine {
namespace {

constexpr unsigned kWords = IndexGenerator::kWords;
const std::string kSharedWords = fmt::format(".shared .align 16 .b32 words[{}];", kWords);
/// Stores that never run, but might go anywhere: with them nothing is proved, and every access is checked.
const std::string kSpoiler = R"(
ld.global.u64 %d7, [%b]; setp.ne.u64 %p7, %d7, 0; cvt.u32.u64 %r31, %d7;
@%p7 st.global.u32 [%d7], 0; @%p7 st.shared.u32 [%r31], 0;
)";

struct Verdict {
  bool is_proved = false, races = false;

  bool operator==(const Verdict&) const = default;
  friend void PrintTo(const Verdict& verdict, std::ostream* out) {
    *out << (verdict.is_proved ? "proved" : "not proved") << (verdict.races ? ", races" : ", no race");
  }
};
constexpr Verdict kProved{.is_proved = true}, kRaces{.races = true};

class Trial {
 public:
  explicit Trial(const std::string& body) : rig_(body, kSharedWords) {}

 private:
  Rig rig_;

 public:
  const std::shared_ptr<memory::Allocation> a = rig_.upload(std::vector<uint32_t>(kWords));
  const std::shared_ptr<memory::Allocation> b = rig_.upload(std::vector<uint32_t>(kWords));

  /// On `a`, or on shared memory.
  Verdict judge(bool is_shared, Dim3 grid, Dim3 block, uint64_t second) {
    const Launch launch = rig_.launch(grid, block, a->address, second);
    RacePlan::Footprint footprint;
    launch.kernel->race_plan.predict(launch, footprint);
    return {(is_shared ? footprint.shared_triggers : footprint.triggers(*a)) == 0,
            !findings_of<findings::DataRace>(rig_.run(launch)).empty()};
  }
  Verdict global(uint64_t second) { return judge(false, {4, 1, 1}, {64, 1, 1}, second); }
  Verdict shared(uint64_t second) { return judge(true, {4, 1, 1}, {64, 1, 1}, second); }
};

void expect_sound_proofs(bool is_shared) {
  const char* wanted = std::getenv("WARPSAN_TEST_SEEDS");
  const unsigned seeds = wanted != nullptr ? std::stoul(wanted) : 1000;
  unsigned proved = 0, racy = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const IndexGenerator kernel(seed, is_shared);
    const auto judge = [&](const std::string& body) {
      Trial trial(body);
      return trial.judge(is_shared, kernel.grid, kernel.block, trial.b->address);
    };
    const Verdict truth = judge(kSpoiler + kernel.body), verdict = judge(kernel.body);
    ASSERT_FALSE(truth.races && (verdict.is_proved || !verdict.races)) << "seed " << seed << "\n" << kernel.body;
    ASSERT_FALSE(truth.is_proved && verdict.races);
    proved += verdict.is_proved ? 1 : 0;
    racy += truth.races ? 1 : 0;
  }
  EXPECT_GT(racy, seeds / 10);
  EXPECT_GT(proved, (seeds - racy) / 2);
}

TEST(RaceProofs, NoRacyAllocationIsProved) { expect_sound_proofs(false); }
TEST(RaceProofs, NoRacyUseOfSharedMemoryIsProved) { expect_sound_proofs(true); }

TEST(RaceProofs, ParametersThatAliasAreOneAllocation) {
  Trial trial(
      "mad.wide.u32 %d0, %id, 4, %a; mad.wide.u32 %d1, %id, 4, %b; ld.global.u32 %r0, [%d1];"
      "st.global.u32 [%d0], %r0;");
  EXPECT_EQ(trial.global(trial.b->address), kProved);
  EXPECT_EQ(trial.global(trial.a->address), kProved);
  EXPECT_EQ(trial.global(trial.a->address + 4), kRaces);
  EXPECT_EQ(trial.global(trial.a->address + 4 * 255), kRaces);
  EXPECT_EQ(trial.global(trial.a->address + 4 * 256), kProved);
}

TEST(RaceProofs, AVerdictHoldsOnlyForItsShapeAndParameters) {
  Trial trial(
      "cvt.u32.u64 %r0, %b; mov.u32 %r1, %ctaid.x; mad.lo.s32 %r1, %r1, %r0, %t;"
      "mad.wide.s32 %d0, %r1, 4, %a; st.global.u32 [%d0], %id;");
  EXPECT_EQ(trial.global(64), kProved);
  EXPECT_EQ(trial.global(63), kRaces);
  EXPECT_EQ(trial.judge(false, {4, 1, 1}, {65, 1, 1}, 64), kRaces);
  EXPECT_EQ(trial.judge(false, {4, 1, 2}, {64, 1, 1}, 64), kRaces);
  EXPECT_EQ(trial.global(64), kProved);
}

TEST(RaceProofs, ProductsWrapAround) {
  Trial trial(
      "cvt.u32.u64 %r0, %b; shl.b32 %r1, %id, 25; mul.lo.s32 %r1, %r1, %r0; shr.u32 %r1, %r1, 25;"
      "mad.wide.u32 %d0, %r1, 4, %a; st.global.u32 [%d0], %id;");
  EXPECT_EQ(trial.judge(false, {2, 1, 1}, {64, 1, 1}, 1), kProved);
  EXPECT_EQ(trial.global(1), kRaces);
}

TEST(RaceProofs, ALoopCounterWrapsAround) {
  // Three steps of 0x55555555 come to -1.
  Trial trial(R"(cvt.u32.u64 %r0, %b; mov.u32 %r1, %id; mov.u32 %r2, 0;
    again: setp.lt.u32 %p0, %r1, 256; mad.wide.u32 %d0, %r1, 4, %a; @%p0 st.global.u32 [%d0], %id;
    add.s32 %r1, %r1, %r0; add.s32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 4; @%p1 bra again;)");
  EXPECT_EQ(trial.global(0x1555555), kProved);
  EXPECT_EQ(trial.global(0x55555555), kRaces);
}

TEST(RaceProofs, AnIndexMayReachIntoAnotherAllocation) {
  const std::string store = "mad.wide.u32 %d0, %id, 4, %a; st.global.u32 [%d0], %id;";
  Trial loaded(store + "ld.global.s32 %r0, [%b]; mad.wide.s32 %d1, %r0, 4096, %b; ld.global.u32 %r1, [%d1];");
  const auto distance = static_cast<int32_t>(static_cast<int64_t>(loaded.a->address - loaded.b->address) / 4096);
  std::memcpy(loaded.b->data, &distance, sizeof distance);
  EXPECT_EQ(loaded.global(loaded.b->address), kRaces);
}

TEST(RaceProofs, APointerFromMemoryMayPointAnywhere) {
  Trial trial("mad.wide.u32 %d0, %id, 4, %a; st.global.u32 [%d0], %id; ld.global.u64 %d1, [%b]; ld.u32 %r0, [%d1];");
  std::memcpy(trial.b->data, &trial.a->address, sizeof(uint64_t));
  EXPECT_EQ(trial.global(trial.b->address), kRaces);
}

TEST(RaceProofs, ARehearsalDependsOnParameters) {
  Trial trial(
      "cvt.u32.u64 %r0, %b; mov.u32 %r1, words; mad.lo.s32 %r1, %t, %r0, %r1; st.shared.u32 [%r1], %t;"
      "ld.shared.u32 %r2, [%r1 + 4];");
  EXPECT_EQ(trial.shared(8), kProved);
  EXPECT_EQ(trial.shared(4), kRaces);
}

TEST(RaceProofs, ARaceInOneBlockOnlyIsNotRehearsedAway) {
  Trial trial(
      "mov.u32 %r1, words; mad.lo.s32 %r1, %t, 4, %r1; st.shared.u32 [%r1], %t; mov.u32 %r2, %ctaid.x;"
      "setp.ne.u32 %p0, %r2, 3; @%p0 bar.sync 0; ld.shared.u32 %r3, [%r1 + 4];");
  EXPECT_EQ(trial.shared(0), kRaces);
}

TEST(RaceProofs, ThreadsThatMeetAtDifferentBarriersAreCheckedFromThenOn) {
  Trial trial(R"(mov.u32 %r1, words; setp.lt.u32 %p0, %t, 32; @%p0 bra low;
    barrier.sync 0; setp.eq.u32 %p1, %t, 32; @%p1 st.shared.u32 [%r1], 1; ret;
    low: barrier.sync 0; ld.shared.u32 %r2, [%r1];)");
  EXPECT_EQ(trial.shared(0), (Verdict{.is_proved = true, .races = true}));
}

}  // namespace
}  // namespace warpsan::engine
