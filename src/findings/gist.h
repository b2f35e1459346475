// What findings have in common when one mistake is made again and again, on new memory or with other sizes.
#pragma once

#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "findings/finding.h"

namespace warpsan::findings {

/// Keeps a finding's kinds, flags, names, places and counts, and leaves out its other numbers.
class Gist {
 public:
  static std::string of(const Finding& finding) {
    Gist gist;
    gist.add(finding);
    return std::move(gist.bytes_);
  }

  void operator()(const auto&... parts) { (add(parts), ...); }

 private:
  void keep(uint64_t number) { bytes_.append(reinterpret_cast<const char*>(&number), sizeof number); }

  void add(const std::string& text) { bytes_.append(text.c_str(), text.size() + 1); }

  template <typename T>
  void add(const std::optional<T>& part) {
    keep(part.has_value());
    if (part) add(*part);
  }

  template <typename... Types>
  void add(const std::variant<Types...>& part) {
    keep(part.index());
    std::visit(*this, part);
  }

  template <typename First, typename Second>
  void add(const std::pair<First, Second>& parts) {
    (*this)(parts.first, parts.second);
  }

  template <typename T>
  void add(const T& part) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      keep(static_cast<uint64_t>(part));
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& element : part) add(element);
    } else if constexpr (std::is_class_v<T>) {
      if constexpr (requires { part.stack; }) keep(part.stack);
      if constexpr (requires { part.ptx_line; }) keep(part.ptx_line);
      if constexpr (requires { part.count; }) keep(part.count);
      const_cast<T&>(part).serialize(*this);
    }
  }

  std::string bytes_;
};

}  // namespace warpsan::findings
