// Which GPU a program knows by which number. CUDA Programming Guide, "CUDA Environment Variables".
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "device/machine.h"

namespace warpsan::device {

/// GPUs are given by their places in Machine::gpus. Those that the driver does not support are in neither list.
struct Numbering {
  std::vector<size_t> visible;           ///< By the ordinal that the program uses.
  std::vector<size_t> on_bus;            ///< By PCI address, as nvidia-smi numbers them.
  bool is_in_pci_order = true;           ///< Before CUDA_VISIBLE_DEVICES, whose indices follow that order too.
  std::optional<std::string> bad_entry;  ///< At which CUDA_VISIBLE_DEVICES ends early.
  // With either of these the driver does not start, and no GPU is visible (observed).
  std::optional<std::string> bad_order;  ///< A CUDA_DEVICE_ORDER that is neither of the two, or is empty.
  bool has_repeat = false;               ///< CUDA_VISIBLE_DEVICES names a GPU twice.

  bool is_refused() const { return bad_order || has_repeat; }

  /// -1 if the GPU is not in that list.
  int ordinal_of(size_t gpu) const;
  int bus_index_of(size_t gpu) const;
};

Numbering number_gpus(const Machine& machine);

}  // namespace warpsan::device
