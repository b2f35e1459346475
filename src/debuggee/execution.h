// All that the rest of a checked process knows of the debugger.
#pragma once

#include <memory>
#include <optional>

#include "debuggee/host_write.h"
#include "engine/launch.h"
#include "streams/footprint.h"

namespace warpsan::debuggee {

class DebuggedLaunch;

inline constinit bool is_attached = false;
/// Connects to `warpsan debug`, if that has started the program. Before the first finding or launch; again is harmless.
void attach();

/// An engine::Execution that the debugger can stop.
class Execution {
 public:
  Execution(const engine::Launch& launch, engine::DeviceState& device) {
    if (is_attached) [[unlikely]] {
      start_debugged(launch, device);
    } else {
      current_ = &plain_.emplace(launch, device);
    }
  }
  ~Execution() {
    if (debugged_ != nullptr) [[unlikely]]
      end_debugged();
  }
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  bool advance(engine::Patience patience = engine::Patience::none) {
    return debugged_ == nullptr ? current_->advance(patience) : advance_debugged(patience);
  }
  engine::LaunchResult finish() { return debugged_ == nullptr ? current_->finish() : finish_debugged(); }
  /// Those that have been reported since `finish`. The destructor does this too.
  void stop_at_findings();
  /// For the rest.
  engine::Execution* operator->() const { return current_; }

 private:
  void start_debugged(const engine::Launch& launch, engine::DeviceState& device);
  bool advance_debugged(engine::Patience patience);
  engine::LaunchResult finish_debugged();
  void end_debugged();

  engine::Execution* current_ = nullptr;
  DebuggedLaunch* debugged_ = nullptr;  ///< Owned.
  std::optional<engine::Execution> plain_;
};

// Only if `is_attached`, after the write.
void note_host_write(const std::shared_ptr<memory::Allocation>& allocation, HostWrite write);
void note_library_write(const std::shared_ptr<memory::Allocation>& allocation, streams::Footprint& bytes,
                        const findings::Origin& call);

}  // namespace warpsan::debuggee
