#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <vector>

#include "engine/inspector.h"
#include "findings/finding.h"

namespace warpsan::engine {

/// What one worker has found in a launch. A repeat costs a lookup and builds no string.
class FindingLog {
 public:
  struct Key {
    uint32_t pc = 0;
    uint32_t problem = 0;
    uint64_t object = 0;

    auto operator<=>(const Key&) const = default;
  };

  /// Gives the evidence for this key. The first time, it is what `make` returns. `ends_launch` marks a trap's cause.
  template <class Make>
  auto& find_or_add(Key key, uint64_t block, bool ends_launch, Make make) {
    using Evidence = decltype(make());
    auto found = entries_.find({&kTag<Evidence>, key, ends_launch});
    if (found == entries_.end()) {
      found = entries_.emplace(FullKey{&kTag<Evidence>, key, ends_launch}, Entry{block, entries_.size(), make()}).first;
      if (inspector != nullptr) inspector->found(found->second.evidence, block);
    }
    return std::get<Evidence>(found->second.evidence);
  }

  /// Takes in another worker's findings. Of two with one key, that of the lower block gives the example.
  void absorb(FindingLog& other);

  /// In an order that does not depend on how blocks were spread over workers. Blocks after `last_block` are left out,
  /// since whether they ran before a trap is a matter of timing.
  std::vector<findings::Evidence> take(uint64_t last_block);

  Inspector* inspector = nullptr;

 private:
  template <class Evidence>
  static inline char kTag = 0;  // NOLINT(readability-identifier-naming): only its address is used.

  struct FullKey {
    const void* type;
    Key key;
    bool ends_launch;

    auto operator<=>(const FullKey&) const = default;
  };

  struct Entry {
    uint64_t block;
    size_t sequence;
    findings::Evidence evidence;
  };

  std::map<FullKey, Entry> entries_;
};

}  // namespace warpsan::engine
