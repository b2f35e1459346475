// A capture's buffers in the emulator's memory. There they lie far apart, so that an overflow is seen, and the
// pointers to them are moved to match.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "capture/capture.h"
#include "replay/programs.h"

namespace warpsan::replay {

class Placement {
 public:
  /// Throws Obstructed.
  Placement(const capture::Capture& capture, Programs& programs);
  ~Placement();
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;

  memory::Allocation& of(const capture::Buffer& buffer) const { return *placed_[&buffer - capture_.buffers.data()]; }
  /// The buffer that a pointer of the GPU's is to; null if there is none.
  const capture::Buffer* buffer_at(uint64_t address) const;

  std::string parameters_for(const capture::Kernel& kernel, const Outline& outline) const;
  /// Any word that is no pointer to a buffer stays as it is.
  uint64_t on_gpu(uint64_t word) const;

 private:
  void place(const capture::Buffer& buffer);
  void fill(const capture::Buffer& buffer, bool follows_pointers) const;
  uint64_t moved(uint64_t word, const capture::Buffer& buffer) const {
    return word - buffer.address + of(buffer).address;
  }
  void release_all();

  const capture::Capture& capture_;
  Programs& programs_;
  std::vector<std::shared_ptr<memory::Allocation>> placed_;
  std::map<uint64_t, const capture::Buffer*> by_new_address_;
};

}  // namespace warpsan::replay
