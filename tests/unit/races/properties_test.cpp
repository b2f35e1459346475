#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "generator.h"

namespace warpsan::races {
namespace {

using testing::IsEmpty;

/// WARPSAN_TEST_SEEDS asks for a longer run.
unsigned seeds(unsigned usual) {
  const char* wanted = std::getenv("WARPSAN_TEST_SEEDS");
  return wanted != nullptr ? std::stoul(wanted) : usual;
}

Model::Pair pair_of(const Race& race) {
  return {race.is_shared, std::min(race.first.site, race.second.site), std::max(race.first.site, race.second.site)};
}

std::set<Model::Pair> pairs_in(const Outcome& outcome) {
  std::set<Model::Pair> pairs;
  for (const Race& race : outcome.races) pairs.insert(pair_of(race));
  return pairs;
}

void expect_no_false_alarm(const Outcome& outcome, const Model::Races& truth) {
  for (const Race& race : outcome.races) {
    const Model::Pair pair = pair_of(race);
    EXPECT_TRUE((race.is_error ? truth.errors : truth.warnings).contains(pair) || truth.stores.contains(pair))
        << testing::PrintToString(pair);
  }
}

Outcome play(Rig& rig, const Kernel& kernel, const std::vector<Event>& events) {
  rig.start(kernel, Model::kBlocks);
  for (const Event& event : events) rig.play(event);
  return rig.finish();
}

std::vector<Event> race_free_program(Generator& generator, Model& model, unsigned attempts) {
  std::vector<Event> events;
  for (unsigned i = 0; i < attempts; ++i) {
    const Event event = generator.next();
    if (event.kind == Event::Kind::access && model.races_of(event).count != 0) continue;
    model.play(event);
    events.push_back(event);
  }
  return events;
}

std::vector<Event> any_program(Generator& generator, Model& model, unsigned length) {
  std::vector<Event> events;
  for (unsigned i = 0; i < length; ++i) model.play(events.emplace_back(generator.next()));
  return events;
}

/// The fewer accesses it races with, the likelier that a shadow which forgets too much has forgotten them all.
std::optional<Event> faintest_race(Generator& generator, const Model& model) {
  std::optional<Event> faintest;
  size_t fewest = ~size_t{0};
  for (unsigned i = 0; i < 40 && fewest > 1; ++i) {
    Event event = generator.data_access();
    if (i % 2 == 0) event.lanes = lane_bit(first_lane(event.lanes));
    const size_t count = model.races_of(event).count;
    if (count == 0 || count >= fewest) continue;
    fewest = count;
    faintest = event;
  }
  return faintest;
}

TEST(Properties, ACleanProgramIsSilentAndOneMoreAccessThatRacesIsFound) {
  Rig rig;
  unsigned probes = 0;
  for (unsigned seed = 0; seed < seeds(300) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Generator generator(seed);
    Model model(generator.kernel());
    std::vector<Event> events = race_free_program(generator, model, 20 + generator.below(400));
    EXPECT_THAT(pairs_in(play(rig, generator.kernel(), events)), IsEmpty());
    for (unsigned i = 0; i < 6; ++i) {
      const std::optional<Event> probe = faintest_race(generator, model);
      if (!probe) continue;
      events.push_back(*probe);
      const Outcome outcome = play(rig, generator.kernel(), events);
      events.pop_back();
      EXPECT_FALSE(outcome.races.empty());
      expect_no_false_alarm(outcome, model.races_of(*probe));
      ++probes;
    }
  }
  EXPECT_GT(probes, seeds(300));
}

/// A few threads read one word, in a page that has turned into cells, and then synchronise at random.
std::vector<Event> many_readers(Generator& generator, Model& model, bool shared) {
  Event scattered{.lanes = kAllLanes, .shared = shared, .address = 256, .stride = Access::kIrregular};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) scattered.offsets[lane] = (lane ^ 5) * 16;
  std::vector<Event> events{scattered};
  const unsigned warps = 1 + generator.below(Model::kWarps);
  for (unsigned reads = 3 + generator.below(3); reads > 0; --reads) {
    events.push_back({.block = generator.data_access().block,
                      .warp = generator.below(warps),
                      .lanes = lane_bit(generator.below(4)),
                      .shared = shared});
  }
  for (unsigned steps = generator.below(30); steps > 0; --steps) {
    Event event = generator.synchronisation();
    event.lanes = 1 + generator.below(15);
    if (event.kind != Event::Kind::barrier) {
      events.push_back(event);
    }
  }
  for (const Event& event : events) model.play(event);
  return events;
}

TEST(Properties, AWriteMustFollowEveryReader) {
  Rig rig;
  for (unsigned seed = 0; seed < seeds(400) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Generator generator(seed);
    Model model(generator.kernel());
    const bool shared = seed % 4 == 0;
    std::vector<Event> events = many_readers(generator, model, shared);
    for (unsigned writer = 0; writer < 8 && model.races.count == 0; ++writer) {
      events.push_back({.warp = writer / 4, .lanes = lane_bit(writer % 4), .site = 1, .shared = shared});
      EXPECT_EQ(play(rig, generator.kernel(), events).races.empty(), model.races_of(events.back()).count == 0);
      events.pop_back();
    }
  }
}

TEST(Properties, EveryRaceInARacyProgramIsReal) {
  Rig rig;
  for (unsigned seed = 0; seed < seeds(150) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Generator generator(seed);
    Model model(generator.kernel());
    const Outcome outcome = play(rig, generator.kernel(), any_program(generator, model, 60));
    expect_no_false_alarm(outcome, model.races);
    EXPECT_EQ(outcome.races.empty(), model.races.count == 0);
  }
}

/// Few enough runs that no page turns into cells.
std::vector<Event> regular_program(Generator& generator, Model& model) {
  std::vector<Event> events;
  while (events.size() < 24) {
    Event event = generator.next();
    if (event.kind == Event::Kind::access) {
      if (event.stride == Access::kIrregular) continue;
      if (event.stride == 0 || !std::has_single_bit((uint64_t{event.lanes} >> first_lane(event.lanes)) + 1)) {
        event.lanes = lane_bit(first_lane(event.lanes));
      }
    }
    model.play(events.emplace_back(event));
  }
  return events;
}

TEST(Properties, RegularAccessesNameEveryPairOfSites) {
  Rig rig;
  for (unsigned seed = 0; seed < seeds(500) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Generator generator(seed);
    Model model(generator.kernel());
    const Outcome outcome = play(rig, generator.kernel(), regular_program(generator, model));
    EXPECT_EQ(pairs_in(outcome), model.races.all());
  }
}

Outcome play_in_parallel(Rig& rig, const Kernel& kernel, const std::vector<Event>& events) {
  rig.start(kernel, Model::kBlocks, Model::kBlocks);
  std::vector<std::jthread> workers;
  workers.reserve(Model::kBlocks);
  for (unsigned block = 0; block < Model::kBlocks; ++block) {
    workers.emplace_back([&, block] {
      for (const Event& event : events) {
        if (event.block == block) rig.play(event);
      }
    });
  }
  workers.clear();
  return rig.finish();
}

TEST(Properties, TheOrderOfBlocksAndTheNumberOfWorkersChangeNothing) {
  Rig rig;
  for (unsigned seed = 0; seed < seeds(200) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Generator generator(seed);
    if (generator.kernel().reach == Distance::device) continue;
    Model model(generator.kernel());
    std::vector<Event> events = regular_program(generator, model);
    EXPECT_EQ(pairs_in(play_in_parallel(rig, generator.kernel(), events)), model.races.all());
    std::ranges::stable_sort(events, std::greater(), &Event::block);
    EXPECT_EQ(pairs_in(play(rig, generator.kernel(), events)), model.races.all());
  }
}

TEST(Properties, StoresToGlobalMemoryAreMade) {
  Rig rig;
  for (unsigned seed = 0; seed < seeds(200) && !HasFailure(); ++seed) {
    Generator generator(seed);
    Event event = generator.data_access();
    event.shared = false;
    const Site& site = generator.kernel().sites[event.site];
    auto expected = rig.memory;
    for (const unsigned lane : EachLane{site.operation == Operation::store ? event.lanes : 0}) {
      std::fill_n(&expected[event.address_of(lane)], site.bytes, std::byte(event.value + lane * event.value_step));
    }
    play(rig, generator.kernel(), {event});
    EXPECT_EQ(rig.memory, expected) << seed;
  }
}

}  // namespace
}  // namespace warpsan::races
