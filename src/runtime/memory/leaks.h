#pragma once

namespace warpsan::runtime {

class Runtime;

/// Reports the allocations that are still live, but not those that an earlier finding kept from being freed.
void report_leaks(Runtime& runtime);

}  // namespace warpsan::runtime
