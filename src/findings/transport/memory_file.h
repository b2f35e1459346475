// Memory that the launcher shares with every checked process.
//
// It is a memfd of the launcher's, which a process maps through /proc/PID/fd. So it has no name in the file system,
// only its owner can open it, the program may close any descriptor, and what was written survives even SIGKILL.
#pragma once

#include <cstddef>
#include <string>

namespace warpsan::findings {

class MemoryFile {
 public:
  /// It holds zeros, and only the pages that are written cost memory. Throws std::system_error.
  explicit MemoryFile(size_t bytes);
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  /// The path by which other processes open it.
  std::string address() const;

 private:
  int file_;
};

/// Throws std::system_error.
std::byte* map_memory_file(const std::string& address, size_t bytes);
void unmap_memory_file(void* memory, size_t bytes);

}  // namespace warpsan::findings
