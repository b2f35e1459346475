// A capture file. Few changes get past its checksum, so the input is also tried as what the file holds once unpacked.
#include <zstd.h>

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
  std::string packed(ZSTD_compressBound(size), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), data, size, ZSTD_minCLevel()));
  read("warpsan capture 1\n" + packed);
  return 0;
}
