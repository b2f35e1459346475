#include "runtime/kernels/launch_choice.h"

#include <map>

#include "support/pattern.h"

namespace warpsan::runtime {

bool is_chosen(Runtime& runtime, const std::string& kernel) {
  const findings::LaunchChoice& choice = runtime.options.launches;
  if (choice == findings::LaunchChoice{}) return true;
  static auto& by_kernel = *new std::map<std::string, bool>;
  static uint64_t seen = 0;
  const auto [entry, is_new] = by_kernel.try_emplace(kernel);
  if (is_new) {
    entry->second = Pattern(choice.included).is_found_in(kernel) &&
                    (choice.excluded.empty() || !Pattern(choice.excluded).is_found_in(kernel));
  }
  if (entry->second && ++seen > choice.skipped && (choice.most == 0 || seen - choice.skipped <= choice.most))
    return true;
  runtime.channel.note("the options leave out some launches, whose findings are not shown unless they stop the kernel");
  return false;
}

}  // namespace warpsan::runtime
