#pragma once

#include <cstdint>
#include <vector>

namespace warpsan::runtime {

/// Whether some thread of the program is running, or will wake without the help of another.
bool any_thread_can_act();

/// Once the calling thread has ended, `take_ended_threads` gives this number, which must not be 0.
void announce_end_of_thread(uint64_t number);
std::vector<uint64_t> take_ended_threads();

}  // namespace warpsan::runtime
