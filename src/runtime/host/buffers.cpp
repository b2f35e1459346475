#include "runtime/host/buffers.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "runtime/host/elf_file.h"
#include "support/page.h"

namespace warpsan::runtime {
namespace {

using What = findings::Pointee::What;

/// No local variable reaches as far as its function's return address.
std::optional<HostBuffer> find_on_stack(uint64_t address, StackCache& stacks) {
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (address < here) return std::nullopt;
  const std::vector<uintptr_t>& slots = stacks.current().return_slots;
  const auto above = std::ranges::upper_bound(slots, address);
  // A gap of this size lies between two stacks, such as a coroutine's and its thread's.
  constexpr uint64_t kLargestFrame = 8 << 20;
  if (above == slots.begin() || above == slots.end() || *above - *std::prev(above) > kLargestFrame) return std::nullopt;
  return HostBuffer{What::host_stack, *above - address};
}

/// The global and static variables of one executable or library.
class Variables {
 public:
  explicit Variables(const char* loaded_name) : file_(loaded_name) {
    for (const Elf64_Sym& symbol : file_.symbols()) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size != 0) by_address_.push_back(&symbol);
    }
    std::ranges::sort(by_address_, {}, [](const auto* symbol) { return std::pair(symbol->st_value, symbol->st_size); });
  }

  HostBuffer find(uint64_t offset) const {
    const auto above = std::ranges::upper_bound(by_address_, offset, {}, &Elf64_Sym::st_value);
    if (above == by_address_.begin()) return {};
    const Elf64_Sym& symbol = **std::prev(above);
    const uint64_t end = symbol.st_value + symbol.st_size;
    return offset < end ? HostBuffer{What::host_variable, end - offset, file_.name_of(symbol)} : HostBuffer{};
  }

 private:
  ElfFile file_;
  std::vector<const Elf64_Sym*> by_address_;
};

std::optional<HostBuffer> find_variable(uint64_t address) {
  static auto& by_module = *new std::map<std::string, Variables, std::less<>>;
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return std::nullopt;
  const link_map& module = *found.dlfo_link_map;
  return by_module.try_emplace(module.l_name, module.l_name).first->second.find(address - module.l_addr);
}

/// What glibc's malloc keeps in front of each block. A block in the heap also owns the next one's `previous_size`.
struct Chunk {
  static constexpr uint64_t kPreviousInUse = 1, kMapped = 2, kFlags = 7;
  static constexpr uint64_t kSmallest = 32;

  uint64_t previous_size;
  uint64_t size_and_flags;

  /// These bytes lie between the blocks, where a sanitizer allows no read.
  [[gnu::no_sanitize_address]] static Chunk at(uint64_t address) {
    const auto* words = reinterpret_cast<const uint64_t*>(address);
    return {words[0], words[1]};
  }
  uint64_t size() const { return size_and_flags & ~kFlags; }
};

uint64_t start_of_heap() {
  static const uint64_t start = [] {
    constexpr int kFieldsBefore = 44;  // proc(5): start_brk is field 47, and the command's name is field 2.
    std::string text;
    std::getline(std::ifstream("/proc/self/stat"), text, '\0');
    size_t position = text.rfind(')');
    for (int field = 0; field <= kFieldsBefore && position != std::string::npos; ++field) {
      position = text.find(' ', position + 1);
    }
    return position == std::string::npos ? 0 : std::strtoull(&text[position], nullptr, 10);
  }();
  return start;
}

/// Data can look like a header. Only walking the heap from its start proves that a block begins here.
bool begins_a_chunk(uint64_t wanted) {
  uint64_t chunk = start_of_heap();
  while (chunk < wanted && Chunk::at(chunk).size() >= Chunk::kSmallest && Chunk::at(chunk).size() <= wanted - chunk) {
    chunk += Chunk::at(chunk).size();
  }
  return chunk == wanted;
}

std::optional<HostBuffer> find_in_heap(uint64_t address, uint64_t wanted) {
  const auto end = reinterpret_cast<uintptr_t>(sbrk(0));
  if (start_of_heap() == 0 || address < start_of_heap() + sizeof(Chunk) || address >= end) return std::nullopt;
  HostBuffer buffer{What::host_heap};
  if (address % sizeof(Chunk) != 0) return buffer;
  const uint64_t chunk = address - sizeof(Chunk);
  const uint64_t size = Chunk::at(chunk).size();
  if (size < Chunk::kSmallest || size % sizeof(Chunk) != 0 || size > end - address) return buffer;
  const uint64_t room = size - sizeof(uint64_t);
  const bool in_use = (Chunk::at(chunk + size).size_and_flags & Chunk::kPreviousInUse) != 0;
  if (room < wanted && in_use && begins_a_chunk(chunk)) buffer.room = room;
  return buffer;
}

/// malloc gives a large block whole pages of its own.
std::optional<HostBuffer> find_mapped_block(uint64_t address) {
  if (address % kPage != sizeof(Chunk)) return std::nullopt;
  const Chunk chunk = Chunk::at(address - sizeof(Chunk));
  constexpr uint64_t kSmallestMapped = 128 << 10;
  if (chunk.previous_size != 0 || chunk.size_and_flags % kPage != Chunk::kMapped || chunk.size() < kSmallestMapped) {
    return std::nullopt;
  }
  return HostBuffer{What::host_heap, chunk.size() - sizeof(Chunk)};
}

}  // namespace

HostBuffer find_host_buffer(uint64_t address, uint64_t wanted, StackCache& stacks) {
  if (const auto buffer = find_in_heap(address, wanted)) return *buffer;
  if (const auto buffer = find_variable(address)) return *buffer;
  if (const auto buffer = find_on_stack(address, stacks)) return *buffer;
  return find_mapped_block(address).value_or(HostBuffer{});
}

}  // namespace warpsan::runtime
