// One overload for each type in findings::Evidence, defined in this folder.
#pragma once

#include "findings/finding.h"
#include "report/context.h"
#include "report/diagnostic.h"
#include "report/wording.h"

namespace warpsan::report {

Diagnostic explain(const findings::BadAccess& access, const Context& context);
Diagnostic explain(const findings::DeviceAbort& abort, const Context& context);
Diagnostic explain(const findings::BadDeviceFree& free, const Context& context);
Diagnostic explain(const findings::UnsupportedCode& code, const Context& context);

}  // namespace warpsan::report
