// warpsan-replay: the program that stands for a capture in a run. libwarpsan.so, which is preloaded, does the work.
#include <dlfcn.h>

#include <cstdio>

#include "findings/options.h"

int main(int argc, char** argv) {
  void* replay = dlsym(RTLD_DEFAULT, "warpsan_replay");
  if (argc == 2 && replay != nullptr) return reinterpret_cast<int (*)(const char*)>(replay)(argv[1]);
  std::fputs("warpsan-replay is a part of warpsan: run `warpsan FILE.capture`\n", stderr);
  return warpsan::findings::kFailureStatus;
}
