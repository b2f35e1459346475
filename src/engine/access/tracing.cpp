#include "engine/access/tracing.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <string>
#include <tuple>

#include "engine/kernel.h"
#include "engine/run/grid.h"

namespace warpsan::engine {
namespace {

using compile::Access;
using compile::MemoryOrder;
using findings::AccessKind;
using memory::AccessPattern;
using streams::Use;

bool is_global(const Access& access) { return access.space != ptx::Space::shared && access.space != ptx::Space::local; }

bool is_strong(const Access& access) {
  return access.is_volatile || access.order != MemoryOrder::weak || access.kind == AccessKind::atomic;
}

Use use_of(const Access& access) {
  if (access.kind == AccessKind::read) return is_strong(access) ? Use::atomic_read : Use::read;
  return is_strong(access) ? Use::atomic_write : Use::write;
}

bool acquires(const Access& access) {
  return access.kind != AccessKind::write && access.order != MemoryOrder::weak &&
         access.order != MemoryOrder::relaxed && access.order != MemoryOrder::release;
}

/// For each access, whether a __threadfence_system() marks it as a flag: the stores that can follow one, or if there
/// are none, all stores.
std::vector<bool> fenced_stores(const Kernel& kernel) {
  std::vector<compile::BlockId> fences;
  std::vector<bool> follows_fence(kernel.accesses.size());
  for (compile::BlockId block = 0; block < kernel.code.blocks.size(); ++block) {
    for (const compile::Instruction& instruction : kernel.code.blocks[block].instructions) {
      const auto* fence = instruction.as<compile::Fence>();
      if (fence != nullptr && fence->scope == compile::Scope::system) fences.push_back(block);
      if (const auto* access = instruction.as<Access>())
        follows_fence[access->index] = !fences.empty() && fences.back() == block;
    }
  }
  const std::vector<bool> reached = kernel.code.reachable_from(fences);
  std::vector<bool> fenced;
  for (const AccessSite& site : kernel.accesses) {
    const bool is_store = site.access.kind != AccessKind::read && is_global(site.access);
    fenced.push_back(is_store && (follows_fence[fenced.size()] || reached[kernel.block_of(site.pc)]));
  }
  if (!fences.empty() && std::ranges::count(fenced, true) == 0) fenced.flip();
  return fenced;
}

TracedLine line_of(const Kernel& kernel, const AccessSite& site, bool is_fenced) {
  const Access& access = site.access;
  const bool reaches_host = access.is_volatile || (is_strong(access) && access.scope == compile::Scope::system);
  return {.site = is_global(access) ? kernel.code.describe(site.instruction->site) : findings::DeviceSite{},
          .bytes = access.bytes(),
          .use = use_of(access),
          .polls = access.polls || acquires(access),
          .signals = access.kind != AccessKind::read && (reaches_host || is_fenced)};
}

auto key_of(const TracedLine& line) {
  std::string place;
  for (const findings::DeviceFrame& frame : line.site.frames) {
    place += frame.file + ':' + std::to_string(frame.line) + ':' + std::to_string(frame.column) + ' ';
  }
  return std::tuple(place, line.bytes, line.use, line.polls, line.signals);
}

}  // namespace

Exposure exposure_of(findings::ObjectKind kind) {
  using enum findings::ObjectKind;
  if (kind == pinned || kind == registered || kind == managed) return Exposure::host;
  return kind == device_heap || kind == kernel_parameter ? Exposure::none : Exposure::streams;
}

TracedLines::TracedLines(const Kernel& kernel) {
  static std::atomic<uint64_t> last_id = 0;
  const std::vector<bool> fenced = fenced_stores(kernel);
  std::map<decltype(key_of({})), TracedLine*> known;
  for (const AccessSite& site : kernel.accesses) {
    TracedLine line = line_of(kernel, site, fenced[by_access_.size()]);
    TracedLine*& same = known[key_of(line)];
    if (same == nullptr) {
      line.id = ++last_id;
      same = &lines_.emplace_back(std::move(line));
    } else {
      same->site = {.frames = std::move(line.site.frames)};  // It is no longer one instruction.
    }
    by_access_.push_back(same);
  }
}

bool TracedLines::is_worth_tracing(uint64_t blocks) {
  constexpr uint64_t kFirstLaunches = 8, kFewBlocks = 64;
  return ++launches_ <= kFirstLaunches && blocks <= kFewBlocks;
}

[[gnu::noinline]] Trace& Tracer::find(const Kernel& kernel, uint32_t access, const Region& region) {
  const TracedLine& line = kernel.traced_lines->of_access(access);
  const Traces::key_type key{line.id, region.allocation->object.id};
  auto entry = traces.find(key);
  if (entry == traces.end()) {
    entry = traces.emplace(key, Trace{&line, region.allocation, streams::Footprint(region.address)});
  }
  last_by_access_.resize(kernel.accesses.size());
  last_by_access_[access] = &entry->second;
  return entry->second;
}

inline void Tracer::add(const Kernel& kernel, uint32_t access, const Part& part) {
  Trace* last = last_by_access_.empty() ? nullptr : last_by_access_[access];
  const bool is_same = last != nullptr && last->allocation == part.region->allocation;
  Trace& trace = is_same ? *last : find(kernel, access, *part.region);

  const AccessPattern& pattern = part.pattern;
  const uint64_t start = part.region->address + part.offset;
  const uint64_t bytes = trace.line->bytes;
  const auto add_scattered = [&](uint64_t offset, uint64_t count) {
    trace.bytes.add_scattered({start + offset, start + offset + count});
  };
  const uint64_t lanes_from_first = part.lanes >> first_lane(part.lanes);
  const bool has_no_gaps = (lanes_from_first & (lanes_from_first + 1)) == 0;
  if (pattern.shape == AccessPattern::Shape::uniform ||
      (pattern.shape == AccessPattern::Shape::linear && pattern.stride == bytes && has_no_gaps)) {
    trace.bytes.add({start, start + pattern.span + bytes});
  } else if (pattern.shape == AccessPattern::Shape::rows && pattern.stride <= bytes) {
    for (unsigned row = 0; row < kWarpSize; row += AccessPattern::kRowLanes) {
      if (row != 0 && pattern.offsets[row] == pattern.offsets[row - AccessPattern::kRowLanes]) continue;
      add_scattered(pattern.offsets[row], uint64_t{pattern.stride} * (AccessPattern::kRowLanes - 1) + bytes);
    }
  } else {
    for (const unsigned lane : EachLane{part.lanes}) add_scattered(pattern.offsets[lane], bytes);
  }
}

void Tracer::add_bytes(const Kernel& kernel, uint32_t access, const Region& region, streams::Range addresses) {
  find(kernel, access, region).bytes.add(addresses);
}

void trace_access(const isa::Op* op, Warp& warp, const Region* region, uint64_t offset, const AccessPattern& pattern,
                  LaneMask lanes) {
  warp.block->worker->tracer.add(*warp.kernel, op->options, {region, offset, pattern, lanes});
}

}  // namespace warpsan::engine
