#include "cli/run/programs.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "cli/failure.h"
#include "findings/options.h"
#include "support/environment.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

namespace fs = std::filesystem;

#ifdef WARPSAN_SANITIZER_RUNTIME
constexpr const char* kSanitizerRuntime = WARPSAN_SANITIZER_RUNTIME ":";
#else
constexpr const char* kSanitizerRuntime = "";
#endif

template <typename Record>
Record read_at(const fs::path& path, uint64_t offset) {
  Record record{};
  std::ifstream(path, std::ios::binary)
      .seekg(static_cast<std::streamoff>(offset))
      .read(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

bool is_file(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_regular_file(path, unreachable);
}

void check_elf(const fs::path& path, const std::string& name) {
  const auto header = read_at<Elf64_Ehdr>(path, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) {
    throw Failure("`{}` is not a program for x86-64", name);
  }
  if (header.e_shoff > fs::file_size(path)) throw Failure("`{}` is cut short; build or copy it again", name);
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    if (read_at<Elf64_Phdr>(path, header.e_phoff + i * sizeof(Elf64_Phdr)).p_type == PT_INTERP) return;
  }
  if (header.e_type == ET_REL || header.e_entry == 0) {
    throw Failure("`{}` is a library or an object file; give warpsan the program that uses it", name);
  }
  throw Failure("`{}` is linked fully statically, so warpsan cannot load into it; link it without `-static`", name);
}

void append_to_variable(const char* name, const std::string& item) {
  const std::string_view old = variable(name);
  setenv(name, (!old.empty() ? fmt::format("{}:{}", old, item) : item).c_str(), 1);
}

/// Gives the path by which it is loaded.
std::string preload(const char* name) {
  std::string library = library_folder() / name;
  if (access(library.c_str(), R_OK) != 0)
    throw Failure("cannot open {}, which is a part of warpsan: {}", library, std::strerror(errno));
  // LD_PRELOAD splits at spaces and colons, expands `$`, and has no quoting. The wheel's libraries lie in the folder.
  if (library.find_first_of(" :$") != std::string::npos) {
    const int folder = open(library_folder().c_str(), O_PATH | O_CLOEXEC);
    library = fmt::format("/proc/{}/fd/{}/{}", getpid(), folder, name);
  }
  const std::string libraries = kSanitizerRuntime + library;
  append_to_variable("LD_PRELOAD", libraries);
  setenv(findings::kLibrariesVariable, libraries.c_str(), 1);
  // GCC's AddressSanitizer insists on being loaded first, to be sure of replacing malloc. warpsan leaves malloc alone.
  append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
  return library;
}

}  // namespace

fs::path own_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

fs::path library_folder() {
  const fs::path installed = own_folder().parent_path() / "lib/warpsan";
  return is_file(own_folder() / "libwarpsan.so") || !fs::is_directory(installed) ? own_folder() : installed;
}

fs::path own_toolkit() { return own_folder().parent_path() / ".tools/cuda"; }

std::optional<fs::path> search_path(const std::string& name) {
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/usr/bin:/bin", ':')) {
    fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
    if (is_file(candidate) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

bool is_elf_file(const fs::path& path) {
  return is_file(path) && std::memcmp(read_at<Elf64_Ehdr>(path, 0).e_ident, ELFMAG, SELFMAG) == 0;
}

fs::path find_checkable_program(const std::string& name) {
  const std::optional<fs::path> path = name.find('/') != std::string::npos ? name : search_path(name);
  if (!path && is_file(name))
    throw Failure("there is no `{0}` on PATH; for the file in this folder, write `./{0}`", name);
  if (!path) throw Failure("there is no program `{}` on PATH", name);

  struct stat status{};
  if (stat(path->c_str(), &status) != 0) throw Failure("cannot run `{}`: {}", name, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) throw Failure("`{}` is a folder, not a program", name);
  if (is_elf_file(*path)) check_elf(*path, name);
  if (access(path->c_str(), X_OK) != 0)
    throw Failure("`{}` is not executable; if it is a program, use `chmod +x`", name);
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) {
    throw Failure("`{}` runs as another user, so warpsan cannot load into it; start warpsan as that user", name);
  }
  return *path;
}

void preload_gpu_library() {
  const std::string library = preload("libwarpsan-gpu.so");
  setenv("CUDA_INJECTION64_PATH", library.c_str(), 0);
}

void preload_library() {
  const std::string library = preload("libwarpsan.so");
  setenv("NVTX_INJECTION64_PATH", (library_folder() / "libwarpsan.so").c_str(), 0);
  // A machine with a driver has NVML, whose many other functions a program may need.
  if (access("/dev/nvidiactl", F_OK) != 0 && access("/dev/dxg", F_OK) != 0)
    append_to_variable("LD_LIBRARY_PATH", fs::path(library).replace_filename("nvml"));
}

}  // namespace warpsan::cli
