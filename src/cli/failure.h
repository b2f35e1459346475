#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace warpsan::cli {

/// Why warpsan cannot do what it was asked: one line that names the cause and, if there is one, the remedy.
struct Failure : std::runtime_error {
  template <typename... Arguments>
  explicit Failure(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace warpsan::cli
