#include "cli/debug/dap/framing.h"

#include <utility>

#include "cli/failure.h"
#include "support/text.h"

namespace warpsan::cli::debug::dap {
namespace {

constexpr std::string_view kLengthField = "content-length:";

Json parse(std::string_view body) try {
  return Json::parse(body, [](int depth, Json::parse_event_t, Json&) {
    if (depth > Deframer::kMaxNesting) throw Failure("the message is nested more than {} deep", Deframer::kMaxNesting);
    return true;
  });
} catch (const Json::exception& error) {
  throw Failure("the message is not JSON: {}", error.what());
}

}  // namespace

bool Deframer::find_next_header() {
  const size_t start = lower_case(buffer_).find(kLengthField);
  is_lost_ = start == std::string::npos;
  buffer_.erase(0, is_lost_ ? buffer_.size() - std::min(buffer_.size(), kLengthField.size()) : start);
  return !is_lost_;
}

bool Deframer::take_header() {
  if (is_lost_ && !find_next_header()) return false;
  const std::string_view start = std::string_view(buffer_).substr(0, kMaxHeaderBytes);
  std::optional<unsigned> length;
  bool has_fields = false, is_wrong = false;
  size_t used = 0;
  for (size_t end = 0; !is_wrong && (end = start.find('\n', used)) != std::string_view::npos;) {
    const std::string line = lower_case(trimmed(start.substr(used, end - used)));
    if (line.empty() && length) {
      buffer_.erase(0, end + 1);
      body_bytes_ = length;
      return true;
    }
    if (line.starts_with(kLengthField)) {
      length = whole_number(trimmed(line.substr(kLengthField.size())));
      is_wrong = !length || *length > kMaxBodyBytes;
    } else {
      // What is left of a body that was longer than its header said may have the next header on the same line.
      is_wrong = line.empty() ? has_fields : line.find(kLengthField) != std::string::npos || line.starts_with('{');
    }
    has_fields |= !line.empty();
    if (!is_wrong) used = end + 1;
  }
  if (!is_wrong && start.size() < kMaxHeaderBytes) return false;
  buffer_.erase(0, used + 1);
  is_lost_ = true;
  throw Failure("a message must start with `Content-Length: N`, for N up to {}, and an empty line", kMaxBodyBytes);
}

std::optional<Json> Deframer::next() {
  if ((!body_bytes_ && !take_header()) || buffer_.size() < *body_bytes_) return std::nullopt;
  const std::string body = buffer_.substr(0, *std::exchange(body_bytes_, std::nullopt));
  buffer_.erase(0, body.size());
  return parse(body);
}

std::string framed(const Json& message) {
  const std::string body = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
}

}  // namespace warpsan::cli::debug::dap
