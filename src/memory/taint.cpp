#include "memory/taint.h"

#include <deque>
#include <mutex>

namespace warpsan::memory {
namespace {

struct Records {
  std::mutex mutex;
  std::deque<findings::UndefinedSource> sources;
  std::deque<findings::DeviceSite> stores;
};

Records& records() {
  static auto* const instance = new Records;  // Programs launch kernels from their own destructors.
  return *instance;
}

}  // namespace

uint32_t record_source(findings::UndefinedSource source) {
  const std::scoped_lock lock(records().mutex);
  records().sources.push_back(std::move(source));
  return records().sources.size();
}

uint32_t record_store(findings::DeviceSite site) {
  const std::scoped_lock lock(records().mutex);
  records().stores.push_back(std::move(site));
  return records().stores.size();
}

findings::UndefinedUse trace(const Taint& taint) {
  const std::scoped_lock lock(records().mutex);
  findings::UndefinedUse use{.computed = taint.computed};
  if (taint.source != 0) use.source = records().sources[taint.source - 1];
  if (taint.store != 0) use.site = records().stores[taint.store - 1];
  use.source.offset = taint.offset;
  return use;
}

}  // namespace warpsan::memory
