// What the explainers of a kernel's bad accesses share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "findings/evidence/device.h"
#include "report/context.h"
#include "report/diagnostic.h"

namespace warpsan::report {

/// "thread (3,0,0)", followed by " of block (1,0,0)" unless the launch has only one block.
std::string describe_thread(const findings::ThreadId& thread, const Context& context);

bool is_texture_fetch(const findings::DeviceSite& site);

/// "4-byte read by thread (3,0,0)", under the access in the source.
Label label_access(const findings::DeviceSite& site, findings::AccessKind kind, uint32_t bytes,
                   const findings::ThreadId& thread, const std::optional<findings::Object>& object,
                   const Context& context);

/// The sentence for "on a GPU" about a fault that ends the launch with the sticky `error`.
std::string launch_fails_with(std::string_view error);

/// Looks for the likely mistake behind an out-of-bounds access. `first` is the label of its first site.
Help advise_on_bounds(const findings::BadAccess& access, const Label& first, const Context& context);

}  // namespace warpsan::report
