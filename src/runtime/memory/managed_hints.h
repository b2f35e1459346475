#pragma once

#include <driver_types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "support/page.h"

namespace warpsan::runtime {

/// What the program has said about the pages of a managed allocation. It is only kept, to be read back.
class ManagedHints {
 public:
  /// A cudaMemLocation, in a form that can be compared.
  using Location = std::pair<int, int>;

  struct Hints {
    bool is_read_mostly = false;
    Location preferred, prefetched;
    uint64_t accessed_by = 0;  ///< A bit for each device.
    bool is_accessed_by_host = false;
  };

  void change(uint64_t address, uint64_t bytes, const std::function<void(Hints&)>& edit) {
    const auto end = split_at((address + bytes + kPage - 1) / kPage);
    for (auto run = split_at(address / kPage); run != end; ++run) edit(run->second);
  }

  /// What holds for every page of the range.
  Hints common(uint64_t address, uint64_t bytes) {
    Hints all = split_at(address / kPage)->second;
    change(address, bytes, [&](const Hints& run) {
      all.is_read_mostly &= run.is_read_mostly;
      if (run.preferred != all.preferred) all.preferred = {};
      if (run.prefetched != all.prefetched) all.prefetched = {};
      all.accessed_by &= run.accessed_by;
      all.is_accessed_by_host &= run.is_accessed_by_host;
    });
    return all;
  }

 private:
  std::map<uint64_t, Hints>::iterator split_at(uint64_t page) {
    return runs_.try_emplace(page, std::prev(runs_.upper_bound(page))->second).first;
  }

  std::map<uint64_t, Hints> runs_{{0, {}}};  ///< By first page.
};

}  // namespace warpsan::runtime
