// Streams, events and memory pools, and the handles by which a program names them.
#pragma once

#include <driver_types.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "findings/places.h"
#include "runtime/memory/reserve.h"

namespace warpsan::runtime {

struct Resource {
  uint64_t handle = 0;
  int device = 0;
  findings::Origin created;
  std::optional<findings::Origin> destroyed;
};

/// Those that only tune speed, kept to be read back.
using LaunchAttributes = std::map<int, cudaLaunchAttributeValue>;

struct CapturedRecord;
struct Milestone;

struct Stream : Resource, std::enable_shared_from_this<Stream> {
  static constexpr std::string_view kNoun = "stream";
  static constexpr uint64_t kFirstHandle = 0x5713'0000'0000'0000;
  /// The last two are in schedule/whole_device.h.
  enum class Kind : uint8_t { legacy, per_thread, created, graph_branch, in_kernel, after_all, before_all };

  static constexpr int kLeastPriority = 0, kGreatestPriority = -5;

  void set_priority(int wanted) { priority = std::clamp(wanted, kGreatestPriority, kLeastPriority); }
  /// Whether it waits for the legacy stream, and that for it.
  bool is_blocking() const {
    return kind == Kind::per_thread || (kind == Kind::created && (flags & cudaStreamNonBlocking) == 0);
  }

  Kind kind = Kind::created;
  unsigned flags = 0;
  int priority = 0;
  LaunchAttributes attributes;
  std::shared_ptr<const uint32_t> place_in_order;  ///< Its streams::StreamId, from its first use.
};

struct Event : Resource {
  static constexpr std::string_view kNoun = "event";
  static constexpr uint64_t kFirstHandle = 0x6e47'0000'0000'0000;

  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> recorded_at;
  std::shared_ptr<Milestone> milestone;
  std::shared_ptr<CapturedRecord> captured;
};

struct Pool : Resource {
  static constexpr std::string_view kNoun = "memory pool";
  static constexpr uint64_t kFirstHandle = 0x7001'0000'0000'0000;

  findings::ObjectKind kind = findings::ObjectKind::device;
  bool is_default = false;
  uint64_t max_bytes = UINT64_MAX;
  Reserve reserve;
  std::shared_ptr<uint64_t> access = std::make_shared<uint64_t>();  ///< See Allocation::pool_access.
  std::map<int, uint64_t> settings;                                 ///< By cudaMemPoolAttr.
};

/// A handle is a number that is no address and is never used again, so a stale or garbage one is always recognised.
template <typename T>
class HandleTable {
 public:
  const std::shared_ptr<T>& create(int device, findings::Origin created) {
    auto resource = std::make_shared<T>();
    resource->handle = next_handle_;
    resource->device = device;
    resource->created = std::move(created);
    next_handle_ += kHandleStep;
    return resources_[resource->handle] = resource;
  }

  /// Live or recently destroyed; else null.
  std::shared_ptr<T> find(uint64_t handle) const {
    const auto found = resources_.find(handle);
    return found == resources_.end() ? nullptr : found->second;
  }

  bool was_issued(uint64_t handle) const { return handle >= T::kFirstHandle && handle < next_handle_; }

  void destroy(T& resource, const findings::Origin& origin) {
    mark_destroyed(resource, origin);
    forget_the_oldest();
  }

  void destroy_all(int device, const findings::Origin& origin) {
    for (const auto& [handle, resource] : resources_) {
      if (resource->device == device && !resource->destroyed) mark_destroyed(*resource, origin);
    }
    forget_the_oldest();
  }

 private:
  static constexpr uint64_t kHandleStep = 16;
  static constexpr size_t kRemembered = 4096;

  void mark_destroyed(T& resource, const findings::Origin& origin) {
    resource.destroyed = origin;
    destroyed_.push_back(resource.handle);
  }

  void forget_the_oldest() {
    for (; destroyed_.size() > kRemembered; destroyed_.pop_front()) resources_.erase(destroyed_.front());
  }

  std::map<uint64_t, std::shared_ptr<T>> resources_;
  std::deque<uint64_t> destroyed_;
  uint64_t next_handle_ = T::kFirstHandle;
};

}  // namespace warpsan::runtime
