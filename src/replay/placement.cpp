#include "replay/placement.h"

#include <algorithm>

#include "memory/host_view.h"
#include "replay/obstacle.h"
#include "replay/pointers.h"

namespace warpsan::replay {

using capture::Buffer;
using findings::ObjectKind;
using findings::Obstacle;

Placement::Placement(const capture::Capture& capture, Programs& programs) : capture_(capture), programs_(programs) {
  const bool follows_pointers = std::ranges::any_of(capture.steps, [&](const capture::Step& step) {
    const auto* kernel = std::get_if<capture::Kernel>(&step);
    return kernel != nullptr &&
           programs.load(capture.codes[kernel->code]).outline(kernel->launch.kernel).follows_pointers;
  });
  try {
    for (const Buffer& buffer : capture.buffers) place(buffer);
  } catch (...) {
    release_all();
    throw;
  }
  for (const Buffer& buffer : capture.buffers) {
    if (buffer.object.freed) {
      programs.memory.release(of(buffer), *buffer.object.freed);
    } else {
      fill(buffer, follows_pointers);
    }
  }
}

Placement::~Placement() { release_all(); }

/// Variables belong to their code.
void Placement::release_all() {
  for (const auto& allocation : placed_) {
    if (allocation->object.name.empty()) programs_.memory.release(*allocation, {});
  }
}

void Placement::place(const Buffer& buffer) {
  findings::Object object = buffer.object;
  object.freed.reset();
  if (object.kind == ObjectKind::registered) object.kind = ObjectKind::pinned;
  const bool is_variable = !object.name.empty();
  auto allocation = is_variable ? programs_.load(capture_.codes[buffer.code]).storage_of(object.name)
                                : programs_.memory.allocate(object);
  if (!allocation && !is_variable) throw Obstructed{Obstacle::too_large};
  if (!allocation || allocation->size() != object.size)
    throw Obstructed{Obstacle::unreadable_code,
                     "it has no variable `" + object.name + "` of the size that the GPU had"};
  by_new_address_[allocation->address] = &buffer;
  placed_.push_back(std::move(allocation));
}

void Placement::fill(const Buffer& buffer, bool follows_pointers) const {
  memory::Allocation& allocation = of(buffer);
  std::memcpy(allocation.data, buffer.before.data(), buffer.before.size());
  if (follows_pointers) {
    for_each_word(buffer.before, [&](uint64_t offset, uint64_t word) {
      const Buffer* target = buffer_at(word);
      const std::optional<uint64_t> pointer = target != nullptr ? moved(word, *target) : programs_.heap.find(word);
      if (pointer) std::memcpy(allocation.data + offset, &*pointer, sizeof word);
    });
  }
  if (capture_.shows_unwritten && buffer.object.name.empty()) {
    memory::absorb_all_but_fresh_words(allocation);
  } else {
    allocation.defined.release();
  }
}

const Buffer* Placement::buffer_at(uint64_t address) const {
  const std::vector<Buffer>& buffers = capture_.buffers;
  if (buffers.empty() || address + kPointerSlack < buffers.front().address) [[likely]]
    return nullptr;
  const auto above = std::ranges::upper_bound(buffers, address, {}, &Buffer::address);
  const uint64_t to_above = above != buffers.end() ? above->address - address : UINT64_MAX;
  const uint64_t past_below =
      above != buffers.begin() ? address - std::min(address, std::prev(above)->end()) : UINT64_MAX;
  if (std::min(to_above, past_below) > kPointerSlack) return nullptr;
  return past_below <= to_above ? &*std::prev(above) : &*above;
}

std::string Placement::parameters_for(const capture::Kernel& kernel, const Outline& outline) const {
  const engine::KernelInfo& info = engine::info(*outline.kernel);
  if (kernel.parameters.size() != info.parameter_bytes)
    throw Obstructed{Obstacle::unreadable_code, "the kernel takes other parameters than it was given"};
  std::set<const Buffer*> given;
  for_each_word(info, kernel.parameters, [&](uint64_t, uint64_t word) { given.insert(buffer_at(word)); });
  std::string parameters = kernel.parameters;
  for_each_word(info, kernel.parameters, [&](uint64_t offset, uint64_t word) {
    const Buffer* target = buffer_at(word);
    // On a GPU the end of one buffer is often the start of the next. No access starts from an end.
    const Buffer* before = buffer_at(word - 1);
    if (target != nullptr && before != nullptr && given.contains(before) && !outline.follows_pointers &&
        !outline.address_parameters.contains(offset))
      target = before;
    word = target != nullptr ? moved(word, *target) : programs_.heap.find(word).value_or(word);
    std::memcpy(&parameters[offset], &word, sizeof word);
  });
  return parameters;
}

uint64_t Placement::on_gpu(uint64_t word) const {
  const auto above = by_new_address_.upper_bound(word + kPointerSlack);
  if (above == by_new_address_.begin()) return word;
  const auto& [address, buffer] = *std::prev(above);
  return word <= address + buffer->object.size + kPointerSlack ? word - address + buffer->address : word;
}

}  // namespace warpsan::replay
