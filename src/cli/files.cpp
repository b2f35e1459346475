#include "cli/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <utility>

#include "cli/run/nvcc.h"
#include "cli/run/programs.h"

namespace warpsan::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestSettingsFile = 64 << 20;

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::string with_placeholders_filled(const std::string& pattern) {
  std::string path;
  for (size_t at = 0; at < pattern.size();) {
    const std::string_view rest = std::string_view(pattern).substr(at);
    const size_t close = rest.find('}');
    if (rest.starts_with("%q{") && close != std::string_view::npos) {
      const std::string name(rest.substr(3, close - 3));
      const char* value = std::getenv(name.c_str());
      if (value == nullptr) throw Failure("`{}` names the variable {}, which is not set", pattern, name);
      path += value;
      at += close + 1;
    } else if (rest.starts_with("%p") || rest.starts_with("%h")) {
      path += rest[1] == 'p' ? std::to_string(getpid()) : host_name();
      at += 2;
    } else {
      path += rest[0];
      at += rest.starts_with("%%") ? 2 : 1;
    }
  }
  return path;
}

/// Other runs, also on other machines, may be writing to the same folder.
std::FILE* open_in_folder(std::string& path, std::string_view extension) {
  std::error_code shown_below;
  fs::create_directories(path, shown_below);
  const std::string stem = fmt::format("{}{}-{}", path, host_name(), getpid());
  for (int attempt = 0;; ++attempt) {
    path = fmt::format("{}{}{}", stem, attempt == 0 ? "" : fmt::format("-{}", attempt), extension);
    std::FILE* file = std::fopen(path.c_str(), "wxe");
    if (file != nullptr || errno != EEXIST) return file;
  }
}

/// Sets a block aside, where the file system can, and the file stays empty.
bool is_on_full_disk(int file) {
  return fallocate(file, FALLOC_FL_KEEP_SIZE, 0, 1) != 0 && (errno == ENOSPC || errno == EDQUOT);
}

bool is_json_report(const std::string& path) {
  constexpr std::string_view kStart = "{\n  \"version\": 1,\n  \"exit_status\"";
  std::string start(kStart.size(), '\0');
  return fs::is_regular_file(path) && std::ifstream(path).read(start.data(), std::ssize(start)) && start == kStart;
}

}  // namespace

OutputFile::OutputFile(const std::string& pattern, std::string_view option, std::string contents,
                       std::string_view extension)
    : path_(with_placeholders_filled(pattern)), contents_(std::move(contents)) {
  const bool is_code = is_source_file(path_) || is_elf_file(path_);
  if (is_code || (extension != ".json" && is_json_report(path_))) {
    throw Failure("{} would overwrite `{}`, which is {}; name a file for the {} first", option, path_,
                  is_code ? "code" : "a JSON report", contents_);
  }
  if (path_.ends_with('/')) {
    file_.reset(open_in_folder(path_, extension));
  } else {
    file_.reset(path_ == "-" ? stdout : std::fopen(path_.c_str(), "we"));
  }
  if (!file_) throw cannot_write(errno);
  if (stream() != stdout && is_on_full_disk(fileno(stream()))) throw cannot_write(errno);
}

void OutputFile::write(const std::string& text) const {
  if (std::fputs(text.c_str(), stream()) < 0 || std::fflush(stream()) != 0) throw cannot_write(errno);
}

Failure OutputFile::cannot_write(int error) const {
  return Failure("cannot write the {} to `{}`: {}", contents_, path_, std::strerror(error));
}

std::string read_settings_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 1 << 16> piece{}; file.read(piece.data(), piece.size()).gcount() != 0;) {
    text.append(piece.data(), file.gcount());
    if (text.size() > kLargestSettingsFile) throw Failure("`{}` is over the limit of 64 MiB", path.string());
  }
  if (!file.eof()) throw Failure("cannot read `{}`: {}", path.string(), std::strerror(errno));
  return text;
}

}  // namespace warpsan::cli
