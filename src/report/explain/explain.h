// One overload for each type in findings::Evidence, defined in this folder.
#pragma once

#include "findings/finding.h"
#include "report/context.h"
#include "report/diagnostic.h"
#include "report/wording.h"

namespace warpsan::report {

Diagnostic explain(const findings::HostAccess& access, const Context& context);
Diagnostic explain(const findings::BadFree& free, const Context& context);
Diagnostic explain(const findings::Leak& leak, const Context& context);
Diagnostic explain(const findings::BadLaunch& launch, const Context& context);
Diagnostic explain(const findings::NoKernelImage& missing, const Context& context);
Diagnostic explain(const findings::UnfitMachine& unfit, const Context& context);
Diagnostic explain(const findings::BusyManagedAccess& access, const Context& context);
Diagnostic explain(const findings::BadCopy& copy, const Context& context);
Diagnostic explain(const findings::BadLifecycle& use, const Context& context);
Diagnostic explain(const findings::FailedCall& failure, const Context& context);
Diagnostic explain(const findings::UnsupportedUse& use, const Context& context);
Diagnostic explain(const findings::BadTextureCall& bad, const Context& context);
Diagnostic explain(const findings::StreamRace& race, const Context& context);
Diagnostic explain(const findings::BadGraphCall& bad, const Context& context);
Diagnostic explain(const findings::PrivatePointer& pointer, const Context& context);
Diagnostic explain(const findings::BadLibraryArgument& bad, const Context& context);
Diagnostic explain(const findings::BadLibraryBuffer& bad, const Context& context);

Diagnostic explain(const findings::BadAccess& access, const Context& context);
Diagnostic explain(const findings::BadMatrixAccess& access, const Context& context);
Diagnostic explain(const findings::BadTextureUse& use, const Context& context);
Diagnostic explain(const findings::UndefinedUse& use, const Context& context);
Diagnostic explain(const findings::BarrierDivergence& divergence, const Context& context);
Diagnostic explain(const findings::WarpMaskMismatch& mismatch, const Context& context);
Diagnostic explain(const findings::Hang& hang, const Context& context);
Diagnostic explain(const findings::DeviceAbort& abort, const Context& context);
Diagnostic explain(const findings::BadDeviceFree& free, const Context& context);
Diagnostic explain(const findings::DataRace& race, const Context& context);
Diagnostic explain(const findings::RaceCheckCutShort& evidence, const Context& context);
Diagnostic explain(const findings::UnsupportedCode& code, const Context& context);

Diagnostic explain(const findings::RefusedCall& refused, const Context& context);
Diagnostic explain(const findings::GpuFault& fault, const Context& context);
Diagnostic explain(const findings::Replay& replay, const Context& context);
Diagnostic explain(const findings::Difference& difference, const Context& context);

}  // namespace warpsan::report
