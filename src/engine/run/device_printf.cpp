// The host's C library does the formatting, as it does for a real GPU.
#include "engine/run/device_printf.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>

#include "support/text.h"

namespace warpsan::engine {
namespace {

template <class Value>
void append_formatted(std::string& out, const std::string& specification, Value value) {
  char* text = nullptr;
  const int length = asprintf(&text, specification.c_str(), value);
  if (length < 0) return;
  out.append(text, length);
  std::free(text);  // NOLINT(cppcoreguidelines-no-malloc): asprintf's.
}

/// Removes the leading characters that are in `set`, and gives them.
std::string_view take(std::string_view& text, std::string_view set) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(taken.size());
  return taken;
}

class Formatter {
 public:
  Formatter(const PrintfArguments& arguments, std::string& out) : arguments_(arguments), out_(out) {}

  /// `rest` starts just after a '%'.
  void convert(std::string_view& rest) {
    const std::string_view whole = rest;
    std::string specification = "%";
    specification += take(rest, "-+ #0");
    specification += take_number(rest);
    size_t precision = std::string::npos;
    if (rest.starts_with('.')) {
      rest.remove_prefix(1);
      const std::string digits = take_number(rest);
      if (!digits.starts_with('-')) {
        specification += "." + digits;
        precision = std::strtoull(digits.c_str(), nullptr, 10);
      }
    }
    const std::string_view size = take(rest, "hlzjtL");
    const char conversion = rest.empty() ? '\0' : rest.front();
    rest.remove_prefix(std::min<size_t>(1, rest.size()));
    const auto is_one_of = [&](std::string_view set) { return set.find(conversion) != std::string_view::npos; };

    if (conversion == '%') {
      out_ += '%';
    } else if (is_one_of("diouxX") && !size.empty() && size[0] != 'h') {
      append_formatted(out_, specification + "ll" + conversion, next(8));
    } else if (is_one_of("cdiouxX")) {
      if (conversion != 'c') specification += size.substr(0, size.starts_with("hh") ? 2 : 1);
      append_formatted(out_, specification + conversion, static_cast<uint32_t>(next(4)));
    } else if (is_one_of("aAeEfFgG")) {
      append_formatted(out_, specification + conversion, std::bit_cast<double>(next(8)));
    } else if (conversion == 'p') {
      append_formatted(out_, specification + conversion, std::bit_cast<void*>(next(8)));
    } else if (conversion == 's') {
      const uint64_t address = next(8);
      append_formatted(out_, specification + conversion,
                       address == 0 ? "(null)" : arguments_.string_at(address, precision).c_str());
    } else {
      out_.append("%").append(whole.substr(0, whole.size() - rest.size()));
    }
  }

  int used() const { return used_; }

 private:
  uint64_t next(unsigned bytes) {
    ++used_;
    return arguments_.next(bytes);
  }

  std::string take_number(std::string_view& rest) {
    constexpr int32_t kWidestField = 1 << 16;
    if (!rest.starts_with('*')) {
      const std::string_view digits = take(rest, "0123456789");
      return digits.empty() ? "" : std::to_string(std::min<unsigned>(whole_number(digits).value_or(~0U), kWidestField));
    }
    rest.remove_prefix(1);
    return std::to_string(std::clamp(static_cast<int32_t>(next(4)), -kWidestField, kWidestField));
  }

  const PrintfArguments& arguments_;
  std::string& out_;
  int used_ = 0;
};

}  // namespace

int format_device_printf(std::string_view format, const PrintfArguments& arguments, std::string& out) {
  Formatter formatter(arguments, out);
  for (size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
    out += format.substr(0, percent);
    format.remove_prefix(percent + 1);
    formatter.convert(format);
  }
  out += format;
  return formatter.used();
}

}  // namespace warpsan::engine
