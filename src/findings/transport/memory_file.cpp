#include "findings/transport/memory_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/host_tools.h"

namespace warpsan::findings {
namespace {

/// Closed on each side, so that an overflow of the program's faults before it can spoil the findings. valgrind
/// would warn of the larger mapping, and reports such overflows itself.
size_t margin() { return is_under_valgrind() ? 0 : 16 << 20; }

}  // namespace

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
  void* memory = mmap(nullptr, bytes + 2 * margin(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory != MAP_FAILED)
    memory = mmap(static_cast<std::byte*>(memory) + margin(), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                  file, 0);
  const int error = errno;
  close(file);
  if (memory == MAP_FAILED) throw std::system_error(error, std::generic_category(), address);
  madvise(memory, bytes, MADV_DONTDUMP);
  return static_cast<std::byte*>(memory);
}

void unmap_memory_file(void* memory, size_t bytes) {
  munmap(static_cast<std::byte*>(memory) - margin(), bytes + 2 * margin());
}

}  // namespace warpsan::findings
