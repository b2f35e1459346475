// The driver's contexts. The runtime works in the thread's current one, and takes its device's primary one if there
// is none (CUDA Runtime API, "Interactions with the CUDA Driver API"). Contexts on one GPU share its Device, and differ
// in what they own: that ends with them.
#pragma once

#include <vector>

#include "runtime/driver_call.h"

namespace warpsan::runtime {

struct Context : Resource {
  static constexpr std::string_view kNoun = "context";
  static constexpr uint64_t kFirstHandle = 0x4047'0000'0000'0000;

  bool is_primary = false;
  unsigned flags = 0;  ///< A primary context has its device's.

  // A primary context is never destroyed for good: it starts again when it is retained.
  uint64_t retains = 0;
  bool is_held_by_runtime = false;
  bool is_active = false;
};

Context& primary_context(Call& call, int ordinal);
Context& create_context(Call& call, int ordinal);
/// Fails the call unless the handle is a context's. That may have been destroyed.
Context& find_context(Call& call, const void* handle);
void require_alive(Call& call, const Context& context);

/// Null if the thread has none.
Context* current_context();
void make_current(Context* context);
/// The rest of the thread's stack.
std::vector<Context*>& contexts_below_current();
/// For a driver call: fails it unless the thread has a context that is alive.
Context& require_context(Call& call);
/// For a call of the runtime.
void ensure_context(Call& call);
/// Starts a primary context, and keeps it however often the program releases it.
void hold_for_runtime(Context& context);

unsigned& flags_of(Call& call, Context& context);
/// Those of the thread's context, or of the one that the runtime would give it.
unsigned current_flags(Call& call);

void note_initialized();
void require_initialized(Call& call);

/// An allocation's address, or the handle of a stream, an event, an array or a texture, belongs to the current context.
void note_created(uint64_t resource);
void note_destroyed(uint64_t resource);
Context& owner_of(Call& call, uint64_t resource, int ordinal);
Context& context_of(Call& call, const Stream& stream);

/// Waits for the context's work, and releases all that it owns.
void clear_context(Call& call, Context& context);

/// Makes a device the thread's own for a while, whatever its context is.
class OnDevice {
 public:
  OnDevice(Call& call, int ordinal) : saved_(std::exchange(this_thread().device, call.device_at(ordinal).ordinal())) {}
  ~OnDevice() { this_thread().device = saved_; }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  int saved_;
};

}  // namespace warpsan::runtime
