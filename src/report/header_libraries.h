// Thrust and CUB are compiled into the program, but a report should speak of the user's call, not of their insides.
#pragma once

#include <optional>
#include <string>

#include "findings/evidence/undefined.h"
#include "report/context.h"

namespace warpsan::report {

/// If the launch's kernel is a library's own, names it by the call that launched it, and moves to that call the labels
/// that lie wholly inside the library.
void fold_library_kernel(Diagnostic& diagnostic, const findings::LaunchInfo& launch, const Context& context);

/// Whether a library's kernel only steers by its own scratch memory. They run past the end of a partly filled tile, and
/// then discard what they got.
bool is_harmless_in_library(const findings::UndefinedUse& use, const Context& context);

struct DeviceVector {
  std::string name, element_type;
};

/// The thrust::device_vector whose declaration or `resize` has made an allocation at this place.
std::optional<DeviceVector> device_vector_at(const Place& allocated, const Context& context);

}  // namespace warpsan::report
