#include "preload/jit/wrapping.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>

#include "runtime/call.h"
#include "runtime/host/elf_file.h"
#include "support/page.h"

namespace warpsan::preload {
namespace {

using runtime::address_of;
using runtime::as_pointer;

using Redirections = std::map<uint64_t, uint64_t>;

/// "nvJitLinkCreate" for "__nvJitLinkCreate_13_0".
std::string_view without_version(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name.substr(0, name.find('_'));
}

/// Null if the function is no longer in the table of exports.
Elf64_Sym* export_at(uint64_t address) {
  Dl_info info{};
  void* symbol = nullptr;
  const bool is_found = dladdr1(as_pointer(address), &info, &symbol, RTLD_DL_SYMENT) != 0;
  return is_found && address_of(info.dli_saddr) == address ? static_cast<Elf64_Sym*>(symbol) : nullptr;
}

bool make_writable(const void* data) {
  return mprotect(as_pointer(address_of(data) / kPage * kPage), kPage, PROT_READ | PROT_WRITE) == 0;
}

/// Changes the addresses that the loader has already given to one module.
int relink(dl_phdr_info* module, size_t /*size*/, void* argument) {
  const auto& redirections = *static_cast<const Redirections*>(argument);
  const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return 0;
  std::map<int64_t, uint64_t> tags;
  for (const auto* entry = as_pointer<const Elf64_Dyn*>(module->dlpi_addr + dynamic->p_vaddr); entry->d_tag != DT_NULL;
       ++entry) {
    tags[entry->d_tag] = entry->d_un.d_val;
  }
  for (const auto& [start, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    if (tags[start] < module->dlpi_addr) continue;  // The loader makes these absolute where it has used them.
    for (const Elf64_Rela& link :
         std::span(as_pointer<const Elf64_Rela*>(tags[start]), tags[size] / sizeof(Elf64_Rela))) {
      const uint32_t type = ELF64_R_TYPE(link.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) continue;
      auto* slot = as_pointer<uint64_t*>(module->dlpi_addr + link.r_offset);
      const auto found = redirections.find(*slot);
      if (found != redirections.end() && make_writable(slot)) *slot = found->second;
    }
  }
  return 0;
}

}  // namespace

Originals& wrapped_library(size_t index) {
  static auto& all = *new std::array<Originals, kMostWrappedLibraries>;
  return all.at(index);
}

std::string Originals::output(const std::string& name, void* handle) const {
  size_t size = 0;
  if ((*this)(name + "Size", handle, &size) != 0 || size == 0) return {};
  std::string bytes(size, '\0');
  return (*this)(name, handle, bytes.data()) == 0 ? bytes : "";
}

int Originals::answer(std::string_view name, void* handle, size_t* size, const std::string& ours) const {
  if (ours.empty() || size == nullptr) return (*this)(name, handle, size);
  *size = ours.size();
  return 0;
}

int Originals::answer(std::string_view name, void* handle, char* buffer, const std::string& ours) const {
  if (ours.empty() || buffer == nullptr) return (*this)(name, handle, buffer);
  ours.copy(buffer, ours.size());
  return 0;
}

void wrap(const Module& library, std::span<const Wrapper> wrappers) {
  construct_this_library();
  size_t index = 0;
  for (; !wrapped_library(index).path.empty() && wrapped_library(index).path != library.name; ++index) {
    if (index + 1 == kMostWrappedLibraries) return;  // Its cubins will be reported as having no PTX.
  }
  Originals& originals = wrapped_library(index);
  originals.path = library.name;

  Redirections redirections;
  const runtime::ElfFile file(library.name.c_str());
  for (const Elf64_Sym& symbol : file.symbols()) {
    const std::string_view name = without_version(file.name_of(symbol));
    if (!name.starts_with("nv") || symbol.st_shndx == SHN_UNDEF) continue;
    const uint64_t address = library.base + symbol.st_value;
    originals.functions[std::string(name)] = as_pointer(address);
    const auto wrapper = std::ranges::find(wrappers, name, &Wrapper::name);
    Elf64_Sym* exported = wrapper != wrappers.end() ? export_at(address) : nullptr;
    if (exported == nullptr) continue;
    const uint64_t target = redirections[address] = address_of(wrapper->for_library.at(index));
    patch(library, {{.address = address_of(exported), .size = sizeof *exported}},
          [&] { exported->st_value = target - library.base; });
  }
  if (!redirections.empty()) dl_iterate_phdr(relink, &redirections);
}

}  // namespace warpsan::preload
