#include "runtime/schedule/unwritten_ends.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include <cstring>
#include <iterator>
#include <utility>

#include "memory/host_view.h"
#include "runtime/host/python_lines.h"

namespace warpsan::runtime {
namespace {

// Closing pages is slow, and the mistake shows the first time.
constexpr unsigned kMostLaunches = 8;
// Less than this may be the padding of the last struct.
constexpr uint64_t kShortestEnd = 8;

const void* module_of(const void* code) {
  Dl_info info{};
  dladdr(code, &info);
  return info.dli_fbase;
}

/// A copy is no use of a value, and string functions read ahead. A sanitizer may have its own memmove.
bool is_in_c_library(const void* code) {
  const void* module = module_of(code);
  return module == module_of(reinterpret_cast<const void*>(&gnu_get_libc_version)) ||
         module == module_of(reinterpret_cast<const void*>(&std::memmove));
}

}  // namespace

void UnwrittenEnds::open(End& end) {
  if (!end.closed.empty()) guard_.reopen(std::exchange(end.closed, {}));
}

void UnwrittenEnds::after_launch(const std::shared_ptr<memory::Allocation>& allocation) {
  if (allocation->object.kind != findings::ObjectKind::managed || allocation->object.is_piece) return;
  End& end = ends_.try_emplace(allocation->address, End{allocation}).first->second;
  open(end);
  if (end.launches == kMostLaunches) return;
  ++end.launches;
  end.offset = memory::unwritten_end(*allocation);
  if (end.offset != 0 && allocation->size() - end.offset < kShortestEnd) return;
  end.closed =
      streams::Range{allocation->address + end.offset, allocation->address + allocation->size()}.in_units(kPage);
  guard_.close(end.closed);
}

bool UnwrittenEnds::host_accessed(Call& call, uint64_t address, bool writes, const void* code) {
  const auto above = ends_.upper_bound(address);
  if (above == ends_.begin()) return false;
  End& end = std::prev(above)->second;
  const uint64_t page = address / kPage;
  if (page < end.closed.begin || page >= end.closed.end) return false;
  memory::Allocation& allocation = *end.allocation;
  const uint64_t offset = address - allocation.address;
  if (offset < end.offset && steps_left_ != 0) {
    --steps_left_;
    return true;
  }
  open(end);
  if (writes || is_in_c_library(code)) return false;
  if (auto use = memory::read_by_host(allocation, offset)) {
    use->copy = {.stack = stack_of_access(call.runtime().channel)};
    call.runtime().channel.report({std::move(*use)});
    end.launches = kMostLaunches;
  }
  return false;
}

}  // namespace warpsan::runtime
