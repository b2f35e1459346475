// The JSON in a capture file. Bytes stand in it as their counts, and follow it in the order in which it names them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/capture.h"

namespace warpsan::capture {

struct Description {
  std::string json;
  std::vector<std::string_view> blobs;  ///< Parts of the capture.
};

Description describe(const Capture& capture);

/// `take` gives the next blob, of so many bytes. Throws BadCapture, also before any blob if all are over `most_bytes`.
Capture from_description(const std::string& json, uint64_t most_bytes,
                         const std::function<std::string(uint64_t)>& take);

}  // namespace warpsan::capture
