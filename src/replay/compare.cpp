#include "replay/compare.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compile/address_layout.h"
#include "engine/access/effects.h"
#include "support/scramble.h"

namespace warpsan::replay {
namespace {

using capture::Buffer;
using findings::Effect;
using findings::Word;
using streams::Range;

constexpr uint64_t kWord = 8;
constexpr size_t kMostEqualWords = 1 << 22;  ///< They only give the scale of the values, and their type.

uint64_t bits_at(const void* bytes, uint64_t offset, uint64_t size) {
  uint64_t word = 0;
  std::memcpy(&word, static_cast<const char*>(bytes) + offset, std::min(kWord, size - offset));
  return word;
}

struct Store {
  const Emulation::Launched* kernel;
  engine::Trace* trace;

  bool covers(Range addresses) const {
    bool found = false;
    trace->bytes.for_each_segment([&](uint64_t segment, const streams::SegmentBytes& bytes) {
      const Range part = streams::part_in(addresses, segment);
      if (!part.empty()) found |= !bytes.first_overlap(streams::SegmentBytes(part)).empty();
    });
    return found;
  }

  Effect effect() const {
    Effect described;
    engine::describe_store(described, *kernel->outline.kernel, *trace->line);
    return described;
  }
};

std::vector<Store> stores_to(const memory::Allocation& allocation, Emulation& emulation) {
  std::vector<Store> stores;
  for (Emulation::Launched& kernel : emulation.launched) {
    for (auto& [key, trace] : (*kernel.execution)->traces()) {
      if (trace.allocation == &allocation && writes(trace.line->use)) stores.push_back({&kernel, &trace});
    }
  }
  return stores;
}

class BufferComparison {
 public:
  BufferComparison(const Buffer& buffer, Emulation& emulation, Heap& heap)
      : buffer_(buffer),
        heap_(heap),
        on_gpu_(*buffer.after),
        placement_(emulation.placement),
        allocation_(placement_.of(buffer)),
        stores_(stores_to(allocation_, emulation)) {
    if (stores_.empty()) return;
    const Effect store = stores_.back().effect();
    element_ = {store.type, std::max(store.element_bytes, 1U)};
  }

  std::optional<Mismatch> run() {
    bool differs = false;
    std::vector<Word> theirs, ours;
    for (uint64_t offset = 0, size = buffer_.object.size; offset < size; offset += kWord) {
      const uint64_t gpu = bits_at(on_gpu_.data(), offset, size), emulated = comparable(offset, gpu);
      differs |= gpu != emulated;
      if (gpu == emulated && theirs.size() >= kMostEqualWords) continue;
      const auto written = static_cast<uint8_t>((1U << std::min(kWord, size - offset)) - 1);
      theirs.push_back({offset, gpu, written});
      ours.push_back({offset, emulated, written});
    }
    if (!differs) return std::nullopt;
    Mismatch mismatch{&buffer_, findings::compare_values(theirs, ours, element_)};
    mismatch.values.compared = buffer_.object.size / mismatch.values.element_bytes;
    const uint64_t offset = mismatch.values.shown.front().offset, address = allocation_.address + offset;
    mismatch.is_undefined = !allocation_.defined.is_defined(offset);
    for (const Store& store : stores_) {
      if (!store.covers({address, address + mismatch.values.element_bytes})) continue;
      if (std::exchange(mismatch.writer, store.kernel) != store.kernel) mismatch.stores.clear();
      mismatch.stores.push_back(store.trace->line->site);
    }
    return mismatch;
  }

 private:
  /// The emulator's word, with the GPU's bytes wherever a difference means nothing.
  uint64_t comparable(uint64_t offset, uint64_t gpu) const {
    const uint64_t size = buffer_.object.size;
    uint64_t word = bits_at(allocation_.data, offset, size);
    if (word == gpu || placement_.on_gpu(word) == gpu) [[likely]]
      return gpu;
    if (compile::may_be_global_address(word) && heap_.pair(word, gpu)) return gpu;
    // The host goes on running, and may write its own memory.
    const bool is_hosts = buffer_.object.kind != findings::ObjectKind::device && buffer_.object.name.empty();
    const uint64_t before = bits_at(buffer_.before.data(), offset, size);
    const auto take_gpus = [&](uint64_t mask) { word = (word & ~mask) | (gpu & mask); };
    for (uint64_t byte = 0; byte < std::min(kWord, size - offset); ++byte) {
      const memory::Definedness& defined = allocation_.defined;
      if (defined.is_defined(offset + byte)) continue;
      const memory::Taint taint = defined.taint_at(offset + byte);
      if (taint.store != 0 && !taint.computed) take_gpus(uint64_t{0xFF} << 8 * byte);
    }
    if (is_hosts && word == before && !is_stored(offset)) return gpu;
    if (element_.type == Effect::Type::f64 && std::isnan(std::bit_cast<double>(word)) &&
        std::isnan(std::bit_cast<double>(gpu)))
      return gpu;
    for (const unsigned shift : {0, 32}) {
      const auto is_nan = [&](uint64_t bits) {
        return std::isnan(std::bit_cast<float>(static_cast<uint32_t>(bits >> shift)));
      };
      if (element_.type == Effect::Type::f32 && is_nan(word) && is_nan(gpu)) take_gpus(uint64_t{UINT32_MAX} << shift);
    }
    return word;
  }

  bool is_stored(uint64_t offset) const {
    const uint64_t address = allocation_.address + offset;
    return std::ranges::any_of(stores_, [&](const Store& store) { return store.covers({address, address + kWord}); });
  }

  const Buffer& buffer_;
  Heap& heap_;
  const std::string& on_gpu_;
  const Placement& placement_;
  const memory::Allocation& allocation_;
  std::vector<Store> stores_;
  findings::ElementType element_;
};

}  // namespace

std::vector<Mismatch> compare(const capture::Capture& capture, Emulation& emulation, Heap& heap) {
  std::vector<Mismatch> mismatches;
  for (const Buffer& buffer : capture.buffers) {
    if (!buffer.after || buffer.object.freed) continue;
    if (std::memcmp(emulation.placement.of(buffer).data, buffer.after->data(), buffer.object.size) == 0) continue;
    if (auto mismatch = BufferComparison(buffer, emulation, heap).run()) mismatches.push_back(std::move(*mismatch));
  }
  return mismatches;
}

uint64_t digest_of(const Buffer& buffer, const Emulation& emulation) {
  const Placement& placement = emulation.placement;
  uint64_t digest = 0;
  for (uint64_t offset = 0; offset < buffer.object.size; offset += kWord)
    digest = scramble(digest + placement.on_gpu(bits_at(placement.of(buffer).data, offset, buffer.object.size)) + 1);
  return digest;
}

}  // namespace warpsan::replay
