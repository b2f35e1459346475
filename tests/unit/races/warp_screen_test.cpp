#include "races/shared/warp_screen.h"

#include <gtest/gtest.h>

#include <random>

#include "model.h"

namespace warpsan::races {
namespace {

Event random_event(std::mt19937& random, const Kernel& kernel) {
  const auto below = [&](unsigned bound) { return static_cast<unsigned>(random() % bound); };
  Event event{.warp = below(8) / 7, .lanes = kAllLanes, .shared = true, .stride = Access::kIrregular};
  if (below(3) == 0) {
    event.kind = Event::Kind::sync_warp;
    return event;
  }
  event.lanes = lane_bit(below(2)) | lane_bit(below(3));
  event.site = below(kernel.sites.size());
  const unsigned bytes = kernel.sites[event.site].bytes;
  for (uint32_t& offset : event.offsets) offset = below(24 / bytes) * bytes;
  return event;
}

void add(SharedLog& log, const Event& event, const Kernel& kernel) {
  static constexpr std::array<std::byte, 8 * kWarpSize> kValues{};
  if (event.kind == Event::Kind::sync_warp) return log.add_sync_warp(event.warp, event.lanes, 0);
  log.make_room();
  log.add({.site = &kernel.sites[event.site],
           .warp = event.warp,
           .lanes = event.lanes,
           .stride = event.stride,
           .offsets = event.offsets.data(),
           .values = kValues.data()},
          0);
}

TEST(WarpScreen, PassesALogUntilItsFirstRace) {
  const Kernel kernel({{.operation = Operation::load},
                       {.operation = Operation::load, .bytes = 8},
                       {.operation = Operation::store},
                       {.operation = Operation::store, .bytes = 1},
                       {.operation = Operation::update, .is_atomic = true}},
                      {}, Distance::warp);
  WarpScreen screen;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    Model model(kernel);
    SharedLog log;
    for (bool is_clean = true; is_clean;) {
      const Event event = random_event(random, kernel);
      is_clean = event.kind != Event::Kind::access || model.races_of(event).count == 0;
      model.play(event);
      add(log, event, kernel);
      ASSERT_EQ(screen.orders_all_conflicts(log, kernel, kMemoryBytes), is_clean) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace warpsan::races
