#pragma once

namespace warpsan::runtime {

/// Whether some thread of the program is running, or will wake without the help of another.
bool any_thread_can_act();

}  // namespace warpsan::runtime
