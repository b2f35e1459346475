// The lines of Python that led to a CUDA call.
//
// Reading them takes the GIL, which frameworks release around their calls. Another thread may hold the GIL and wait for
// the runtime's lock, so the lines are read before that lock is taken. Under it, they are read only if the
// thread holds the GIL already or is Python's only one.
#pragma once

#include <optional>

#include "findings/transport/channel.h"

namespace warpsan::runtime {

struct PythonStack;

/// While it lives, the stacks that this thread takes begin with its present lines of Python, if it has any.
class PythonLines {
 public:
  /// With a null `call`, which is for one within another, it does nothing.
  explicit PythonLines(const char* call);
  ~PythonLines();
  PythonLines(const PythonLines&) = delete;
  PythonLines& operator=(const PythonLines&) = delete;

 private:
  std::optional<PythonStack*> outer_;
};

/// Needs the runtime's lock, as does the next.
findings::StackId with_python_lines(findings::Channel& channel, findings::StackId native);
bool has_python_lines(findings::StackId stack);

/// For the host's own use of memory, which may be outside any call.
findings::StackId stack_of_access(findings::Channel& channel);

/// Says that the program's calls come from a framework, which holds no lock that a thread with the GIL waits for.
/// Until then, only a program's one thread asks for the GIL.
void allow_waiting_for_gil();

}  // namespace warpsan::runtime
