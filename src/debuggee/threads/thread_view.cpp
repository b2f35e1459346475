#include "debuggee/threads/thread_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "compile/address_layout.h"
#include "compile/linker.h"
#include "debuggee/threads/bounds.h"
#include "engine/run/grid.h"
#include "memory/host_view.h"
#include "support/text.h"

namespace warpsan::debuggee {
namespace {

using compile::LocalAddress;
using compile::Note;
using compile::Window;
using findings::ObjectKind;
using values::Bytes;
using values::Error;
using values::Word;

constexpr char kUndefinedByte = '\xFF';

Frame frame_numbered(const Lane& lane, uint32_t number) {
  const std::vector<Frame> frames = lane.frames();
  if (number >= frames.size()) throw Error("that frame is the host's; for its variables, use `warpsan gdb`");
  return frames[number];
}

bool is_live(const engine::Kernel& kernel, compile::Reg reg, uint32_t pc) {
  const compile::BlockId block = kernel.block_of(pc);
  for (; pc < kernel.ops.size() && kernel.block_of(pc) == block; ++pc) {
    if (std::ranges::count(kernel.instruction(pc).sources, reg) != 0) return true;
    if (std::ranges::count(kernel.instruction(pc).results, reg) != 0) return false;
  }
  return std::ranges::any_of(kernel.code.blocks[block].successors(), [&](compile::BlockId next) {
    return std::ranges::binary_search(kernel.code.blocks[next].live_in, reg);
  });
}

/// `region` is room for one that the target may point to.
engine::Target target_of(const Spot& spot, engine::Region& region) {
  if (!spot.allocation) return {spot.shared, spot.offset};
  region = {.data = spot.allocation->data, .defined = &spot.allocation->defined};
  return {&region, spot.offset};
}

std::string_view name_of(ObjectKind kind) {
  if (kind == ObjectKind::managed) return "managed";
  if (kind == ObjectKind::pinned || kind == ObjectKind::registered) return "pinned";
  if (kind == ObjectKind::constant_variable) return "constant";
  return kind == ObjectKind::kernel_parameter ? "parameter" : "global";
}

/// Empty if the bytes are inside.
std::string straying(int64_t offset, uint64_t size, uint64_t object_size) {
  if (offset < 0) return fmt::format("{} bytes before the start", -offset);
  if (static_cast<uint64_t>(offset) >= object_size)
    return offset == static_cast<int64_t>(object_size) ? "just past the end"
                                                       : fmt::format("{} bytes past the end", offset - object_size);
  return size > object_size - offset ? "partly past the end" : "";
}

void require_inside(int64_t offset, uint64_t size, uint64_t object_size, std::string_view memory) {
  if (const std::string where = straying(offset, size, object_size); !where.empty())
    throw Error(fmt::format("{} of {} bytes of {} memory", where, object_size, memory));
}

}  // namespace

ThreadView::ThreadView(const Lane& lane, uint32_t frame) : ThreadView(lane, frame_numbered(lane, frame)) {}

std::optional<Word> ThreadView::read_register(uint32_t index) const {
  std::optional<Word> word =
      lane_.kept == nullptr ? read_at_full_speed(index)
                            : lane_.kept->get(frame_.call_depth,
                                              lane_.twin.slot_of(frame_.context, {Note::Of::reg, index}), lane_.number);
  if (word && lane_.twin.body_of(frame_.context).registers[index].type == ptx::Type::pred) word->bits &= 1;
  return word;
}

/// Such a warp stands at the start of a basic block, and has only the registers that it will read again.
std::optional<Word> ThreadView::read_at_full_speed(uint32_t index) const {
  const engine::Warp& warp = lane_.warp;
  const engine::Kernel& kernel = *warp.kernel;
  const compile::BlockId block = kernel.block_of(lane_.pc);
  const uint32_t goes_on_at = lane_.pc == kernel.start_of(block) ? lane_.pc : kernel.after(lane_.pc);
  const ptx::Register* declared = &lane_.twin.body_of(frame_.context).registers[index];
  for (const compile::Reg reg : kernel.code.blocks[kernel.block_of(goes_on_at)].live_in) {
    if (kernel.reg(reg).declared != declared || frame_.call_depth != call_depth(warp, lane_.number)) continue;
    const engine::LaneValue value = warp.read(reg, lane_.number);
    return Word{value.bits, value.undefined.bits};
  }
  const auto known = IndexBounds(warp.block->launch(), scope()).of_register(index, {lane_.thread(), lane_.thread()});
  return known && known->low == known->high ? std::optional(Word{static_cast<uint64_t>(known->low)}) : std::nullopt;
}

std::optional<uint64_t> ThreadView::read_special(std::string_view name) const {
  const engine::Warp& warp = lane_.warp;
  if (name == "%laneid") return lane_.number;
  if (name == "%warpid") return warp.index;
  if (name == "%dynamic_smem_size") return warp.block->launch().dynamic_shared_bytes;
  if (name == "%cluster_ctarank") return warp.block->rank;
  const auto known = special_in(name, warp.block->launch(), {lane_.thread(), lane_.thread()});
  return known ? std::optional<uint64_t>(known->low) : std::nullopt;
}

Bytes ThreadView::read_pieces(Note first, uint64_t size) const {
  Bytes bytes;
  for (uint32_t slot = lane_.twin.slot_of(frame_.context, first); bytes.data.size() < size; ++slot) {
    const Word word = lane_.kept->get(frame_.call_depth, slot, lane_.number);
    const size_t count = std::min<uint64_t>(sizeof word.bits, size - bytes.data.size());
    bytes.data.append(reinterpret_cast<const char*>(&word.bits), count);
    bytes.undefined.append(reinterpret_cast<const char*>(&word.undefined), count);
  }
  return bytes;
}

std::optional<Bytes> ThreadView::read_parameter(uint32_t index) const {
  const ptx::Function& function = *context().function;
  if (function.is_kernel) {
    const auto [offset, size] = lane_.twin.plain.info.parameters[index];
    return Bytes{{reinterpret_cast<const char*>(&lane_.warp.block->worker->grid.parameters[offset]), size}};
  }
  if (lane_.kept == nullptr) return std::nullopt;
  Note first{Note::Of::parameter};
  for (uint32_t before = 0; before < index; ++before) first.index += pieces_of(function.parameters[before]);
  return read_pieces(first, function.parameters[index].size);
}

std::optional<Bytes> ThreadView::read_result() const {
  const std::vector<ptx::Variable>& results = context().function->results;
  if (results.empty() || frame_.function != context().function->name) return std::nullopt;
  return read_pieces({Note::Of::result}, results.front().size);
}

Spot ThreadView::locate(uint64_t address, uint64_t size) const {
  const engine::Warp& warp = lane_.warp;
  if (compile::window_of(address) == Window::local) {
    const LocalAddress local = LocalAddress::decode(address);
    require_inside(local.frame + local.offset, size, warp.storage->stack.bytes_per_lane(), "local");
    return {.offset = static_cast<uint64_t>(local.frame + local.offset)};
  }
  if (compile::window_of(address) == Window::shared) {
    if (const engine::Region* region = warp.block->shared.find(static_cast<uint32_t>(address), true)) {
      require_inside(static_cast<int64_t>(address - region->address), size, region->size, "shared");
      return {.shared = region, .offset = address - region->address};
    }
  }
  std::shared_ptr<memory::Allocation> allocation = warp.kernel->memory.nearest(address);
  if (!allocation) throw Error(fmt::format("no device memory at {:#x}", address));
  if (!allocation->live) throw Error("memory that has been freed");
  const uint64_t offset = address - allocation->address;
  require_inside(static_cast<int64_t>(offset), size, allocation->size(), name_of(allocation->object.kind));
  return {std::move(allocation), nullptr, offset};
}

Bytes ThreadView::read_memory(uint64_t address, uint64_t size) const {
  const Spot spot = locate(address, size);
  engine::Region region;
  const engine::Target target = target_of(spot, region);
  const memory::Definedness& defined = target.definedness(lane_.warp);
  Bytes bytes;
  for (uint64_t done = 0; done < size; ++done) {
    const uint64_t byte = target.byte(lane_.number, done);
    if (spot.allocation && !defined.is_defined(byte) && (done == 0 || byte % 4 == 0))
      memory::absorb_host_writes_near(*spot.allocation, byte);
    bytes.data += static_cast<char>(target.data(lane_.warp)[byte]);
    bytes.undefined += defined.is_defined(byte) ? '\0' : kUndefinedByte;
  }
  return bytes;
}

void ThreadView::write_memory(uint64_t address, std::string_view bytes) {
  const Spot spot = locate(address, bytes.size());
  if (spot.allocation && is_in_replay) throw Error("the launch has ended, so its global memory cannot be changed");
  engine::Region region;
  const engine::Target target = target_of(spot, region);
  for (uint64_t done = 0; done < bytes.size(); ++done) {
    const uint64_t byte = target.byte(lane_.number, done);
    target.data(lane_.warp)[byte] = static_cast<std::byte>(bytes[done]);
    target.definedness(lane_.warp).define(byte, 1);
  }
}

void ThreadView::write_register(uint32_t index, uint64_t bits) {
  if (lane_.kept == nullptr) throw Error("this block runs at full speed; `rewind` it first");
  if (frame_.call_depth != call_depth(lane_.warp, lane_.number))
    throw Error("a caller's registers are set aside until the call returns");
  const uint32_t slot = lane_.twin.slot_of(frame_.context, {Note::Of::reg, index});
  const std::optional<compile::Reg> reg = lane_.twin.variable_register(slot);
  if (!reg)
    throw Error("of what is in registers, only a -G build's numbers can be changed: no pointers or temporaries");
  const bool is_predicate = lane_.twin.body_of(frame_.context).registers[index].type == ptx::Type::pred;
  lane_.kept->set(frame_.call_depth, slot, lane_.number, bits);
  // Otherwise its slot may hold another register by now.
  if (is_live(*lane_.warp.kernel, *reg, pc_of(lane_.warp, lane_.number)))
    lane_.warp.write(*reg, lane_.number, {is_predicate && bits != 0 ? ~0U : bits});
}

/// The function's local variables have their objects in the order of their declarations, each followed by the source
/// variables in it. Parameters whose addresses are taken come last.
std::optional<ThreadView::Extent> ThreadView::find_in_frame(const ptx::Variable& variable, uint64_t offset) const {
  const auto& declared = lane_.twin.body_of(frame_.context).variables;
  auto before = std::count_if(declared.data(), &variable, [](auto& each) { return each.space == ptx::Space::local; });
  const std::vector<compile::LocalObject>& objects = lane_.twin.plain.code.local_objects;
  std::optional<uint32_t> whole, found;
  for (uint32_t index = 0; index < objects.size(); ++index) {
    const compile::LocalObject& object = objects[index];
    if (object.context != frame_.context || object.is_dynamic) continue;
    if (object.variable == nullptr && before-- == 0) found = whole = index;
    if (object.variable != nullptr && object.variable->symbol == variable.name && object.variable->offset == offset)
      found = index;
  }
  if (!whole || !found) return std::nullopt;
  const uint32_t start = objects[*whole].begin + offset;
  return Extent{LocalAddress{frame_.stack_start, *found, start}.encode(), objects[*whole].end - start};
}

std::optional<ThreadView::Extent> ThreadView::find_symbol(std::string_view symbol, uint64_t offset) const {
  const engine::Kernel& plain = lane_.twin.plain;
  const auto& declared = lane_.twin.body_of(frame_.context).variables;
  const auto own = std::ranges::find(declared, symbol, &ptx::Variable::name);
  const ptx::Variable* variable = own != declared.end() ? &*own : plain.linker->find_variable(context().module, symbol);
  if (variable == nullptr) return std::nullopt;
  if (variable->space == ptx::Space::local) return find_in_frame(*variable, offset);
  const auto from = [&](uint64_t address, uint64_t size) {
    return Extent{address + offset, size - std::min(offset, size)};
  };
  if (variable->space == ptx::Space::global || variable->space == ptx::Space::constant) {
    const std::shared_ptr<memory::Allocation> storage = plain.linker->storage(*variable);
    return from(storage->address, storage->size());
  }
  const auto& arrays = plain.code.shared_arrays;
  const auto array =
      variable->size == 0 ? arrays.begin() : std::ranges::find(arrays, symbol, &compile::SharedArray::name);
  if (variable->space != ptx::Space::shared || array == arrays.end()) return std::nullopt;
  const engine::Region* region =
      lane_.warp.block->shared.find(compile::SharedAddress::of_array(array - arrays.begin()), true);
  return from(region->address, region->size);
}

const values::Value* ThreadView::find_in_history(std::string_view name) const {
  if (history == nullptr) return nullptr;
  const size_t number = name.empty() || name == "$" ? history->size() - name.size() : whole_number(name).value_or(0);
  return number - 1 < history->size() && !(*history)[number - 1].twin.expired() ? &(*history)[number - 1].value
                                                                                : nullptr;
}

uint64_t ThreadView::generic_address(ptx::Space space, uint64_t address) const {
  return space == ptx::Space::shared ? compile::window_base(Window::shared) + static_cast<uint32_t>(address) : address;
}

std::string ThreadView::describe_address(uint64_t address) const {
  const auto in = [&](std::string_view memory, uint64_t start, uint64_t size) {
    const std::string where = straying(static_cast<int64_t>(address - start), 1, size);
    return where.empty() ? fmt::format("{}, byte {} of {}", memory, address - start, size)
                         : fmt::format("{}, {}", memory, where);
  };
  if (compile::window_of(address) == Window::local) return "local";
  if (compile::window_of(address) == Window::shared) {
    const engine::Region* region = lane_.warp.block->shared.find(static_cast<uint32_t>(address), true);
    return region != nullptr ? in("shared", region->address, region->size) : "";
  }
  const std::shared_ptr<memory::Allocation> allocation = lane_.twin.plain.memory.nearest(address);
  if (!allocation) return {};
  const std::string_view memory = name_of(allocation->object.kind);
  return allocation->live ? in(memory, allocation->address, allocation->size()) : fmt::format("{}, freed", memory);
}

}  // namespace warpsan::debuggee
