#include "jit/cache.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <tuple>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/environment.h"
#include "support/files.h"

namespace warpsan::jit {
namespace {

namespace fs = std::filesystem;

constexpr size_t kDigestSize = 32;

/// The XDG Base Directory Specification has relative paths ignored.
std::optional<fs::path> cache_folder() {
  for (const auto& [name, rest] : {std::pair("XDG_CACHE_HOME", "warpsan"), std::pair("HOME", ".cache/warpsan")}) {
    const std::string_view start = variable(name);
    if (start.starts_with('/')) return fs::path(start) / rest;
  }
  return std::nullopt;
}

bool is_private(const fs::path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Other runs may be doing the same, so any file may be gone at any moment.
void trim(const fs::path& folder, uint64_t limit) {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> files;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, error)) {
    const uint64_t size = file.file_size(error);
    if (!error && file.path().extension() == ".code") files.emplace_back(file.last_write_time(error), size, file);
  }
  std::ranges::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto& [time, size, path] : files) {
    total += size;
    if (total > limit) fs::remove(path, error);
  }
}

}  // namespace

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> read_cache(const std::string& name) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder || !is_private(*folder)) return std::nullopt;
  const std::string all = contents_of_file(*folder / (name + ".code"));
  std::string bytes = all.substr(0, all.size() - kDigestSize);
  if (all.substr(bytes.size()) != digest(name + bytes)) return std::nullopt;
  return bytes;
}

std::optional<fs::path> make_cache_folder() {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder) return std::nullopt;
  std::error_code error;
  fs::create_directories(folder->parent_path(), error);
  mkdir(folder->c_str(), S_IRWXU);
  return is_private(*folder) ? folder : std::nullopt;
}

void write_cache(const std::string& name, std::string_view bytes, uint64_t limit) {
  const std::optional<fs::path> folder = make_cache_folder();
  if (!folder) return;
  std::error_code error;
  const fs::path draft = *folder / fmt::format("{}.{}.code", name, gettid());
  std::ofstream(draft, std::ios::binary) << bytes << digest(name + std::string(bytes));
  fs::rename(draft, *folder / (name + ".code"), error);
  trim(*folder, limit);
}

}  // namespace warpsan::jit
