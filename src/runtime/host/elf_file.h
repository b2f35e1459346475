#pragma once

#include <elf.h>

#include <span>
#include <string>
#include <string_view>

namespace warpsan::runtime {

/// The symbols of an executable or library that is loaded, read from its file: the loader maps only the exported ones.
class ElfFile {
 public:
  /// `loaded_name` is as the loader has it, and so empty for the executable. An unreadable file has no symbols.
  explicit ElfFile(const char* loaded_name);
  ~ElfFile();
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  std::string_view contents() const { return contents_; }
  /// All of them, or only the exported ones if the file is stripped.
  std::span<const Elf64_Sym> symbols() const { return symbols_; }
  /// Followed by a zero byte.
  const char* name_of(const Elf64_Sym& symbol) const {
    return symbol.st_name < names_.size() ? &names_[symbol.st_name] : "";
  }

 private:
  template <typename T>
  std::span<const T> array_at(uint64_t offset, uint64_t bytes) const;
  void find_symbols();

  std::string_view contents_;
  std::span<const Elf64_Sym> symbols_;
  std::span<const char> names_;
};

/// The absolute path of what the loader calls `loaded_name`.
std::string path_of_loaded(const char* loaded_name);

}  // namespace warpsan::runtime
