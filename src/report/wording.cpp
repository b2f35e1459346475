#include "report/wording.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <filesystem>

namespace warpsan::report {
namespace {

std::string plural(std::string_view noun) {
  if (noun.ends_with("s") || noun.ends_with("ch")) return fmt::format("{}es", noun);
  if (noun.ends_with("y") && !noun.ends_with("ay")) return fmt::format("{}ies", noun.substr(0, noun.size() - 1));
  return fmt::format("{}s", noun);
}

}  // namespace

std::string number(uint64_t value) {
  std::string digits = std::to_string(value);
  if (digits.size() <= 4) return digits;
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}", number(count), count == 1 ? std::string(noun) : plural(noun));
}

std::string bytes(uint64_t count) {
  constexpr std::array kUnits = {"MiB", "GiB", "TiB", "PiB", "EiB"};
  if (count < 1 << 20) return counted(count, "byte");
  const auto unit = static_cast<int>((std::bit_width(count) - 21) / 10);
  const double scaled = std::ldexp(static_cast<double>(count), -20 - 10 * unit);
  return fmt::format("{} bytes ({:.{}g} {})", number(count), scaled, scaled < 999 ? 3 : 4, kUnits.at(unit));
}

std::string_view article(uint64_t value) {
  while (value >= 1000) value /= 1000;
  return std::to_string(value).starts_with('8') || value == 11 || value == 18 ? "an" : "a";
}

std::string coordinates(Dim3 position) { return fmt::format("({},{},{})", position.x, position.y, position.z); }

std::string shape(Dim3 size) {
  if (size.z != 1) return coordinates(size);
  return size.y != 1 ? fmt::format("({},{})", size.x, size.y) : std::to_string(size.x);
}

std::string listed(const std::vector<std::string>& items, std::string_view conjunction) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 < items.size() ? ", " : fmt::format(" {} ", conjunction);
    text += items[i];
  }
  return text;
}

std::string short_path(const std::string& file) {
  std::error_code no_directory;
  static const std::string kHere = std::filesystem::current_path(no_directory).string() + "/";
  return kHere.size() > 1 && file.starts_with(kHere) ? file.substr(kHere.size()) : file;
}

}  // namespace warpsan::report
