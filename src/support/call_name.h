#pragma once

#include <algorithm>
#include <cstddef>

namespace warpsan {

/// A function's name, as the argument of a template.
template <size_t Size>
struct CallName {
  constexpr CallName(const char (&name)[Size]) { std::copy_n(name, Size, text); }
  char text[Size]{};
};

}  // namespace warpsan
