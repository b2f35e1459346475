// The fields of a request. A missing or mistyped one is a Failure that names it.
#pragma once

#include <optional>

#include "cli/debug/dap/framing.h"
#include "cli/failure.h"

namespace warpsan::cli::debug::dap {

template <typename T>
std::optional<T> given_argument(const Json& arguments, const char* name) try {
  const auto found = arguments.find(name);
  if (found == arguments.end() || found->is_null()) return std::nullopt;
  if constexpr (std::is_same_v<T, uint32_t>) {
    if (!found->is_number_unsigned() || *found > UINT32_MAX) throw Failure("`{}` must be a whole number", name);
  }
  // Lua has no empty array that differs from an empty object.
  return found->is_object() && found->empty() ? T() : found->template get<T>();
} catch (const Json::type_error& error) {
  const std::string_view reason = error.what();
  throw Failure("`{}` is wrong: {}", name, reason.substr(reason.find("] ") + 2));
}

template <typename T>
T argument(const Json& arguments, const char* name) {
  if (auto value = given_argument<T>(arguments, name)) return std::move(*value);
  throw Failure("`{}` is missing", name);
}

template <typename T>
T argument(const Json& arguments, const char* name, T otherwise) {
  return given_argument<T>(arguments, name).value_or(std::move(otherwise));
}

}  // namespace warpsan::cli::debug::dap
