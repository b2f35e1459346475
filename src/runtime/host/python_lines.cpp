#include "runtime/host/python_lines.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "runtime/host/python_api.h"

namespace warpsan::runtime {

struct PythonStack {
  findings::HostStack frames;
  std::map<findings::StackId, findings::StackId> by_native_stack;
};

namespace {

using Object = PythonApi::Object;

constexpr size_t kMostFrames = 48;

thread_local PythonStack* current_stack = nullptr;
std::atomic<bool> may_wait_for_gil = false;

const PythonApi* find_python() {
  static const PythonApi* const python = [] {
    if (PythonApi::find() == nullptr && dlsym(RTLD_DEFAULT, "Py_IsInitialized") != nullptr) {
      findings::Channel::instance().note(
          "this Python is older than 3.10, so its lines are not shown, and its frameworks kept their pools and caches");
    }
    return PythonApi::find();
  }();
  return python;
}

/// Frameworks make several of these for each launch, and they hardly fail.
bool is_routine(std::string_view call) {
  static constexpr std::string_view kStarts[] = {"cuCtxGet",
                                                 "cuCtxP",
                                                 "cuCtxSetCurrent",
                                                 "cuGetProcAddress",
                                                 "cuDeviceGetAttribute",
                                                 "cudaGetLastError",
                                                 "cudaPeekAtLastError",
                                                 "cudaDeviceGetAttribute"};
  return call == "cudaGetDevice" || std::ranges::any_of(kStarts, [&](auto start) { return call.starts_with(start); });
}

struct Position {
  Object code;
  intptr_t instruction;  ///< Before Python 3.11, the line.

  auto operator<=>(const Position&) const = default;
};

/// Holds the GIL, and keeps finalizers, which may call CUDA, from running.
class Reader {
 public:
  explicit Reader(const PythonApi& python) : python_(python) {}
  ~Reader() {
    if (was_collecting_ != 0) python_.enable_collector();
    python_.release_gil(gil_);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  PythonStack* read(void* thread) const {
    // The lock matters only to a Python without a GIL.
    static std::mutex mutex;
    static auto& known = *new std::unordered_map<std::string_view, PythonStack>;
    std::array<Position, kMostFrames> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    const std::span positions = std::span(buffer).first(walk(thread, buffer));
    if (positions.empty()) return nullptr;
    const std::string_view key(reinterpret_cast<const char*>(positions.data()), positions.size_bytes());
    {
      const std::scoped_lock lock(mutex);
      if (const auto found = known.find(key); found != known.end()) return &found->second;
    }
    PythonStack stack{describe(positions)};
    const std::scoped_lock lock(mutex);
    return &known.try_emplace(*new std::string(key), std::move(stack)).first->second;
  }

 private:
  /// The frames are running, so their code outlives this call.
  size_t walk(void* thread, std::span<Position> positions) const {
    const auto position_of = python_.instruction_of != nullptr ? python_.instruction_of : python_.line_of;
    size_t count = 0;
    Object frame = python_.frame_of(thread);
    for (; frame != nullptr && count < positions.size(); ++count) {
      positions[count] = {python_.code_of(frame), position_of(frame)};
      python_.drop(positions[count].code);
      python_.drop(std::exchange(frame, python_.caller_of(frame)));
    }
    python_.drop(frame);
    return count;
  }

  findings::HostStack describe(std::span<const Position> positions) const {
    // Memory is often freed while an exception is on its way.
    Object type = nullptr, error = nullptr, traceback = nullptr;
    python_.take_error(&type, &error, &traceback);
    findings::HostStack frames;
    for (const Position& position : positions) {
      python_.keep(position.code);  // For good: no other code may get its address.
      int line = static_cast<int>(position.instruction), column = -1, unused = 0;
      if (python_.instruction_of != nullptr) python_.locate(position.code, line, &line, &column, &unused, &unused);
      std::string file = text(position.code, "co_filename");
      std::error_code no_folder;
      if (!file.starts_with('<')) file = std::filesystem::absolute(file, no_folder).lexically_normal();
      frames.push_back({.script = findings::DeviceFrame{text(position.code, "co_name"), std::move(file),
                                                        static_cast<uint32_t>(std::max(line, 0)),
                                                        static_cast<uint32_t>(column + 1)}});
    }
    python_.restore_error(type, error, traceback);
    return frames;
  }

  std::string text(Object code, const char* attribute) const {
    Object value = python_.attribute(code, attribute);
    Object bytes = value != nullptr ? python_.encode(value) : nullptr;
    std::string result = bytes != nullptr ? python_.bytes_of(bytes) : "";
    python_.drop(bytes);
    python_.drop(value);
    return result;
  }

  const PythonApi& python_;
  int gil_ = python_.take_gil();
  int was_collecting_ = python_.disable_collector();
};

PythonStack* read_stack(const PythonApi& python, bool may_wait) {
  void* thread = python.is_initialized() != 0 ? python.this_thread() : nullptr;
  if (thread == nullptr) return nullptr;
  const auto is_alone = [&] {
    return python.first_thread(python.interpreter_of(thread)) == thread && python.next_thread(thread) == nullptr;
  };
  return may_wait || python.holds_gil() != 0 || is_alone() ? Reader(python).read(thread) : nullptr;
}

PythonStack* stack_without_waiting() {
  const PythonApi* python = find_python();
  if (python == nullptr) return nullptr;
  return current_stack != nullptr ? current_stack : read_stack(*python, false);
}

findings::StackId name(findings::Channel& channel, const PythonStack& stack, findings::StackId native) {
  findings::HostStack frames = stack.frames;
  frames.front().launch = native;
  return channel.name_stack(frames);
}

std::unordered_set<findings::StackId>& python_stacks() {
  static auto& all = *new std::unordered_set<findings::StackId>;
  return all;
}

}  // namespace

PythonLines::PythonLines(const char* call) {
  const PythonApi* python = find_python();
  if (python == nullptr || call == nullptr) return;
  outer_ = std::exchange(current_stack, is_routine(call) ? nullptr : read_stack(*python, may_wait_for_gil));
}

PythonLines::~PythonLines() {
  if (outer_) current_stack = *outer_;
}

findings::StackId with_python_lines(findings::Channel& channel, findings::StackId native) {
  PythonStack* stack = stack_without_waiting();
  // A daemon thread may still call while the interpreter shuts down, when its lines cannot be read.
  if (stack == nullptr && !python_stacks().empty() && find_python()->is_initialized() == 0)
    python_stacks().insert(native);
  if (stack == nullptr) return native;
  findings::StackId& id = stack->by_native_stack[native];
  if (id == 0) python_stacks().insert(id = name(channel, *stack, native));
  return id;
}

bool has_python_lines(findings::StackId stack) { return python_stacks().contains(stack); }

findings::StackId stack_of_access(findings::Channel& channel) {
  const findings::StackId native = channel.capture_stack();
  const PythonStack* stack = stack_without_waiting();
  return stack != nullptr ? name(channel, *stack, native) : native;
}

void allow_waiting_for_gil() { may_wait_for_gil = true; }

}  // namespace warpsan::runtime
