// Turns stacks into places in the user's own code. Frames of warpsan, of the C and C++ libraries, of CUDA's headers
// and of the stubs that nvcc generates for a launch are folded away, as are those of Python and its frameworks.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "findings/messages.h"
#include "report/diagnostic.h"
#include "report/python/kernel_strings.h"
#include "report/source/debug_info.h"

namespace warpsan::report {

/// Whether it is the system's, the toolkit's or a framework's, and so not the user's.
bool is_library_file(const std::string& file);

class Symbolizer {
 public:
  /// Opens no file until a place is asked for.
  explicit Symbolizer(const std::map<findings::StackId, findings::HostStack>& stacks) : stacks_(stacks) {}

  const Place& place(findings::StackId stack);
  Place place(const findings::DeviceSite& site);

  /// The columns from which the run called the same library function on the same line, in rising order.
  std::vector<uint32_t> columns_of_like_calls(const Place& place);

 private:
  Place place_in_kernel(const findings::DeviceSite& site, findings::StackId launch);
  Place symbolize(const findings::HostStack& stack);
  Place place_in_python(const findings::HostStack& lines);
  Frame in_script(Frame frame);
  const DebugInfo& debug_info(const std::string& module);
  const std::vector<Frame>& frames_at(const findings::HostFrame& frame);
  bool is_library_code(const Frame& frame);

  const std::map<findings::StackId, findings::HostStack>& stacks_;
  std::map<findings::StackId, Place> places_;
  std::map<std::string, DebugInfo> modules_;
  std::map<std::pair<std::string, uint64_t>, std::vector<Frame>> frames_;
  std::map<std::string, bool> library_files_;
  python::KernelStrings kernel_strings_;
  std::set<std::string> scripts_;  ///< The user's, in the first `stacks_searched_` stacks.
  size_t stacks_searched_ = 0;
};

}  // namespace warpsan::report
