#include "doctor/driver_query.h"

#include <cuda.h>
#include <dlfcn.h>
#include <driver_types.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "device/machine.h"
#include "doctor/json.h"
#include "support/environment.h"
#include "support/files.h"

namespace warpsan::doctor {
namespace {

/// Eight GPUs with no persistence daemon take tens of seconds to start.
constexpr int kPatienceMilliseconds = 60'000;

/// The driver numbers its attributes as the runtime does.
constexpr std::pair<int, std::string_view> kAttributes[] = {
#include <device_attributes.inc>
};

/// warpsan lets no kernel use pageable memory, so a program must not be told that it may.
constexpr std::array kNotModelled = {"PageableMemoryAccess", "PageableMemoryAccessUsesHostPageTables"};

struct DriverError {
  int code;
};

class Library {
 public:
  explicit Library(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

  template <typename... Arguments>
  int attempt(const char* function, Arguments... arguments) const {
    void* address = handle_ != nullptr ? dlsym(handle_, function) : nullptr;
    return address != nullptr ? reinterpret_cast<int (*)(Arguments...)>(address)(arguments...)
                              : DriverAnswer::kNoLibrary;
  }

  template <typename... Arguments>
  void call(const char* function, Arguments... arguments) const {
    if (const int error = attempt(function, arguments...)) throw DriverError{error};
  }

 private:
  void* handle_;
};

device::Profile record_gpu(const Library& cuda, CUdevice handle) {
  const auto attribute = [&](int number) {
    int value = 0;  // For one that is newer than the driver.
    cuda.attempt("cuDeviceGetAttribute", &value, number, handle);
    return value;
  };
  std::array<char, 256> product{};
  cuda.call("cuDeviceGetName", product.data(), static_cast<int>(product.size() - 1), handle);
  const unsigned capability =
      10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
  device::Profile gpu = device::nearest_built_in(product.data(), capability);
  if (gpu.product != product.data()) {
    gpu.name = gpu.product = product.data();
    if (gpu.name.starts_with("NVIDIA ")) gpu.name.erase(0, 7);
  }
  cuda.call("cuDeviceTotalMem_v2", &gpu.memory_bytes, handle);
  cuda.call("cuDeviceGetUuid", gpu.uuid.bytes.data(), handle);
  gpu.address = {static_cast<unsigned>(attribute(cudaDevAttrPciDomainId)),
                 static_cast<unsigned>(attribute(cudaDevAttrPciBusId)),
                 static_cast<unsigned>(attribute(cudaDevAttrPciDeviceId))};
  for (const auto& [number, name] : kAttributes) {
    const auto known = gpu.attributes.find(name);
    if (known == gpu.attributes.end()) continue;
    // A limit that an old driver does not report stays that of the built-in profile.
    int value = name.starts_with("Max") ? known->second : 0;
    cuda.attempt("cuDeviceGetAttribute", &value, number, handle);
    known->second = value;
  }
  for (const char* name : kNotModelled) gpu.attributes.at(name) = 0;
  gpu.set_capability(capability);
  return gpu;
}

/// WSL has no kernel module, but it has NVML.
std::string driver_version() {
  if (std::string version = module_version(); !version.empty()) return version;
  const Library nvml("libnvidia-ml.so.1");
  std::array<char, 80> text{};
  if (nvml.attempt("nvmlInit_v2") == 0)
    nvml.attempt("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size() - 1));
  return device::parse_driver(text.data()) ? text.data() : "";
}

std::string record_machine(const Library& cuda, int version) {
  int count = 0;
  cuda.call("cuInit", 0U);
  cuda.call("cuDeviceGetCount", &count);
  if (count == 0) throw DriverError{CUDA_ERROR_NO_DEVICE};
  std::vector<CUdevice> handles(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) cuda.call("cuDeviceGet", &handles[ordinal], ordinal);
  std::vector<device::Profile> gpus;
  for (const CUdevice handle : handles) {
    gpus.push_back(record_gpu(cuda, handle));
    if (count == 1) break;
    gpus.back().peer_access = std::ranges::any_of(handles, [&](CUdevice peer) {
      int can = 0;
      return peer != handle && cuda.attempt("cuDeviceCanAccessPeer", &can, handle, peer) == 0 && can != 0;
    });
  }
  const bool is_wsl = access(system_path("/dev/dxg").c_str(), F_OK) == 0;
  return profile_json({.gpus = std::move(gpus),
                       .driver = {.name = driver_version(), .cuda = version},
                       .system = is_wsl ? device::System::windows : device::System::gnu_linux});
}

/// The error and the version on one line, and then the profile.
std::string answer_in_child() {
  // Only through the variable can a MIG instance be reached.
  if (!variable("CUDA_VISIBLE_DEVICES").starts_with("MIG-")) unsetenv("CUDA_VISIBLE_DEVICES");
  unsetenv("CUDA_DEVICE_ORDER");
  const Library cuda("libcuda.so.1");
  int version = 0;
  cuda.attempt("cuDriverGetVersion", &version);
  try {
    return fmt::format("0 {}\n{}", version, record_machine(cuda, version));
  } catch (const DriverError& error) {
    return fmt::format("{} {}\n", error.code, version);
  }
}

/// Nothing if the writer falls silent.
std::optional<std::string> read_to_the_end(int file) {
  std::string text;
  std::array<char, 4096> buffer;
  for (pollfd wanted{.fd = file, .events = POLLIN}; poll(&wanted, 1, kPatienceMilliseconds) > 0;) {
    const ssize_t bytes = read(file, buffer.data(), buffer.size());
    if (bytes <= 0) return text;
    text.append(buffer.data(), bytes);
  }
  return std::nullopt;
}

}  // namespace

DriverAnswer ask_driver() {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process to ask the driver");
  if (child == 0) {
    const std::string text = answer_in_child();
    _exit(write(ends[1], text.data(), text.size()) == std::ssize(text) ? 0 : 1);
  }
  close(ends[1]);
  const std::optional<std::string> text = read_to_the_end(ends[0]);
  close(ends[0]);
  if (!text) kill(child, SIGKILL);
  waitpid(child, nullptr, text ? 0 : WNOHANG);
  if (!text || text->empty()) return {.error = DriverAnswer::kCrashed, .has_hung = !text};
  DriverAnswer answer{.profile = text->substr(text->find('\n') + 1)};
  std::istringstream(*text) >> answer.error >> answer.cuda;
  return answer;
}

std::string module_version() {
  // "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 ..."
  std::istringstream words(contents_of_file(system_path("/proc/driver/nvidia/version")));
  for (std::string word; words >> word;) {
    const std::optional<device::Driver> driver = device::parse_driver(word);
    if (driver && driver->name == word) return word;
  }
  return "";
}

std::filesystem::path system_path(const std::string& absolute) {
  return std::string(variable("WARPSAN_SYSROOT")) + absolute;
}

}  // namespace warpsan::doctor
