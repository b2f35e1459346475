#include "replay/from_file.h"

/// What warpsan-replay calls.
extern "C" [[gnu::visibility("default")]] int warpsan_replay(const char* path) {
  return warpsan::replay::replay_file(path);
}
