#include "replay/from_file.h"

#include <cstdio>

#include "capture/file.h"
#include "replay/replayer.h"

namespace warpsan::replay {
namespace {

/// Its stacks become this run's.
void name_stacks(capture::Capture& capture, findings::Channel& channel) {
  capture::for_each_stack(capture, [&](findings::StackId& id) {
    findings::HostStack stack;
    for (const findings::DeviceFrame& frame : capture.stacks[id]) stack.push_back({.script = frame});
    id = stack.empty() ? 0 : channel.name_stack(stack);
  });
}

}  // namespace

int replay_file(const char* path) try {
  capture::Capture capture = capture::read(path);
  findings::Channel& channel = findings::Channel::instance();
  channel.mark_used();
  channel.describe({.devices = {capture.gpu.name}});
  name_stacks(capture, channel);
  findings::FindingId fault = 0;
  if (!capture.error.empty()) {
    fault = channel.report({findings::GpuFault{.call = {capture.call.call, capture.call.stack, capture.error},
                                               .gpu = capture.gpu.name,
                                               .number = capture.number},
                            launch_of(capture)});
  }
  // The engine's threads may outlive this call.
  static auto& replayer = *new Replayer(channel, findings::Options::from_environment());
  const Verdict verdict = replayer.replay(capture);
  replayer.conclude(verdict, fault, launch_of(capture));
  std::fwrite(verdict.output.data(), 1, verdict.output.size(), stdout);
  return 0;
} catch (const capture::BadCapture& error) {
  std::fprintf(stderr, "warpsan: the capture %s\n", error.what());
  return findings::kFailureStatus;
}

}  // namespace warpsan::replay
