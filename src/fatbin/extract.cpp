#include <gelf.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <memory>
#include <string_view>

#include "fatbin/fatbin.h"
#include "support/text.h"

namespace warpsan::fatbin {
namespace {

constexpr const char* kWrongSize = "a compressed image does not match the size that its header gives";
constexpr const char* kCorrupt = "a compressed image is corrupt";

std::string unpack_lz4(std::string_view stored, size_t size) {
  constexpr size_t kBestRatio = 255;
  if (size > stored.size() * kBestRatio || stored.size() > LZ4_MAX_INPUT_SIZE) throw DamagedFatbin(kWrongSize);
  std::string bytes(size, '\0');
  const int wanted = static_cast<int>(size);
  if (LZ4_decompress_safe(stored.data(), bytes.data(), static_cast<int>(stored.size()), wanted) != wanted) {
    throw DamagedFatbin(kCorrupt);
  }
  return bytes;
}

std::string unpack_zstd(std::string_view stored, size_t size) {
  const auto framed_size = ZSTD_getFrameContentSize(stored.data(), stored.size());
  if (framed_size == ZSTD_CONTENTSIZE_ERROR) throw DamagedFatbin(kCorrupt);
  if (framed_size != size && framed_size != ZSTD_CONTENTSIZE_UNKNOWN) throw DamagedFatbin(kWrongSize);
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, stored.data(), stored.size()) != size) throw DamagedFatbin(kCorrupt);
  return bytes;
}

/// Code packs about tenfold. Only a large array of one value does much better, and a cubin holds all of its bytes.
bool is_too_large(const Image& image) {
  constexpr uint64_t kAlwaysUnpacked = 256 << 20, kBestRatio = 100;
  return image.compression != Image::Compression::none &&
         image.unpacked_size > std::clamp<uint64_t>(kBestRatio * image.stored.size(), kAlwaysUnpacked, INT_MAX);
}

std::string unpack(const Image& image) {
  const std::string_view stored(reinterpret_cast<const char*>(image.stored.data()), image.stored.size());
  if (image.compression == Image::Compression::none) return std::string(stored);
  if (is_too_large(image)) {
    throw DamagedFatbin("an image of " + std::to_string(stored.size()) + " bytes would unpack to " +
                        std::to_string(image.unpacked_size >> 20) +
                        " MiB, and the limit is 256 MiB, or 100 times its size up to 2 GiB");
  }
  if (image.compression == Image::Compression::lz4) return unpack_lz4(stored, image.unpacked_size);
  if (image.compression == Image::Compression::zstd) return unpack_zstd(stored, image.unpacked_size);
  throw DamagedFatbin("an image is compressed by an unknown method");
}

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

ElfHandle open_elf(std::string& cubin) {
  elf_version(EV_CURRENT);
  return {elf_memory(cubin.data(), cubin.size()), elf_end};
}

std::vector<Elf_Scn*> sections_named(Elf* elf, const auto& is_wanted) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) throw DamagedFatbin("a cubin is not a valid ELF file");
  std::vector<Elf_Scn*> found;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    const char* name = gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
    if (name != nullptr && is_wanted(std::string_view(name))) found.push_back(section);
  }
  return found;
}

std::optional<std::string> ptx_in_cubin(std::string cubin) {
  const ElfHandle elf = open_elf(cubin);
  // An object built with -rdc adds a number to the name; linking such objects gives several of these sections.
  const std::vector<Elf_Scn*> sections =
      sections_named(elf.get(), [](std::string_view name) { return name.starts_with(".nv_debug_ptx_txt"); });
  if (sections.size() != 1) return std::nullopt;
  const Elf_Data* data = elf_rawdata(sections.front(), nullptr);
  if (data == nullptr || data->d_buf == nullptr) throw DamagedFatbin("the PTX of a cubin lies outside it");
  std::string text(static_cast<const char*>(data->d_buf), data->d_size);
  std::ranges::replace(text, '\0', '\n');
  return text;
}

/// A record of the section .nv.info. Only one of the sized format has a payload.
struct InfoRecord {
  static constexpr uint8_t kSizedFormat = 4, kRegisterCount = 0x2f;
  static constexpr size_t kHeaderBytes = 4;

