#include "device/profile.h"

#include <fmt/format.h>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace warpsan::device {
namespace {

struct BuiltIn {
  std::string_view name, text;
};

constexpr BuiltIn kBuiltIns[] = {
#include "built_in_profiles.inc"
};

/// The one profile that has every attribute, and is like no other.
constexpr std::string_view kComplete = "h100";

const BuiltIn* find_built_in(std::string_view name) {
  const auto same_letter = [](unsigned char given, unsigned char lower) { return std::tolower(given) == lower; };
  for (const BuiltIn& built_in : kBuiltIns) {
    if (std::ranges::equal(name, built_in.name, same_letter)) return &built_in;
  }
  return nullptr;
}

template <typename Value>
Value read(const toml::node& node, std::string_view key, std::string_view expected) {
  if (const auto value = node.value<Value>()) return *value;
  throw BadProfile(fmt::format("line {}: `{}` must be {}", node.source().begin.line, key, expected));
}

void read_attributes(const toml::table& table, Profile& profile) {
  const bool inherited = !profile.attributes.empty();
  for (const auto& [key, node] : table) {
    if (inherited && !profile.attributes.contains(key.str())) {
      throw BadProfile(fmt::format("line {}: there is no attribute `{}`", key.source().begin.line, key.str()));
    }
    profile.attributes[std::string(key.str())] = read<int>(node, key, "a 32-bit integer");
  }
}

void derive_limits(Profile& profile) {
  const auto get = [&](const char* name, int least = 1) {
    const int value = profile.attributes.at(name);
    if (value < least) throw BadProfile(fmt::format("`{}` must be at least {}", name, least));
    return static_cast<uint32_t>(value);
  };
  profile.capability = 10 * get("ComputeCapabilityMajor") + get("ComputeCapabilityMinor", 0);
  profile.limits = {
      .block = {get("MaxBlockDimX"), get("MaxBlockDimY"), get("MaxBlockDimZ")},
      .grid = {get("MaxGridDimX"), get("MaxGridDimY"), get("MaxGridDimZ")},
      .threads_per_block = get("MaxThreadsPerBlock"),
      .registers_per_block = get("MaxRegistersPerBlock"),
      .shared_per_block = get("MaxSharedMemoryPerBlock"),
      .shared_per_block_opt_in = get("MaxSharedMemoryPerBlockOptin"),
      .shared_reserved_per_block = get("ReservedSharedMemoryPerBlock", 0),
      .multiprocessors = get("MultiProcessorCount"),
      .threads_per_multiprocessor = get("MaxThreadsPerMultiProcessor"),
      .blocks_per_multiprocessor = get("MaxBlocksPerMultiprocessor"),
      .registers_per_multiprocessor = get("MaxRegistersPerMultiprocessor"),
      .shared_per_multiprocessor = get("MaxSharedMemoryPerMultiprocessor"),
  };
}

Profile read_profile(const toml::table& table, Profile profile) {
  for (const auto& [key, node] : table) {
    if (key == "product") {
      profile.product = read<std::string>(node, key, "a string");
    } else if (key == "memory_bytes") {
      profile.memory_bytes = read<uint64_t>(node, key, "a number of bytes");
    } else if (key == "peer_access") {
      profile.peer_access = read<bool>(node, key, "true or false");
    } else if (key == "attributes" && node.is_table()) {
      read_attributes(*node.as_table(), profile);
    } else if (key != "like") {
      throw BadProfile(fmt::format("line {}: `{}` has no meaning here", key.source().begin.line, key.str()));
    }
  }
  derive_limits(profile);
  return profile;
}

Profile read_derived(const toml::table& table) {
  const BuiltIn* base = find_built_in(table["like"].value_or(""));
  if (base == nullptr) throw BadProfile(fmt::format("`like` must be one of {}", fmt::join(built_in_names(), ", ")));
  return read_profile(table, load_profile(base->name));
}

Profile read_file(const std::filesystem::path& path) {
  try {
    Profile profile = read_derived(toml::parse_file(path.string()));
    profile.name = path.stem().string();
    return profile;
  } catch (const toml::parse_error& error) {
    throw BadProfile(fmt::format("{}: line {}: {}", path.string(), error.source().begin.line, error.description()));
  } catch (const BadProfile& error) {
    throw BadProfile(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace

void Profile::set_capability(unsigned new_capability) {
  capability = new_capability;
  attributes["ComputeCapabilityMajor"] = static_cast<int>(capability / 10);
  attributes["ComputeCapabilityMinor"] = static_cast<int>(capability % 10);
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const BuiltIn& built_in : kBuiltIns) names.emplace_back(built_in.name);
  return names;
}

Profile load_profile(std::string_view name_or_path) {
  if (const BuiltIn* built_in = find_built_in(name_or_path)) {
    const toml::table table = toml::parse(built_in->text);
    Profile profile = built_in->name == kComplete ? read_profile(table, {}) : read_derived(table);
    profile.name = built_in->name;
    return profile;
  }
  std::error_code unreadable;
  if (std::filesystem::is_regular_file(name_or_path, unreadable)) return read_file(name_or_path);
  throw BadProfile(fmt::format("there is no device `{}`: choose from {}, or give the path of a profile", name_or_path,
                               fmt::join(built_in_names(), ", ")));
}

}  // namespace warpsan::device
