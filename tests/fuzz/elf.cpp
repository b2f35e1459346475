// A program, library, object file or archive, as the launcher, the preloaded library and `warpsan doctor` read it.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "cli/failure.h"
#include "cli/run/programs.h"
#include "doctor/binary.h"
#include "fuzz.h"
#include "runtime/host/elf_file.h"

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace warpsan;
  static const int kFile = memfd_create("input", 0);
  static const std::string kPath = "/proc/self/fd/" + std::to_string(kFile);
  if (ftruncate(kFile, static_cast<off_t>(size)) != 0 || pwrite(kFile, data, size, 0) < 0) std::abort();

  const runtime::ElfFile file(kPath.c_str());
  for (const Elf64_Sym& symbol : file.symbols()) touch(file.name_of(symbol));
  try {
    cli::find_checkable_program(kPath);
  } catch (const cli::Failure& error) {
    touch(error.what());
  }
  try {
    doctor::targets_of(doctor::read_binary(kPath));
  } catch (const doctor::BadBinary& error) {
    touch(error.what());
  }
  return 0;
}
