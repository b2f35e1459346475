#include "report/source/symbolizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <initializer_list>
#include <set>
#include <string_view>

#include "report/python/frameworks.h"
#include "report/source/syntax.h"
#include "report/wording.h"
#include "support/vendor_libraries.h"

namespace warpsan::report {
namespace {

namespace fs = std::filesystem;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_warpsan(const std::string& module) {
  return module.ends_with("/libwarpsan.so") || module.ends_with("/libwarpsan-gpu.so");
}

bool is_system_library(const std::string& module) {
  return starts_with_any(
      fs::path(module).filename().string(),
      {"libc.so", "libm.so", "ld-linux", "libstdc++.so", "libc++", "libgcc_s.so", "libgomp.so", "libomp", "libasan.so",
       "libtsan.so", "libclang_rt.", "libcudart.so", "libcuda.so", "linux-vdso"});
}

bool is_launch_stub(std::string_view function) { return function.find("__device_stub_") != std::string_view::npos; }

bool is_library_function(const Frame& frame) {
  const std::string& name = frame.function;
  const bool is_cuda_call =
      name.size() > 4 && name.starts_with("cuda") && std::isupper(static_cast<unsigned char>(name[4])) != 0;
  return name == "_start" || is_launch_stub(name) || (is_cuda_call && frame.line == 0) ||
         starts_with_any(name,
                         {"std::", "__gnu_cxx::", "thrust::", "cub::", "cuda::std::", "cuda::__",
                          "cooperative_groups::", "__cuda", "libcudart_static_", "__nv_", "__sti__", "_GLOBAL__sub_"});
}

bool is_test_runner(const Frame& frame) {
  return starts_with_any(frame.function, {"testing::internal::Handle", "testing::Test::Run", "Catch::"});
}

/// What calls a test is the same for all tests.
void end_at_test(std::vector<Frame>& frames) {
  const auto runner = std::ranges::find_if(frames, is_test_runner);
  if (runner != frames.begin()) frames.erase(runner, frames.end());
}

/// nvcc turns a kernel into a host function of the same name, which only calls a stub that holds the mangled name.
bool is_host_side_of_kernel(const Frame& frame, const std::string& stub) {
  const std::string name = syntax::unqualified(frame.function);
  return !name.empty() && is_launch_stub(stub) &&
         (stub.find(fmt::format("{}{}", name.size(), name)) != std::string::npos ||
          syntax::unqualified(stub) == "__wrapper__device_stub_" + name);
}

}  // namespace

bool is_library_file(const std::string& file) {
  if (python::is_framework_file(file)) return true;
  if (starts_with_any(file, {"/usr/include/", "/usr/lib/", "/usr/local/cuda"}) || file.ends_with(".cudafe1.stub.c") ||
      file.find("/include/c++/") != std::string::npos) {
    return true;
  }
  std::error_code unreadable;
  for (fs::path folder = fs::path(file).parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "include" && fs::exists(folder / "cuda_runtime_api.h", unreadable)) return true;
  }
  return false;
}

const DebugInfo& Symbolizer::debug_info(const std::string& module) {
  return modules_.try_emplace(module, module).first->second;
}

const std::vector<Frame>& Symbolizer::frames_at(const findings::HostFrame& frame) {
  const auto [entry, is_new] = frames_.try_emplace({frame.module, frame.address});
  if (!is_new) return entry->second;
  entry->second = debug_info(frame.module).frames_at(frame.address);
  for (Frame& found : entry->second) {
    if (found.function.starts_with("__static_initialization_and") || found.function.starts_with("__cxx_global_var")) {
      found.function = "static initialization";
    } else if (found.function.empty() && found.line == 0) {
      found.function = fmt::format("{}+{:#x}", fs::path(frame.module).filename().string(), frame.address);
    }
  }
  return entry->second;
}

bool Symbolizer::is_library_code(const Frame& frame) {
  const auto [entry, is_new] = library_files_.try_emplace(frame.file);
  if (is_new) entry->second = is_library_file(frame.file);
  return entry->second || is_library_function(frame);
}

Place Symbolizer::place_in_kernel(const findings::DeviceSite& site, findings::StackId launch) {
  Place call = place(site);
  call.ptx.clear();
  if (!call.frames.empty()) call.frames.back().is_launched = true;
  std::ranges::copy(place(launch).frames, std::back_inserter(call.frames));
  return call;
}

