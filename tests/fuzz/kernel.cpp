// Runs each kernel of a PTX text, with whatever addresses, sizes and handles it comes up with.
#include <condition_variable>
#include <cstring>
#include <thread>

#include "engine/launch.h"
#include "ptx_mutator.h"

namespace warpsan {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kBufferBytes = 4096;

/// Each eight bytes of the parameters point to the buffer.
void run(engine::Kernel& kernel, uint64_t buffer) {
  const std::vector<uint64_t> parameters(info(kernel).parameter_bytes / 8 + 1, buffer);
  if (info(kernel).static_shared_bytes > 48 << 10 || info(kernel).required_cluster) return;
  std::atomic<bool> stop = false;
  const std::jthread timer([&](const std::stop_token& is_over) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, is_over, 20ms, [] { return false; });
    stop = true;
  });
  engine::DeviceState device;
  engine::run({.kernel = &kernel,
               .grid = {2, 1, 1},
               .block = {128, 1, 1},
               .dynamic_shared_bytes = 256,
               .parameters = std::as_bytes(std::span(parameters)).first(info(kernel).parameter_bytes),
               .resident_blocks = 2,
               .workers = 1,
               .stop = &stop},
              device);
}

}  // namespace
}  // namespace warpsan

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace warpsan;
  static memory::AddressSpace memory;
  try {
    const auto module = std::make_shared<const ptx::Module>(std::string(data, size));
    engine::Program program({module}, memory, 0);
    const auto buffer = memory.allocate({.size = kBufferBytes});
    std::memset(buffer->data, 0, kBufferBytes);
    buffer->defined.define(0, kBufferBytes / 2);
    for (const ptx::Function& function : module->functions()) {
      if (engine::Kernel* kernel = program.find_kernel(function.name)) run(*kernel, buffer->address);
    }
  } catch (const ptx::ParseError& error) {
    touch(error.what());
  }
  for (const auto& allocation : memory.live_allocations()) memory.release(*allocation, {});
  return 0;
}

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
  return mutate_ptx(data, size, capacity, seed);
}
