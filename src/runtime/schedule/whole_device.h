// Order between an event and all of a device's streams, blocking or not. Neither function orders those streams among
// themselves, or makes the host wait.
#pragma once

#include "runtime/work.h"

namespace warpsan::runtime {

/// The event comes after all the work that the device has been given.
void record_after_all(Call& call, Device& device, std::shared_ptr<Event> event);
/// All the work that the device is given from now on comes after the event.
void wait_before_all(Call& call, Device& device, std::shared_ptr<Event> event);

}  // namespace warpsan::runtime
