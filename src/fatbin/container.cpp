// NVIDIA documents only the wrapper. The rest of the layout is as observed in the output of CUDA 12.9 and 13.0.
#include <link.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>
#include <utility>

#include "fatbin/fatbin.h"
#include "fatbin/kept_ptx.h"
#include "fatbin/linking.h"

namespace warpsan::fatbin {
namespace {

using Bytes = std::span<const uint8_t>;

struct Wrapper {
  static constexpr uint32_t kMagic = 0x466243B1;
  static constexpr uint32_t kPlain = 1, kLinked = 2;

  uint32_t magic;
  uint32_t version;
  const void* container;
  const void* const* objects;  ///< If linked: a container for each object, then null.
};

struct ContainerHeader {
  static constexpr uint32_t kMagic = 0xBA55ED50;

  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t images_size;
};

struct ImageHeader {
  static constexpr uint16_t kPtx = 1, kCubin = 2, kLtoIr = 8;
  static constexpr uint16_t kJoinedObject = 0x7773;  ///< warpsan's own: see join_objects.
  static constexpr uint64_t kLz4 = 0x2000, kZstd = 0x8000, kOneArchitecture = 0x100000, kOneFamily = 0x200000;

  uint16_t kind;
  uint16_t version;
  uint32_t header_size;  ///< Takes in the name and options that follow these fields.
  uint64_t padded_size;
  uint32_t compressed_size;
  uint32_t options_offset;
  uint16_t minor, major;
  uint32_t target;
  uint32_t name_offset, name_size;
  uint64_t flags;
  uint64_t obfuscation_key;
  uint64_t unpacked_size;  ///< 0 if the image is not compressed.
};
static_assert(sizeof(ImageHeader) == 64);

Bytes bytes_of(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

template <typename T>
T read(Bytes bytes) {
  if (bytes.size() < sizeof(T)) throw DamagedFatbin("it ends in the middle of a header");
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

/// Takes a header and its payload off the front of `bytes`, and returns the payload.
template <typename Header>
Bytes take_payload(Bytes& bytes, const Header& header, uint64_t payload_size, const char* overrun_message) {
  if (header.header_size < sizeof header) throw DamagedFatbin("a header gives an impossible size for itself");
  if (header.header_size > bytes.size() || payload_size > bytes.size() - header.header_size) {
    throw DamagedFatbin(overrun_message);
  }
  const Bytes payload = bytes.subspan(header.header_size, payload_size);
  bytes = bytes.subspan(header.header_size + payload_size);
  return payload;
}

Image::Kind kind_of(const ImageHeader& header) {
  if (header.kind == ImageHeader::kPtx) return Image::Kind::ptx;
  if (header.kind == ImageHeader::kCubin) return Image::Kind::cubin;
  return header.kind == ImageHeader::kLtoIr ? Image::Kind::lto_ir : Image::Kind::other;
}

Image::Suffix suffix_of(const ImageHeader& header) {
  if ((header.flags & ImageHeader::kOneArchitecture) != 0) return Image::Suffix::architecture;
  return (header.flags & ImageHeader::kOneFamily) != 0 ? Image::Suffix::family : Image::Suffix::none;
}

Image::Compression compression_of(const ImageHeader& header) {
  if ((header.flags & ImageHeader::kZstd) != 0) return Image::Compression::zstd;
  if ((header.flags & ImageHeader::kLz4) != 0) return Image::Compression::lz4;
  return header.unpacked_size == 0 ? Image::Compression::none : Image::Compression::unknown;
}

/// Empty if it does not lie in the header.
std::string_view text_in(Bytes header, uint64_t offset, uint64_t size) {
  if (offset + size > header.size()) return {};
  return {reinterpret_cast<const char*>(header.data()) + offset, size};
}

std::string_view options_in(Bytes header, uint64_t offset) {
  struct Location {
    uint32_t offset, size;
  };
  if (offset == 0 || offset + sizeof(Location) > header.size()) return {};
  const auto location = read<Location>(header.subspan(offset));
  return text_in(header, location.offset, location.size);
}

Image take_image(Bytes& bytes) {
  const auto header = read<ImageHeader>(bytes);
  const Bytes whole_header = bytes.first(std::min<size_t>(header.header_size, bytes.size()));
  const Bytes payload = take_payload(bytes, header, header.padded_size, "an image runs past the end of the fatbin");
  Image image{.kind = kind_of(header),
              .target = header.target,
              .suffix = suffix_of(header),
              .compression = compression_of(header),
              .stored = payload,
              .unpacked_size = payload.size(),
              .source = text_in(whole_header, header.name_offset, header.name_size)};
  if (image.kind == Image::Kind::ptx) {
    image.options = options_in(whole_header, header.options_offset);
    image.ptx_major = header.major;
    image.ptx_minor = header.minor;
  }
  if (image.compression != Image::Compression::none) {
    if (header.compressed_size > payload.size()) throw DamagedFatbin("a compressed image is larger than its slot");
    image.stored = payload.first(header.compressed_size);
    image.unpacked_size = header.unpacked_size;
  }
  return image;
}

/// From `start` to the end of the segment that holds it, so that a damaged size cannot lead into unmapped memory.
/// Memory that belongs to no loaded file has no known end.
Bytes readable_from(const void* start) {
  if (start == nullptr) throw DamagedFatbin("its address is null");
  struct Search {
    uintptr_t start;
    size_t size;
  } search{reinterpret_cast<uintptr_t>(start), std::numeric_limits<ptrdiff_t>::max()};
  const auto search_file = [](dl_phdr_info* file, size_t /*size*/, void* argument) {
    auto& state = *static_cast<Search*>(argument);
    for (const Elf64_Phdr& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
      const uintptr_t offset = state.start - (file->dlpi_addr + segment.p_vaddr);
      if (segment.p_type != PT_LOAD || offset >= segment.p_memsz) continue;
      state.size = segment.p_memsz - offset;
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(search_file, &search);
  return {static_cast<const uint8_t*>(start), search.size};
}

bool starts_with(const char* start, uint32_t magic) {
  return std::strncmp(start, reinterpret_cast<const char*>(&magic), sizeof magic) == 0;
}

bool is_elf(const char* start) { return std::strncmp(start, ELFMAG, SELFMAG) == 0; }

Image loose_cubin(Bytes bytes) {
  constexpr unsigned kAbiOfCuda13 = 8;  // It moved the target to the second byte of the flags.
  const auto header = read<Elf64_Ehdr>(bytes);
  const unsigned target =
      static_cast<uint8_t>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= kAbiOfCuda13 ? 8 : 0));
  return {.kind = Image::Kind::cubin, .target = target, .stored = bytes, .unpacked_size = bytes.size()};
}

Image loose_ptx(std::string_view text, Bytes bytes) {
  const size_t target = text.find("sm_", text.find(".target"));
  if (target == std::string_view::npos) throw DamagedFatbin("it is neither PTX, a cubin nor a fatbin");
  Image image{.kind = Image::Kind::ptx, .stored = bytes, .unpacked_size = bytes.size()};
  if (const size_t version = text.find_first_of("0123456789", text.rfind(".version", target)); version < target) {
    const char* dot = std::from_chars(text.begin() + version, text.end(), image.ptx_major).ptr;
    std::from_chars(dot + 1, text.end(), image.ptx_minor);
  }
  text.remove_prefix(std::from_chars(text.begin() + target + 3, text.end(), image.target).ptr - text.begin());
  if (text.starts_with('a')) image.suffix = Image::Suffix::architecture;
  if (text.starts_with('f')) image.suffix = Image::Suffix::family;
  return image;
}

Fatbin read_nested_code(std::string_view code, unsigned depth) {
  constexpr unsigned kMostNestedLinks = 100;
  if (depth > kMostNestedLinks) throw DamagedFatbin("the results of links are nested more than 100 deep");
  Fatbin whole{.images = list_loose_images(code)};
  for (const std::string_view unit : kept_ptx(code)) whole.objects.push_back(list_loose_images(unit));
  const bool is_joined =
      !whole.images.empty() && read<uint32_t>(bytes_of(code)) == ContainerHeader::kMagic &&
      read<ImageHeader>(bytes_of(code).subspan(sizeof(ContainerHeader))).kind == ImageHeader::kJoinedObject;
  if (!is_joined) return whole;
  for (const Image& member : std::exchange(whole.images, {})) {
    Fatbin part = read_nested_code(text_in(member.stored, 0, member.stored.size()), depth + 1);
    if (part.objects.empty()) whole.objects.push_back(std::move(part.images));
    std::ranges::move(part.objects, std::back_inserter(whole.objects));
  }
  return whole;
}

}  // namespace

std::string_view loose_code_at(const char* start) {
  Bytes bytes = readable_from(start);
  if (starts_with(start, Wrapper::kMagic)) {
    start = static_cast<const char*>(read<Wrapper>(bytes).container);
    bytes = readable_from(start);
  }
  if (starts_with(start, ContainerHeader::kMagic)) {
    const auto header = read<ContainerHeader>(bytes);
    return {start, std::min(header.header_size + header.images_size, bytes.size())};
  }
  if (!is_elf(start)) return start;
  const auto elf = read<Elf64_Ehdr>(bytes);
  const uint64_t end = std::max(elf.e_shoff + uint64_t{elf.e_shnum} * elf.e_shentsize,
                                elf.e_phoff + uint64_t{elf.e_phnum} * elf.e_phentsize);
  return {start, std::min(end, bytes.size())};
}

std::vector<Image> list_loose_images(std::string_view code) {
  const Bytes bytes = bytes_of(code);
  if (read<uint32_t>(bytes) == ContainerHeader::kMagic) return list_images(bytes);
  return {code.starts_with(ELFMAG) ? loose_cubin(bytes) : loose_ptx(code, bytes)};
}

std::string join_objects(std::span<const std::string> objects) {
  std::string joined(sizeof(ContainerHeader), '\0');
  for (const std::string& object : objects) {
    const ImageHeader header{
        .kind = ImageHeader::kJoinedObject, .header_size = sizeof(ImageHeader), .padded_size = object.size()};
    joined.append(reinterpret_cast<const char*>(&header), sizeof header).append(object);
  }
  const ContainerHeader header{ContainerHeader::kMagic, 1, sizeof header, joined.size() - sizeof header};
  std::memcpy(joined.data(), &header, sizeof header);
  return joined;
}

Fatbin read_loose_code(std::string_view code) { return read_nested_code(code, 0); }

std::vector<std::string_view> containers_within(std::string_view file) {
  const ContainerHeader usual{ContainerHeader::kMagic, 1, sizeof usual};
  const std::string_view start(reinterpret_cast<const char*>(&usual), offsetof(ContainerHeader, images_size));
  std::vector<std::string_view> containers;
  for (size_t at = file.find(start); at != std::string_view::npos;
       at = file.find(start, at + containers.back().size())) {
    const uint64_t images_size = read<ContainerHeader>(bytes_of(file.substr(at))).images_size;
    containers.push_back(file.substr(at, sizeof usual + std::min<uint64_t>(images_size, file.size())));
  }
  return containers;
}

std::string Image::target_name() const {
  std::string name = "sm_";
  if (kind == Kind::ptx) name = "compute_";
  if (kind == Kind::lto_ir) name = "lto_";
  name += std::to_string(target);
  if (suffix != Suffix::none) name += suffix == Suffix::architecture ? 'a' : 'f';
  return name;
}

std::vector<Image> list_images(Bytes bytes) {
  const auto header = read<ContainerHeader>(bytes);
  if (header.magic != ContainerHeader::kMagic) throw DamagedFatbin("it does not start with a fatbin's magic number");
  Bytes rest = take_payload(bytes, header, header.images_size, "it claims to be larger than the space that holds it");
  std::vector<Image> images;
  while (!rest.empty()) images.push_back(take_image(rest));
  return images;
}

std::map<uint64_t, std::vector<Image>> list_containers(Bytes section) {
  std::map<uint64_t, std::vector<Image>> containers;
  for (uint64_t offset = 0; offset < section.size();) {
    if (section[offset] == 0) {  // Padding.
      ++offset;
      continue;
    }
    containers[offset] = list_images(section.subspan(offset));
    const auto header = read<ContainerHeader>(section.subspan(offset));
    offset += header.header_size + header.images_size;
  }
  return containers;
}

std::vector<uint64_t> linked_container_pointers(Bytes section) {
  std::vector<uint64_t> offsets;
  for (uint64_t offset = 0; offset + sizeof(Wrapper) <= section.size(); offset += alignof(Wrapper)) {
    const auto wrapper = read<Wrapper>(section.subspan(offset));
    if (wrapper.magic == Wrapper::kMagic && wrapper.version == Wrapper::kLinked)
      offsets.push_back(offset + offsetof(Wrapper, container));
  }
  return offsets;
}

Fatbin read_wrapper(const void* wrapper) {
  const auto fields = read<Wrapper>(readable_from(wrapper));
  if (fields.magic != Wrapper::kMagic) throw DamagedFatbin("its wrapper does not start with the magic number");
  if (fields.version != Wrapper::kPlain && fields.version != Wrapper::kLinked) {
    throw DamagedFatbin("its wrapper has the unknown version " + std::to_string(fields.version));
  }
  Fatbin fatbin{.images = list_images(readable_from(fields.container))};
  if (fields.version == Wrapper::kLinked && fields.objects != nullptr) {
    for (const void* const* object = fields.objects; *object != nullptr; ++object) {
      fatbin.objects.push_back(list_images(readable_from(*object)));
    }
  }
  return fatbin;
}

}  // namespace warpsan::fatbin
