#include "findings/memory_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace warpsan::findings {

MemoryFile::MemoryFile(size_t bytes) : file_(memfd_create("warpsan", MFD_CLOEXEC)) {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes) {
    throw std::system_error(
        EFBIG, std::generic_category(),
        fmt::format("`ulimit -f` must allow {} MiB for the memory that holds findings", bytes >> 20));
  }
  if (file_ < 0 || fchmod(file_, S_IRUSR | S_IWUSR) != 0 || ftruncate(file_, static_cast<off_t>(bytes)) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot create the memory that holds findings");
  }
}

MemoryFile::~MemoryFile() { close(file_); }

std::string MemoryFile::address() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_); }

std::byte* map_memory_file(const std::string& address, size_t bytes) {
  const int file = open(address.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) throw std::system_error(errno, std::generic_category(), address);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int error = errno;
  close(file);
  if (memory == MAP_FAILED) throw std::system_error(error, std::generic_category(), address);
  madvise(memory, bytes, MADV_DONTDUMP);
  return static_cast<std::byte*>(memory);
}

}  // namespace warpsan::findings
