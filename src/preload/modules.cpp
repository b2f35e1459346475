#include "preload/modules.h"

#include <link.h>

#include <mutex>
#include <set>
#include <utility>

namespace warpsan::preload {
namespace {

class Modules {
 public:
  std::vector<Module> take_new() {
    const std::scoped_lock lock(mutex_);
    dl_iterate_phdr(visit, this);
    return std::exchange(new_, {});
  }

 private:
  static int visit(dl_phdr_info* info, size_t /*size*/, void* self) {
    auto& modules = *static_cast<Modules*>(self);
    Module module{info->dlpi_name, info->dlpi_addr};
    if (std::exchange(modules.closed_, info->dlpi_subs) != info->dlpi_subs) modules.seen_.clear();
    if (modules.seen_.insert(module).second) modules.new_.push_back(std::move(module));
    return 0;
  }

  std::mutex mutex_;
  std::set<Module> seen_;
  std::vector<Module> new_;
  uint64_t closed_ = 0;
};

}  // namespace

std::vector<Module> new_modules() {
  static auto& modules = *new Modules;
  return modules.take_new();
}

}  // namespace warpsan::preload
