// Splits a stream of bytes into messages (Debug Adapter Protocol, "Base Protocol").
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace warpsan::cli::debug::dap {

using Json = nlohmann::json;

class Deframer {
 public:
  static constexpr size_t kMaxHeaderBytes = 4096, kMaxBodyBytes = 16 << 20;
  static constexpr int kMaxNesting = 64;

  void add(std::string_view bytes) { buffer_ += bytes; }
  /// Nothing until a message is whole. Throws Failure for a malformed one, and then goes on from the next header.
  std::optional<Json> next();

 private:
  /// False if more bytes are needed.
  bool take_header();
  bool find_next_header();

  std::string buffer_;
  std::optional<size_t> body_bytes_;
  bool is_lost_ = false;
};

/// Bytes that are not UTF-8 become U+FFFD.
std::string framed(const Json& message);

}  // namespace warpsan::cli::debug::dap
