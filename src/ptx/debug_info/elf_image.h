#pragma once

#include <map>
#include <string>
#include <string_view>

namespace warpsan::ptx {

/// Wraps sections, given by name, in an ELF file, since libdw reads nothing else.
std::string make_elf_image(const std::map<std::string_view, std::string>& sections);

}  // namespace warpsan::ptx
