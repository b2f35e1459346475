// A finding is data: what was seen, with no wording. report/ explains it.
#pragma once

#include <optional>
#include <variant>

#include "findings/evidence/device.h"
#include "findings/evidence/gpu.h"
#include "findings/evidence/host.h"
#include "findings/evidence/library.h"
#include "findings/evidence/machine.h"
#include "findings/evidence/matrix.h"
#include "findings/evidence/race.h"
#include "findings/evidence/stream.h"
#include "findings/evidence/sync.h"
#include "findings/evidence/texture.h"
#include "findings/evidence/undefined.h"
#include "findings/places.h"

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
