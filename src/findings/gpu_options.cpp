#include "findings/gpu_options.h"

#include <fmt/format.h>

#include <cstdlib>

#include "support/environment.h"
#include "support/text.h"
#include "support/wire.h"

namespace warpsan::findings {
namespace {

constexpr const char* kVariable = "WARPSAN_GPU";

}  // namespace

GpuOptions GpuOptions::from_environment() {
  std::string bytes;
  for (const std::string_view byte : split(variable(kVariable), ' ')) {
    if (const std::optional<unsigned> value = whole_number(byte)) bytes += static_cast<char>(*value);
  }
  return bytes.empty() ? GpuOptions{} : decode<GpuOptions>(bytes);
}

void GpuOptions::export_to_environment() const {
  const std::string bytes = encode(*this);
  setenv(kVariable, fmt::to_string(fmt::join(std::vector<unsigned char>(bytes.begin(), bytes.end()), " ")).c_str(), 1);
}

}  // namespace warpsan::findings
