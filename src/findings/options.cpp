#include "findings/options.h"

#include <fmt/format.h>

#include <cstdlib>
#include <iterator>
#include <sstream>

#include "support/environment.h"

namespace warpsan::findings {
namespace {

constexpr const char* kDevicesVariable = "WARPSAN_DEVICES";
constexpr const char* kDriverVariable = "WARPSAN_DRIVER";
constexpr const char* kSystemVariable = "WARPSAN_OS";
constexpr const char* kSeedVariable = "WARPSAN_SEED";
constexpr const char* kWorkersVariable = "WARPSAN_WORKERS";
constexpr const char* kFillVariable = "WARPSAN_FILL";
constexpr const char* kStreamsVariable = "WARPSAN_STREAMS";
constexpr const char* kIncludedVariable = "WARPSAN_KERNELS";
constexpr const char* kExcludedVariable = "WARPSAN_EXCLUDED_KERNELS";
constexpr const char* kSkippedVariable = "WARPSAN_LAUNCH_SKIP";
constexpr const char* kMostLaunchesVariable = "WARPSAN_LAUNCH_COUNT";
constexpr const char* kBlocksVariable = "WARPSAN_BLOCKS";
constexpr const char* kTraceVariable = "WARPSAN_TRACE";
constexpr const char* kEffectsVariable = "WARPSAN_EFFECTS";
constexpr const char* kDigestsVariable = "WARPSAN_DIGESTS";

std::string text_in(const char* name) { return std::string(variable(name)); }

std::vector<uint64_t> numbers_in(const char* variable) {
  std::istringstream list(text_in(variable));
  return {std::istream_iterator<uint64_t>(list), {}};
}

std::optional<uint64_t> number_in(const char* variable) {
  const std::vector<uint64_t> numbers = numbers_in(variable);
  return numbers.empty() ? std::nullopt : std::optional(numbers.front());
}

void set_number(const char* variable, std::optional<uint64_t> number) {
  setenv(variable, number ? std::to_string(*number).c_str() : "", 1);
}

}  // namespace

Options Options::from_environment() {
  Options options;
  std::istringstream devices(text_in(kDevicesVariable));
  for (std::string name; std::getline(devices, name, ',');) options.devices.push_back(name);
  options.driver = text_in(kDriverVariable);
  options.system = text_in(kSystemVariable);
  options.seed = number_in(kSeedVariable).value_or(options.seed);
  options.workers = static_cast<unsigned>(number_in(kWorkersVariable).value_or(0));
  options.fill = number_in(kFillVariable);
  options.streams = static_cast<StreamOrder>(number_in(kStreamsVariable).value_or(0));
  options.launches = {text_in(kIncludedVariable), text_in(kExcludedVariable), number_in(kSkippedVariable).value_or(0),
                      number_in(kMostLaunchesVariable).value_or(0)};
  if (const std::vector<uint64_t> blocks = numbers_in(kBlocksVariable); blocks.size() == 2)
    options.blocks = {blocks[0], blocks[1]};
  options.trace = number_in(kTraceVariable) == 1;
  options.effects = number_in(kEffectsVariable) == 1;
  options.wanted_digests = numbers_in(kDigestsVariable);
  return options;
}

void Options::export_to_environment() const {
  setenv(kDevicesVariable, fmt::to_string(fmt::join(devices, ",")).c_str(), 1);
  setenv(kDriverVariable, driver.c_str(), 1);
  setenv(kSystemVariable, system.c_str(), 1);
  set_number(kSeedVariable, seed);
  set_number(kWorkersVariable, workers);
  set_number(kFillVariable, fill);
  set_number(kStreamsVariable, static_cast<uint64_t>(streams));
  setenv(kIncludedVariable, launches.included.c_str(), 1);
  setenv(kExcludedVariable, launches.excluded.c_str(), 1);
  set_number(kSkippedVariable, launches.skipped);
  set_number(kMostLaunchesVariable, launches.most);
  setenv(kBlocksVariable, blocks ? fmt::format("{} {}", blocks->first, blocks->last).c_str() : "", 1);
  set_number(kTraceVariable, trace);
  set_number(kEffectsVariable, effects);
  setenv(kDigestsVariable, fmt::to_string(fmt::join(wanted_digests, " ")).c_str(), 1);
}

}  // namespace warpsan::findings