  uint8_t format, attribute;
  uint16_t payload_bytes;
  uint32_t symbol, value;
};

const char* symbol_name(Elf* elf, Elf_Scn* table, uint32_t index) {
  GElf_Shdr header;
  GElf_Sym symbol;
  if (gelf_getshdr(table, &header) == nullptr) return nullptr;
  if (gelf_getsym(elf_getdata(table, nullptr), static_cast<int>(index), &symbol) == nullptr) return nullptr;
  return elf_strptr(elf, header.sh_link, symbol.st_name);
}

std::string_view contents_of(Elf_Scn* section) {
  const Elf_Data* data = elf_rawdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

/// The note ends in strings: the tool, "Cuda compilation tools, release 13.0, V13.0.88", the build, and the options.
void read_tool_note(std::string_view note, CubinContents& contents) {
  const size_t version = note.find(", V");
  if (version == std::string_view::npos) return;
  const std::vector<std::string_view> strings = split(note.substr(version + 3), '\0');
  contents.compiler = strings.front();
  if (strings.size() > 2) contents.options = strings[2];
  const std::vector<std::string_view> numbers = split(strings.front(), '.');
  if (numbers.size() < 2) return;
  contents.cuda =
      static_cast<int>(whole_number(numbers[0]).value_or(0) * 1000 + whole_number(numbers[1]).value_or(0) * 10);
}

}  // namespace

CubinContents read_cubin(const Image& cubin) {
  constexpr std::string_view kCode = ".text.";
  std::string bytes = unpack(cubin);
  const ElfHandle elf = open_elf(bytes);
  std::vector<std::string_view> names;
  const std::vector<Elf_Scn*> sections = sections_named(elf.get(), [&](std::string_view name) {
    names.push_back(name);
    return true;
  });
  CubinContents contents;
  // Before there was a note, the ELF version was the toolkit's: 124 for 12.4.
  if (GElf_Ehdr header; gelf_getehdr(elf.get(), &header) != nullptr && header.e_version >= 50 && header.e_version < 130)
    contents.cuda = static_cast<int>(header.e_version / 10 * 1000 + header.e_version % 10 * 10);
  for (size_t i = 0; i < sections.size(); ++i) {
    if (names[i] == ".note.nv.tkinfo") read_tool_note(contents_of(sections[i]), contents);
    contents.has_data |= names[i].starts_with(".nv.global") || names[i] == ".nv.constant3";
    if (names[i].starts_with(kCode))
      contents.code_hashes.emplace(names[i].substr(kCode.size()),
                                   std::hash<std::string_view>{}(contents_of(sections[i])));
  }
  return contents;
}

RegisterCounts register_counts(const Image& cubin) {
  if (is_too_large(cubin)) return {};
  std::string bytes = unpack(cubin);
  const ElfHandle elf = open_elf(bytes);
  const auto info = sections_named(elf.get(), [](std::string_view name) { return name == ".nv.info"; });
  const auto symbols = sections_named(elf.get(), [](std::string_view name) { return name == ".symtab"; });
  const Elf_Data* data = info.empty() || symbols.empty() ? nullptr : elf_rawdata(info.front(), nullptr);
  RegisterCounts counts;
  for (size_t offset = 0; data != nullptr && data->d_buf != nullptr && offset + sizeof(InfoRecord) <= data->d_size;) {
    InfoRecord record{};
    std::memcpy(&record, static_cast<const char*>(data->d_buf) + offset, sizeof record);
    offset += InfoRecord::kHeaderBytes + (record.format == InfoRecord::kSizedFormat ? record.payload_bytes : 0);
    if (record.attribute != InfoRecord::kRegisterCount) continue;
    if (const char* name = symbol_name(elf.get(), symbols.front(), record.symbol)) counts[name] = record.value;
  }
  return counts;
}

std::optional<std::string> extract_ptx(const Image& image) {
  if (image.kind == Image::Kind::cubin) return ptx_in_cubin(unpack(image));
  if (image.kind != Image::Kind::ptx) return std::nullopt;
  std::string text = unpack(image);
  text.resize(text.find_last_not_of('\0') + 1);
  return text;
}

}  // namespace warpsan::fatbin
