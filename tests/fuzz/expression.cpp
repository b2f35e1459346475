// What people type after `print`, a line at a time, in frames of a kernel with a variable of each kind.
#include "values/expression.h"

#include <vector>

#include "../unit/values/pretend_thread.h"
#include "fuzz.h"
#include "support/text.h"
#include "values/printing.h"
#include "values/variables.h"

namespace {

using namespace warpsan;
using namespace warpsan::values;

/// Made before the first input, so that nvcc's time does not count against it.
const std::vector<Scope> kScopes{scope_at(module_with_dwarf(), "end"), scope_at(module_with_dwarf(), "inlined"),
                                 scope_at(module_with_dwarf(), "lambda"), scope_at(module_with_lines(), "before")};

void print(std::string_view line, StoppedThread& thread) try {
  const Format format = take_format(line);
  const Expression expression(line);
  expression.may_hold([](std::string_view name) { return Interval{0, std::ssize(name)}; });
  touch(type_definition(*expression.type(thread)));
  const Value value = expression.evaluate(thread);
  touch(to_text(value, thread, format));
  for (const NamedValue& child : children(value, thread, 0, 3)) touch(to_text(child.value, thread));
  touch(to_text(snapshot(value, thread), thread));
  touch(examine(address_in(value, thread), thread, format));
  expression.holds(thread);
} catch (const Error& error) {
  touch(error.what());
}

}  // namespace

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  constexpr size_t kMaxLines = 8;
  PretendThread thread(kScopes[0]);
  std::vector<std::string_view> lines = split({data, size}, '\n');
  lines.resize(std::min(lines.size(), kMaxLines));
  size_t frame = 0;
  for (const std::string_view line : lines) {
    if (line.empty()) thread.move_to(kScopes[++frame % kScopes.size()]);
    print(line, thread);
    for (const std::string& name : completions(line, thread)) touch(name);
  }
  return 0;
}
