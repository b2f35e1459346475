#include "report/python/advice.h"

#include <utility>

#include "report/python/python_syntax.h"
#include "report/source/syntax.h"
#include "support/rewriting.h"

namespace warpsan::report::python {
namespace {

constexpr std::pair<std::string_view, std::string_view> kNumbaNames[] = {
    {"`__syncthreads()`", "`cuda.syncthreads()`"},
    {"`__syncwarp()`", "`cuda.syncwarp()`"},
    {"`__threadfence()`", "`cuda.threadfence()`"},
    {"`atomicAdd`", "`cuda.atomic.add`"},
    {"`atomicExch`", "`cuda.atomic.exch`"},
    {"`threadIdx", "`cuda.threadIdx"},
    {"`blockIdx", "`cuda.blockIdx"},
};

void use_numba_names(std::string& text) {
  for (const auto& [cuda, numba] : kNumbaNames) text = replaced(text, cuda, numba);
}

/// The program called `cupy.empty`, and has never heard of the CUDA call behind that.
void name_allocator(std::string& text, const std::string& function) {
  const size_t end = text.find("` does not clear memory");
  if (end == syntax::kNowhere) return;
  const size_t start = text.rfind('`', end - 1);
  if (function.find(text.substr(start + 1, end - start - 1)) != syntax::kNowhere) return;
  text.replace(start, end + 1 - start, function.empty() ? "that allocation" : "`" + function + "`");
  text = replaced(text, ", with `cudaMemset` for example", "");
}

}  // namespace

void use_python_terms(Diagnostic& diagnostic, Sources& sources) {
  const auto is_python = [&](const Frame& frame) { return sources.file(frame.file).is_python(frame.line); };
  for (Help& help : diagnostic.help) {
    if (help.edit && is_python(help.edit->at)) help.edit.reset();
  }
  for (const Label* label : diagnostic.all_labels()) {
    if (!label->place.has_line() || !is_python(label->place.frames.front())) continue;
    const Frame& frame = label->place.frames.front();
    const std::string_view code = sources.code(frame);
    if (label->role == "allocation") {
      for (Help& help : diagnostic.help) name_allocator(help.text, function_called_at(code, frame.column));
    } else if (label->place.on_device && code.find_first_of("\"'") == syntax::kNowhere) {
      for (Help& help : diagnostic.help) use_numba_names(help.text);
      for (std::string& note : diagnostic.notes) use_numba_names(note);
      use_numba_names(diagnostic.headline);
    }
  }
}

}  // namespace warpsan::report::python
