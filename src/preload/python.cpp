// Starts python/frameworks.py in each Python of the run, and exports what it calls. An audit hook does the starting,
// since PYTHONPATH and sitecustomize are the user's, and `python -I` ignores them.
#include <string>
#include <string_view>
#include <utility>

#include "preload/jit/saved_sources.h"
#include "runtime/host/python_api.h"
#include "runtime/host/python_lines.h"

namespace warpsan::preload {
namespace {

using runtime::PythonApi;

constexpr const char* kFrameworks =
#include "frameworks.inc"
    ;

/// The last moment before any code of the user's can run. With `python -S` there is no `site`.
bool is_start(const PythonApi& python, std::string_view event, PythonApi::Object arguments) {
  return event.starts_with("cpython.run_") ||
         (event == "import" && python.compare_text(python.tuple_item(arguments, 0), "site") == 0);
}

int on_event(const char* event, PythonApi::Object arguments, void* /*data*/) {
  constexpr int kFileInput = 257;  // Py_file_input
  static bool has_started = false;
  if (has_started) return 0;
  const PythonApi& python = *PythonApi::find();
  if (!is_start(python, event, arguments)) return 0;
  has_started = true;
  PythonApi::Object code = python.compile(kFrameworks, "<warpsan>", kFileInput);
  PythonApi::Object module = code != nullptr ? python.run_as_module("_warpsan", code) : nullptr;
  if (module == nullptr) python.print_error();
  python.drop(module);
  python.drop(code);
  return 0;
}

[[gnu::constructor]] void watch_for_start() {
  if (const PythonApi* python = PythonApi::find()) python->add_audit_hook(on_event, nullptr);
}

/// Valid until the thread's next call.
const char* lend(std::string text) {
  static thread_local std::string lent;
  lent = std::move(text);
  return lent.c_str();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void warpsan_python_uses_framework() { runtime::allow_waiting_for_gil(); }

const char* warpsan_python_cache_folder() { return lend(frameworks_folder().value_or("")); }

const char* warpsan_python_save_source(const char* name, const char* text) { return lend(save_source(name, text)); }

void warpsan_python_note(const char* text) { findings::Channel::instance().note(text); }
}
#pragma GCC visibility pop

}  // namespace warpsan::preload
