#include "capture/file.h"

#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "capture/description.h"
#include "capture/validity.h"
#include "support/text.h"

namespace warpsan::capture {
namespace {

constexpr std::string_view kMagic = "warpsan capture ";
constexpr unsigned kVersion = 1;
constexpr uint64_t kLargestDescription = 64 << 20;
constexpr int kFastestLevel = 1;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

class Packer {
 public:
  explicit Packer(std::FILE* file) : file_(file) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kFastestLevel);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  bool put(std::string_view bytes, ZSTD_EndDirective directive = ZSTD_e_continue) {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (size_t left = 1; in.pos < in.size || (directive == ZSTD_e_end && left != 0);) {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
      left = ZSTD_compressStream2(context_.get(), &out, &in, directive);
      if (ZSTD_isError(left) != 0 || std::fwrite(buffer_.data(), 1, out.pos, file_) != out.pos) return false;
    }
    return true;
  }

 private:
  std::FILE* file_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string buffer_ = std::string(ZSTD_CStreamOutSize(), '\0');
};

class Unpacker {
 public:
  explicit Unpacker(std::FILE* file) : file_(file) {}

  /// Memory is taken only as the bytes arrive, since the count may be false.
  std::string take(uint64_t count) {
    constexpr uint64_t kFirstPart = 1 << 20;
    std::string bytes;
    while (bytes.size() < count) {
      const uint64_t filled = bytes.size();
      bytes.resize(std::min(count, std::max(kFirstPart, 8 * filled)));
      for (ZSTD_outBuffer out{bytes.data(), bytes.size(), filled}; out.pos < out.size;) {
        if (has_ended_) throw BadCapture("is damaged: it holds less than it says");
        unpack(out);
      }
    }
    return bytes;
  }

  /// The checksum comes last.
  void finish() {
    char spare = 0;
    ZSTD_outBuffer out{&spare, 1, 0};
    while (!has_ended_ && out.pos == 0) unpack(out);
    if (out.pos != 0 || in_.pos != in_.size || std::fgetc(file_) != EOF)
      throw BadCapture("is damaged: it holds more than it says");
  }

 private:
  void unpack(ZSTD_outBuffer& out) {
    if (in_.pos == in_.size) in_ = {buffer_.data(), std::fread(buffer_.data(), 1, buffer_.size(), file_), 0};
    const size_t before = out.pos, left = ZSTD_decompressStream(context_.get(), &out, &in_);
    if (ZSTD_isError(left) != 0) throw BadCapture("is damaged: " + lower_case(ZSTD_getErrorName(left)));
    has_ended_ = left == 0;
    if (!has_ended_ && in_.size == 0 && out.pos == before) throw BadCapture("is cut short");
  }

  std::FILE* file_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string buffer_ = std::string(ZSTD_DStreamInSize(), '\0');
  ZSTD_inBuffer in_{};
  bool has_ended_ = false;
};

std::string first_line(std::FILE* file) {
  std::array<char, 32> line{};
  return std::fgets(line.data(), line.size(), file) != nullptr ? line.data() : "";
}

void check_version(std::string_view line) {
  if (kMagic.starts_with(line.substr(0, kMagic.size())) && !line.ends_with('\n')) throw BadCapture("is cut short");
  if (!line.starts_with(kMagic)) throw BadCapture("is not a capture of warpsan's");
  if (line.ends_with("\r\n")) throw BadCapture("is damaged: it was copied as text, which changed its line ends");
  const std::optional<unsigned> version = whole_number(trimmed(line.substr(kMagic.size())));
  if (version.value_or(0) == 0) throw BadCapture("is damaged: it has no version");
  if (version > kVersion)
    throw BadCapture("has version " + std::to_string(*version) + " of the format, which needs a newer warpsan");
}

}  // namespace

uint64_t largest_capture() { return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 4; }

bool is_capture_file(const std::filesystem::path& path) {
  std::error_code unreachable;
  const File file(std::filesystem::is_regular_file(path, unreachable) ? std::fopen(path.c_str(), "re") : nullptr,
                  std::fclose);
  if (file && first_line(file.get()).starts_with(kMagic)) return true;
  return lower_case(path.extension().native()) == ".capture" && access(path.c_str(), X_OK) != 0;
}

bool write(const Capture& capture, std::FILE* file) {
  const Description description = describe(capture);
  const uint64_t length = description.json.size();
  Packer packer(file);
  return std::fprintf(file, "%s%u\n", std::string(kMagic).c_str(), kVersion) > 0 &&
         packer.put({reinterpret_cast<const char*>(&length), sizeof length}) && packer.put(description.json) &&
         std::ranges::all_of(description.blobs, [&](std::string_view blob) { return packer.put(blob); }) &&
         packer.put({}, ZSTD_e_end) && std::fflush(file) == 0;
}

Capture read(std::FILE* file, uint64_t most_bytes) {
  check_version(first_line(file));
  Unpacker unpacker(file);
  uint64_t length = 0;
  unpacker.take(sizeof length).copy(reinterpret_cast<char*>(&length), sizeof length);
  if (length > kLargestDescription) throw BadCapture("is damaged: its description is too long");
  Capture capture =
      from_description(unpacker.take(length), most_bytes, [&](uint64_t count) { return unpacker.take(count); });
  unpacker.finish();
  if (const std::string_view flaw = flaw_in(capture); !flaw.empty())
    throw BadCapture("is damaged: " + std::string(flaw));
  return capture;
}

Capture read(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) throw BadCapture(std::string("cannot be opened: ") + std::strerror(errno));
  return read(file.get());
}

}  // namespace warpsan::capture
