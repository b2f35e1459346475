#pragma once

namespace warpsan::replay {

/// Replays a capture file in a process that the launcher has started for it. Gives the exit status.
int replay_file(const char* path);

}  // namespace warpsan::replay
