#include "ptx/debug_info/elf_image.h"

#include <elf.h>

#include <cstring>
#include <vector>

namespace warpsan::ptx {

std::string make_elf_image(const std::map<std::string_view, std::string>& sections) {
  std::string image(sizeof(Elf64_Ehdr), '\0');
  std::string names(1, '\0');
  std::vector<Elf64_Shdr> headers(1);
  for (const auto& [name, bytes] : sections) {
    headers.push_back({.sh_name = static_cast<Elf64_Word>(names.size()),
                       .sh_type = SHT_PROGBITS,
                       .sh_offset = image.size(),
                       .sh_size = bytes.size()});
    names.append(name).push_back('\0');
    image += bytes;
  }
  headers.push_back({.sh_type = SHT_STRTAB, .sh_offset = image.size(), .sh_size = names.size()});
  image += names;
  image.append((0 - image.size()) % alignof(Elf64_Shdr), '\0');

  const Elf64_Ehdr file_header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_EXEC,
      .e_machine = EM_CUDA,
      .e_version = EV_CURRENT,
      .e_shoff = image.size(),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<Elf64_Half>(headers.size()),
      .e_shstrndx = static_cast<Elf64_Half>(headers.size() - 1),
  };
  const size_t table_size = headers.size() * sizeof(Elf64_Shdr);
  image.resize(image.size() + table_size);
  std::memcpy(image.data(), &file_header, sizeof file_header);
  std::memcpy(image.data() + file_header.e_shoff, headers.data(), table_size);
  return image;
}

}  // namespace warpsan::ptx
