#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "report/diagnostic.h"
#include "report/source/syntax.h"

namespace warpsan::report {

/// The one subscript on the line that fits a load or store focus, if just one does.
std::optional<syntax::Subscript> find_subscript(std::string_view code, const Focus& focus);

/// The part of the line that the focus asks for, or all its code if that is not certain.
Span find_underline(std::string_view code, const Focus& focus);

}  // namespace warpsan::report
