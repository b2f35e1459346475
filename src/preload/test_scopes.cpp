// What include/warpsan/warpsan.h looks for in a checked process.
#include <string>
#include <system_error>

#include "findings/transport/channel.h"
#include "findings/transport/desk.h"

#pragma GCC visibility push(default)
extern "C" {

unsigned warpsan_enter(const char* test, const char* expected_kind, const char* file, unsigned line) {
  return warpsan::findings::Channel::instance().enter({test, expected_kind, {.file = file, .line = line}});
}

void warpsan_leave(unsigned scope) { warpsan::findings::Channel::instance().leave(scope); }

/// The report on what fails the test, until the thread's next call; empty if nothing does.
const char* warpsan_judge(unsigned scope) {
  static thread_local std::string report;
  try {
    report = warpsan::findings::Channel::instance().leave(scope) ? warpsan::findings::ask_desk(scope) : "";
  } catch (const std::system_error& error) {
    report = std::string("warpsan has findings here, but cannot be asked for them: ") + error.what();
  }
  return report.c_str();
}
}
#pragma GCC visibility pop
