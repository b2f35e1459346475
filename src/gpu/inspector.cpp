#include "gpu/inspector.h"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "capture/file.h"
#include "gpu/process.h"
#include "gpu/snapshot.h"

namespace warpsan::gpu {

using findings::Obstacle;
using replay::Obstructed;

Inspector& Inspector::instance() {
  static Inspector& only = *new Inspector;
  return only;
}

Inspector::Inspector() : replayer_(process().channel, findings::Options::from_environment()) {}

void Inspector::capture(uint64_t number, std::span<const Work> work, CUstream stream, const findings::Origin& call) {
  const auto start = std::chrono::steady_clock::now();
  try {
    capture_ = take_snapshot(work, stream, call, replayer_.programs, std::exchange(capture_, {}));
    capture_.number = number_ = number;
    obstruction_ = {};
  } catch (Obstructed& obstruction) {
    pass_over(number, std::move(obstruction));
  } catch (const std::bad_alloc&) {
    pass_over(number, {Obstacle::too_large});
  }
  time_spent_ += std::chrono::steady_clock::now() - start;
}

void Inspector::pass_over(uint64_t number, Obstructed obstruction) {
  number_ = number;
  capture_ = {};
  obstruction_ = std::move(obstruction);
}

void Inspector::check(CUstream stream, bool has_ended, std::optional<findings::LaunchInfo> launch) {
  try {
    if (process().options.compares && !has_ended) throw Obstructed{Obstacle::waits_for_others};
    if (process().options.compares) add_results(capture_, stream);
  } catch (Obstructed& obstruction) {
    pass_over(number_, std::move(obstruction));
  }
  const replay::Verdict verdict =
      capture_.steps.empty() ? replay::Verdict{.obstruction = obstruction_} : replayer_.replay(capture_);
  if (!process().is_second_run()) {
    save(verdict.has_findings ? Interest::has_findings : Interest::chosen);
    return replayer_.conclude(verdict, 0, std::move(launch));
  }
  // It did not fault this time, but the emulator is stricter than a GPU.
  if (verdict.fault_cause == 0 && verdict.obstruction.obstacle == Obstacle::none) return;
  save(Interest::has_findings);
  replayer_.conclude(verdict, process().options.traced_fault, std::nullopt);
  std::_Exit(0);
}

void Inspector::explain_fault(uint64_t number, const std::string& error, const Kernel* kernel,
                              findings::FindingId fault) {
  replay::Verdict verdict;
  if (number == number_ && !capture_.steps.empty()) {
    capture_.error = error;
    add_host_memory(capture_);
    save(Interest::faulted);  // First, since the replay may be too long to wait for.
    verdict = replayer_.replay(capture_);
  } else if (number == number_) {
    verdict.obstruction = obstruction_;
  } else if (process().is_second_run()) {
    return;
  } else {
    try {
      if (kernel != nullptr) outline_of(*kernel, replayer_.programs);
      if (process().options.kept.empty()) return;  // The launcher will run the program again.
      verdict.obstruction = {Obstacle::not_kept};
    } catch (Obstructed& obstruction) {
      verdict.obstruction = std::move(obstruction);
    }
  }
  replayer_.conclude(verdict, fault, std::nullopt);
}

void Inspector::finish() {
  if (!process().is_second_run()) save(Interest::chosen);
}

void Inspector::save(Interest interest) {
  const std::string& path = process().options.capture_path;
  if (path.empty() || capture_.steps.empty() || interest <= saved_) return;
  saved_ = interest;
  // Several processes may have one to save. That of a fault takes the place of any other.
  std::FILE* file = std::fopen(path.c_str(), "r+e");
  bool is_saved = file != nullptr && flock(fileno(file), LOCK_EX) == 0;
  if (is_saved && (interest != Interest::chosen || std::fgetc(file) == EOF)) {
    is_saved = std::fseek(file, 0, SEEK_SET) == 0 && ftruncate(fileno(file), 0) == 0 && capture::write(capture_, file);
  }
  if (!is_saved) process().channel.note(std::string("a capture could not be handed over: ") + std::strerror(errno));
  if (file != nullptr) std::fclose(file);
}

}  // namespace warpsan::gpu
