#include "debuggee/history/authors.h"

#include <algorithm>

#include "debuggee/twin.h"

namespace warpsan::debuggee {
namespace {

using remote::Writer;

Writer describe(const LaunchName& launch, const WriteLog::Store& store) {
  Writer writer{.kind = Writer::Kind::thread,
                .thread = {store.block, launch.info.block.position_of(store.thread)},
                .launch = launch.info,
                .launch_number = launch.number};
  if (const std::shared_ptr<Twin> twin = launch.twin.lock()) {
    const engine::AccessSite& site = twin->plain.accesses[store.access];
    writer.site = twin->plain.code.describe(site.instruction->site);
    writer.is_atomic = site.access.kind == findings::AccessKind::atomic;
  }
  return writer;
}

}  // namespace

Authors::Authors(uint64_t offset, uint64_t size)
    : offset_(offset), size_(size), unknown_(std::min(size, kMostBytes)), authors_(unknown_, kUnknown) {}

void Authors::claim(uint64_t begin, uint64_t end) {
  for (uint64_t byte = begin; byte < end; ++byte) {
    if (authors_[byte] != kUnknown) continue;
    authors_[byte] = writers_.size() - 1;
    --unknown_;
  }
}

void Authors::add(const LaunchName& launch, std::span<const WriteLog* const> logs) {
  const uint64_t end = offset_ + authors_.size();
  std::vector<WriteLog::Store> last;
  uint64_t forgotten_until = 0;
  for (const WriteLog* log : logs) {
    forgotten_until = std::max(forgotten_until, log->forgotten_until());
    log->for_each(offset_, end, [&](const WriteLog::Store& store) {
      last.resize(authors_.size());
      for (uint64_t byte = std::max(store.offset, offset_); byte < std::min(store.offset + store.bytes, end); ++byte) {
        if (store.time >= last[byte - offset_].time) last[byte - offset_] = store;
      }
    });
  }
  const WriteLog::Store* previous = nullptr;
  for (uint64_t byte = 0; byte < last.size(); ++byte) {
    const WriteLog::Store& store = last[byte];
    if (authors_[byte] != kUnknown || store.time <= forgotten_until) continue;
    if (previous == nullptr || previous->time != store.time || previous->offset != store.offset)
      writers_.push_back(describe(launch, store));
    previous = &store;
    claim(byte, byte + 1);
  }
  if (forgotten_until != 0) add_forgotten();
}

void Authors::add(const HostWrite& write) {
  writers_.push_back({.kind = Writer::Kind::host_call, .call = write.call});
  for (uint64_t byte = 0; byte < authors_.size(); ++byte) {
    if (write.covers(offset_ + byte)) claim(byte, byte + 1);
  }
}

void Authors::add_forgotten() {
  writers_.push_back({.kind = Writer::Kind::forgotten});
  claim(0, authors_.size());
}

remote::History Authors::finish() const {
  remote::History history{.size = size_, .is_cut_short = size_ > authors_.size()};
  for (uint64_t byte = 0; byte < authors_.size(); ++byte) {
    if (byte == 0 || authors_[byte] != authors_[byte - 1]) {
      if (history.writers.size() == kMostWriters) {
        history.is_cut_short = true;
        break;
      }
      history.writers.push_back(writers_[authors_[byte]]);
      history.writers.back().begin = byte;
    }
    history.writers.back().end = byte + 1;
  }
  return history;
}

}  // namespace warpsan::debuggee
