#include "streams/footprint.h"

#include <utility>

namespace warpsan::streams {

void Footprint::start_run(Range range) {
  split_into_pages(std::exchange(run_, range), [&](uint64_t page, Range part) {
    const uint64_t index = (page - first_page_) / kGroupPages;
    if (index >= groups_.size()) groups_.resize(index + 1);
    if (!groups_[index]) groups_[index] = std::make_unique<Group>();
    (*groups_[index])[(page - first_page_) % kGroupPages].add(part);
  });
}

void Footprint::for_each_page(const std::function<void(uint64_t, const PageBytes&)>& visit) {
  if (groups_.empty()) {
    split_into_pages(run_, [&](uint64_t page, Range part) { visit(page, PageBytes(part)); });
    return;
  }
  start_run({});
  for (uint64_t index = 0; index < groups_.size(); ++index) {
    if (!groups_[index]) continue;
    uint64_t page = first_page_ + index * kGroupPages;
    for (const PageBytes& bytes : *groups_[index]) {
      if (!bytes.empty()) visit(page, bytes);
      ++page;
    }
  }
}

}  // namespace warpsan::streams
