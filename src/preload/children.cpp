// A program may start another with an environment of its own making, or with another LD_PRELOAD. That one would use
// the real CUDA unchecked, so the C library's ways to start it put back what the launcher set. They may be called after
// vfork, and must not allocate.
#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "findings/options.h"
#include "preload/next.h"
#include "support/environment.h"

namespace {

using warpsan::preload::call_next;
using warpsan::preload::next_function;
using Words = char* const*;

constexpr std::string_view kPreload = "LD_PRELOAD";

/// What the launcher had set when this process started.
struct Inherited {
  std::string channel{warpsan::variable(warpsan::findings::kChannelVariable)};
  std::string libraries{warpsan::variable(warpsan::findings::kLibrariesVariable)};
  std::vector<std::string> entries;
};
constinit Inherited* inherited = nullptr;

std::span<char* const> all_of(Words words) {
  size_t count = 0;
  while (words != nullptr && words[count] != nullptr) ++count;
  return {words, count};
}

std::string_view name_in(std::string_view entry) { return entry.substr(0, entry.find('=')); }

/// Null if it is not set.
const char* value_in(std::span<char* const> environment, std::string_view name) {
  const auto entry = std::ranges::find(environment, name, name_in);
  return entry != environment.end() && (*entry)[name.size()] == '=' ? *entry + name.size() + 1 : nullptr;
}

[[gnu::constructor]] void remember_environment() {
  constexpr std::array<std::string_view, 4> kOurs{"WARPSAN_",
                                                  "CUDA_INJECTION64_PATH=", "NVTX_INJECTION64_PATH=", "ASAN_OPTIONS="};
  auto* now = new Inherited;
  for (const std::string_view entry : all_of(environ)) {
    if (std::ranges::any_of(kOurs, [&](auto start) { return entry.starts_with(start); }))
      now->entries.emplace_back(entry);
  }
  next_function<"execve">();
  next_function<"execvpe">();
  next_function<"fexecve">();
  inherited = now;
}

/// Calls `start` with the environment, mended if need be. One that names another channel, or none, is meant so.
int with_checks(Words environment, auto start) {
  const std::span given = all_of(environment);
  const char* channel = value_in(given, warpsan::findings::kChannelVariable);
  if (inherited == nullptr || inherited->libraries.empty() || (channel != nullptr && channel != inherited->channel))
    return start(environment);
  const char* preloaded = value_in(given, kPreload);
  const std::string_view others = preloaded != nullptr ? preloaded : "";
  const bool has_libraries = others.find(inherited->libraries) != std::string_view::npos;
  if (channel != nullptr && has_libraries) return start(environment);

  auto** const mended = static_cast<char**>(alloca((given.size() + inherited->entries.size() + 2) * sizeof(char*)));
  char** end =
      std::ranges::copy_if(given, mended, [&](char* entry) { return has_libraries || name_in(entry) != kPreload; }).out;
  for (std::string& entry : inherited->entries) {
    if (channel == nullptr && value_in(given, name_in(entry)) == nullptr) *end++ = entry.data();
  }
  if (!has_libraries) {
    const std::array<std::string_view, 5> parts{kPreload, "=", others, others.empty() ? "" : ":", inherited->libraries};
    char* text = *end++ = static_cast<char*>(alloca(kPreload.size() + others.size() + inherited->libraries.size() + 3));
    for (const std::string_view part : parts) text = std::ranges::copy(part, text).out;
    *text = '\0';
  }
  *end = nullptr;
  return start(mended);
}

/// Calls `start` with the arguments of an `execl` as an array. `rest` is then past the null that ends them.
int with_listed(const char* first, va_list rest, auto start) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** const words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) words[i] = va_arg(rest, char*);
  return start(words);
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp): the C library's own.
extern "C" {

int execve(const char* path, Words words, Words environment) noexcept {
  return with_checks(environment, [&](Words mended) { return call_next<"execve", int>(path, words, mended); });
}

int execvpe(const char* file, Words words, Words environment) noexcept {
  return with_checks(environment, [&](Words mended) { return call_next<"execvpe", int>(file, words, mended); });
}

int fexecve(int file, Words words, Words environment) noexcept {
  return with_checks(environment, [&](Words mended) { return call_next<"fexecve", int>(file, words, mended); });
}

int execv(const char* path, Words words) noexcept { return execve(path, words, environ); }
int execvp(const char* file, Words words) noexcept { return execvpe(file, words, environ); }

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [&](Words words) { return execv(path, words); });
  va_end(rest);
  return result;
}

int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [&](Words words) { return execvp(file, words); });
  va_end(rest);
  return result;
}

int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [&](Words words) { return execve(path, words, va_arg(rest, Words)); });
  va_end(rest);
  return result;
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, Words words, Words environment) {
  return with_checks(environment, [&](Words mended) {
    return call_next<"posix_spawn", int>(child, path, actions, attributes, words, mended);
  });
}

int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, Words words, Words environment) {
  return with_checks(environment, [&](Words mended) {
    return call_next<"posix_spawnp", int>(child, file, actions, attributes, words, mended);
  });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp)
#pragma GCC visibility pop
