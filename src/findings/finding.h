// A finding is data: what was seen, with no wording. report/ explains it.
#pragma once

#include <optional>
#include <variant>

#include "findings/device_evidence.h"
#include "findings/gpu_evidence.h"
#include "findings/host_evidence.h"
#include "findings/library_evidence.h"
#include "findings/machine_evidence.h"
#include "findings/matrix_evidence.h"
#include "findings/places.h"
#include "findings/race_evidence.h"
#include "findings/stream_evidence.h"
#include "findings/sync_evidence.h"
#include "findings/texture_evidence.h"
#include "findings/undefined_evidence.h"

namespace warpsan::findings {

// clang-format off
using Evidence = std::variant<
    HostAccess,
    BadFree,
    Leak,
    BadLaunch,
    NoKernelImage,
    UnfitMachine,
    BusyManagedAccess,
    BadCopy,
    BadLifecycle,
    FailedCall,
    UnsupportedUse,
    StreamRace,
    BadGraphCall,
    PrivatePointer,
    BadLibraryArgument,
    BadLibraryBuffer,
    BadTextureCall,
    BadAccess,
    BadMatrixAccess,
    BadTextureUse,
    UndefinedUse,
    BarrierDivergence,
    WarpMaskMismatch,
    Hang,
    DeviceAbort,
    BadDeviceFree,
    DataRace,
    RaceCheckCutShort,
    UnsupportedCode,
    RefusedCall,
    GpuFault,
    Replay,
    Difference>;
// clang-format on

struct Finding {
  Evidence evidence;
  std::optional<LaunchInfo> launch;

  void serialize(auto& archive) { archive(evidence, launch); }
};

}  // namespace warpsan::findings
