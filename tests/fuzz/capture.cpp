// A capture file. Few changes get past its checksum, so the input is also tried as a description on one line, and
// blobs.
#include <zstd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <string>

#include "capture/file.h"
#include "fuzz.h"

namespace {

void read(std::string bytes) {
  constexpr uint64_t kMostBytes = 64 << 20;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fmemopen(bytes.data(), bytes.size(), "r"), std::fclose);
  try {
    if (file) touch(warpsan::capture::read(file.get(), kMostBytes).gpu.name);
  } catch (const warpsan::capture::BadCapture& error) {
    touch(error.what());
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  read({data, size});
  const std::string_view input(data, size), description = input.substr(0, input.find('\n'));
  const uint64_t length = description.size();
  std::string plain(reinterpret_cast<const char*>(&length), sizeof length);
  plain.append(description).append(input.substr(std::min(size, length + 1)));
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), ZSTD_minCLevel()));
  read("warpsan capture 1\n" + packed);
  return 0;
}
