// Finding the files that a run needs, and refusing those that cannot work.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace warpsan::cli {

/// The folder that holds the running warpsan.
std::filesystem::path own_folder();
/// The one that holds its other parts: the same in a build, and lib/warpsan once it is installed.
std::filesystem::path library_folder();
/// Where `make setup` puts nvcc.
std::filesystem::path own_toolkit();

std::optional<std::filesystem::path> search_path(const std::string& name);

bool is_elf_file(const std::filesystem::path& path);

/// The file that a shell would run for `name`. Throws Failure if there is none, or if warpsan cannot get into it.
std::filesystem::path find_checkable_program(const std::string& name);

/// Makes the programs started from now on load libwarpsan.so. Throws Failure.
void preload_library();
/// The same for libwarpsan-gpu.so, which leaves them the real driver.
void preload_gpu_library();

}  // namespace warpsan::cli
