#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace warpsan::engine {

struct PrintfArguments {
  /// The next argument, of 4 or 8 bytes.
  std::function<uint64_t(unsigned bytes)> next;
  /// At most `limit` characters of the string at an address.
  std::function<std::string(uint64_t address, size_t limit)> string_at;
};

/// Appends the text, and gives the number of arguments used: CUDA Programming Guide, "Formatted Output".
int format_device_printf(std::string_view format, const PrintfArguments& arguments, std::string& out);

}  // namespace warpsan::engine
