// What `warpsan gpu` saw on a real GPU, and what came of replaying a launch on the emulator.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "findings/evidence/host.h"
#include "findings/messages.h"
#include "findings/places.h"

namespace warpsan::findings {

/// A call that the real runtime or driver refused, for a reason that no other evidence describes.
struct RefusedCall {
  HostCall call;
  std::string message;  ///< NVIDIA's, for the error.
  bool is_probe = false;
  std::string library;  ///< "cuBLAS", if that made the call.

  void serialize(auto& archive) { archive(call, message, is_probe, library); }
};

/// A launch ended with a sticky error. The finding has its LaunchInfo, unless it is a graph's.
struct GpuFault {
  HostCall call;
  std::string gpu;
  uint64_t number = 0;  ///< Among the launches of its process, from 1.
  uint64_t turn = 0;    ///< Among those of its kernel, or of all graphs.
  std::vector<std::string> graph_kernels;
  std::vector<LaunchInfo> alongside;  ///< Other launches that had not ended, and may be the one.

  void serialize(auto& archive) { archive(call, gpu, number, turn, graph_kernels, alongside); }
};

enum class Obstacle : uint8_t {
  none,
  no_ptx,
  unreadable_code,  ///< `detail` says why.
  too_large,        ///< `detail` has the sizes.
  unreadable_memory,
  textures,
  foreign_memory,  ///< A kernel's heap, or whatever else the driver does not list.
  function_pointers,
  waits_for_others,
  graph,  ///< `detail` names what it holds.
  unsupported_code,
  no_such_block,
  no_fault_again,  ///< Of the second run.
  not_kept,
};

/// What a replay says of a fault. With no `fault`, why a chosen launch could not be checked.
struct Replay {
  FindingId fault = 0;
  FindingId cause = 0;  ///< None if the emulator saw nothing that would fault.
  Obstacle obstacle = Obstacle::none;
  std::string detail;

  void serialize(auto& archive) { archive(fault, cause, obstacle, detail); }
};

/// A launch left other values in a buffer on the GPU than on the emulator.
struct Difference {
  enum class Nature : uint8_t {
    by_finding,
    unexplained,
    maybe_rounding,  ///< More than rounding, from a kernel whose approximations may steer it.
  };
  struct Element {
    uint64_t offset = 0;
    std::string on_gpu, emulated;

    void serialize(auto& archive) { archive(offset, on_gpu, emulated); }
  };

  Nature nature = Nature::unexplained;
  FindingId cause = 0;
  std::string gpu;
  uint64_t number = 0;
  Object object;
  uint32_t element_bytes = 0;
  uint64_t differing = 0, compared = 0;
  std::vector<Element> shown;
  std::vector<DeviceSite> stores;  ///< Those that wrote the first element on the emulator.

  void serialize(auto& archive) {
    archive(nature, cause, gpu, number, object, element_bytes, differing, compared, shown, stores);
  }
};

}  // namespace warpsan::findings
