#pragma once

#include "report/diagnostic.h"
#include "report/source/sources.h"

namespace warpsan::report::python {

/// Explainers advise in C++. Where the code is Python, this uses its names, and takes away edits that would break it.
void use_python_terms(Diagnostic& diagnostic, Sources& sources);

}  // namespace warpsan::report::python
