#include "gpu/streams.h"

#include <atomic>
#include <thread>

#include "gpu/driver.h"

namespace warpsan::gpu {
namespace {

using namespace std::chrono_literals;

std::atomic<int> open_captures = 0;
std::atomic<bool> streams_may_wait_for_host = false;

void begin_capture(const Call& /*call*/) { ++open_captures; }

void end_capture(const Call& /*call*/) { --open_captures; }

/// A capture that was spoilt ends all the same.
void end_failed_capture(const Call& call) {
  if (call.result() == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) end_capture(call);
}

void note_waiting(const Call& /*call*/) { streams_may_wait_for_host = true; }

constexpr Hook kHooks[] = {
    {"cuStreamBeginCapture", begin_capture},
    {"cuStreamBeginCaptureToGraph", begin_capture},
    {"cuStreamEndCapture", end_capture, nullptr, end_failed_capture},
    {"cuLaunchHostFunc", note_waiting},
    {"cuStreamAddCallback", note_waiting},
    {"cuStreamWaitValue32", note_waiting},
    {"cuStreamWaitValue64", note_waiting},
    {"cuStreamBatchMemOp", note_waiting},
};

}  // namespace

Hooks stream_hooks() { return kHooks; }

bool is_capturing(CUstream stream) {
  if (open_captures.load(std::memory_order_relaxed) == 0) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver<"cuStreamIsCapturing">(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

BesideCaptures::BesideCaptures() : is_needed_(open_captures.load(std::memory_order_relaxed) != 0) {
  if (is_needed_) driver<"cuThreadExchangeStreamCaptureMode">(&mode_);
}

BesideCaptures::~BesideCaptures() {
  if (is_needed_) driver<"cuThreadExchangeStreamCaptureMode">(&mode_);
}

CUresult wait_for(CUstream stream) {
  constexpr auto kSpin = 5ms;
  constexpr int kNapsInWait = 200;  // So that a nap adds half a percent at most.
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const CUresult state = driver<"cuStreamQuery">(stream);
    if (state != CUDA_ERROR_NOT_READY) return state;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > kPatience) break;
    if (waited > kSpin) std::this_thread::sleep_for(waited / kNapsInWait);
  }
  streams_may_wait_for_host = true;
  return CUDA_ERROR_NOT_READY;
}

void wait_for_other_streams() {
  if (open_captures == 0 && !streams_may_wait_for_host) driver<"cuCtxSynchronize">();
}

std::recursive_mutex& turn_to_use_gpu() {
  static auto& mutex = *new std::recursive_mutex;
  return mutex;
}

}  // namespace warpsan::gpu