Place Symbolizer::place_in_python(const findings::HostStack& lines) {
  // The first line names the native stack. Of that, only the user's own extension modules count.
  findings::HostStack extensions;
  if (const auto native = stacks_.find(lines.front().launch); native != stacks_.end()) {
    for (const findings::HostFrame& frame : native->second) {
      const std::string file = fs::path(frame.module).filename();
      if (!is_system_library(frame.module) && file.find(".so") == std::string::npos) break;  // The interpreter.
      if (starts_with_any(file, {"libpython", "libffi"})) break;
      if (!python::is_framework_file(frame.module)) extensions.push_back(frame);
    }
  }
  Place place = symbolize(extensions);
  std::erase_if(place.frames, [](const Frame& frame) {
    return frame.line == 0 || starts_with_any(frame.function, {"pybind11::", "nanobind::"});
  });
  for (const findings::HostFrame& line : lines) {
    if (!line.script) continue;
    const auto& [function, file, number, column] = *line.script;
    if (!place.frames.empty() && file.find("/_pytest/") != std::string::npos) break;
    if (!python::is_framework_file(file)) {
      place.frames.push_back({function, file, number, column});
    } else if (function == python::kNumbasBlindRead) {
      place.library_call = function;
    }
  }
  return place;
}

Frame Symbolizer::in_script(Frame frame) {
  if (!python::is_saved_source(frame.file)) return frame;
  if (std::exchange(stacks_searched_, stacks_.size()) != stacks_.size()) {
    for (const auto& [id, stack] : stacks_) {
      for (const findings::HostFrame& line : stack) {
        if (line.script) scripts_.insert(line.script->file);
      }
    }
    std::erase_if(scripts_, python::is_framework_file);
  }
  return kernel_strings_.locate(std::move(frame), scripts_);
}

Place Symbolizer::symbolize(const findings::HostStack& stack) {
  if (!stack.empty() && stack.front().script) return place_in_python(stack);
  if (!stack.empty() && stack.front().site) return place_in_kernel(*stack.front().site, stack.front().launch);
  Place place;
  const findings::HostFrame* entry_point = nullptr;
  for (const findings::HostFrame& host_frame : stack) {
    if (is_warpsan(host_frame.module) || is_system_library(host_frame.module) || is_vendor_library(host_frame.module)) {
      if (place.frames.empty()) entry_point = is_warpsan(host_frame.module) ? &host_frame : nullptr;
      continue;
    }
    for (const Frame& frame : frames_at(host_frame)) {
      const bool is_folded =
          is_library_code(frame) || (place.frames.empty() && is_host_side_of_kernel(frame, place.library_call));
      if (!is_folded) {
        place.frames.push_back(frame);
      } else if (place.frames.empty()) {
        place.library_call = frame.function;
      }
    }
  }
  end_at_test(place.frames);
  if (place.library_call.empty() && entry_point != nullptr) {
    place.library_call = debug_info(entry_point->module).function_at(entry_point->address);
  }
  return place;
}

const Place& Symbolizer::place(findings::StackId stack) {
  const auto [entry, is_new] = places_.try_emplace(stack);
  if (const auto found = stacks_.find(stack); is_new && found != stacks_.end())
    entry->second = symbolize(found->second);
  return entry->second;
}

Place Symbolizer::place(const findings::DeviceSite& site) {
  Place place{.ptx = site.ptx, .ptx_line = site.ptx_line, .on_device = true};
  std::vector<Frame> folded;
  const bool is_frameworks = !site.frames.empty() && python::is_saved_source(site.frames.back().file) &&
                             python::is_framework_kernel(site.frames.back().function);
  for (const findings::DeviceFrame& device_frame : site.frames) {
    const Frame frame{function_name(device_frame.function), fs::path(device_frame.file).lexically_normal(),
                      device_frame.line, device_frame.column};
    if (!is_frameworks && !is_library_code(frame)) {
      place.frames.push_back(in_script(frame));
    } else if (place.frames.empty()) {
      folded.push_back(frame);
    }
  }
  if (folded.empty()) return place;
  if (place.frames.empty()) {
    place.frames.push_back(folded.front());
    place.library_kernel = folded.back().function;
  } else {
    place.library_call = folded.back().function;
  }
  return place;
}

std::vector<uint32_t> Symbolizer::columns_of_like_calls(const Place& place) {
  const Frame& wanted = place.frames.front();
  std::set<uint32_t> columns;
  for (const auto& [id, stack] : stacks_) {
    const Place& other = this->place(id);
    if (other.has_line() && other.frames.front().line == wanted.line && other.frames.front().file == wanted.file &&
        syntax::unqualified(other.library_call) == syntax::unqualified(place.library_call)) {
      columns.insert(other.frames.front().column);
    }
  }
  return {columns.begin(), columns.end()};
}

}  // namespace warpsan::report
