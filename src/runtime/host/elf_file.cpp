#include "runtime/host/elf_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

namespace warpsan::runtime {
namespace {

const char* openable(const char* loaded_name) { return loaded_name[0] == '\0' ? "/proc/self/exe" : loaded_name; }

}  // namespace

ElfFile::ElfFile(const char* loaded_name) {
  const int file = open(openable(loaded_name), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
  const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (start == MAP_FAILED) return;
  contents_ = {static_cast<const char*>(start), size};
  find_symbols();
}

ElfFile::~ElfFile() {
  if (!contents_.empty()) munmap(const_cast<char*>(contents_.data()), contents_.size());
}

template <typename T>
std::span<const T> ElfFile::array_at(uint64_t offset, uint64_t bytes) const {
  if (offset > contents_.size() || bytes > contents_.size() - offset || offset % alignof(T) != 0) return {};
  return {reinterpret_cast<const T*>(contents_.data() + offset), bytes / sizeof(T)};
}

void ElfFile::find_symbols() {
  const auto header = array_at<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
  if (header.empty() || !contents_.starts_with(ELFMAG)) return;
  const auto sections = array_at<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    const bool is_better = section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && symbols_.empty());
    if (!is_better || section.sh_link >= sections.size()) continue;
    symbols_ = array_at<Elf64_Sym>(section.sh_offset, section.sh_size);
    names_ = array_at<char>(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
  }
  if (!names_.empty() && names_.back() != '\0') names_ = {};
}

std::string path_of_loaded(const char* loaded_name) {
  std::error_code missing;
  const std::filesystem::path path = std::filesystem::canonical(openable(loaded_name), missing);
  return missing ? loaded_name : path.string();
}

}  // namespace warpsan::runtime
