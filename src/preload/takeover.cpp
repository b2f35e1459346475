#include "preload/takeover.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "runtime/call.h"
#include "runtime/entry_points.h"
#include "runtime/host/elf_file.h"

namespace warpsan::preload {
namespace {

using runtime::address_of;
using runtime::as_pointer;

constexpr uint64_t kPage = 4096;

// x86-64 opcodes.
constexpr uint8_t kWide = 0x48, kMoveToRax = 0xb8, kMoveToRdi = 0xbf;
constexpr std::string_view kStoreAtRdi = "\xc7\x07";
constexpr std::array<uint8_t, 2> kJumpToRax{0xff, 0xe0};

struct Module {
  std::string name;
  uint64_t base = 0;

  auto operator<=>(const Module&) const = default;
};

struct Function {
  std::string_view name;
  uint64_t address = 0, size = 0;
};

/// All that are named like the runtime's; the program may have some of its own.
std::vector<Function> cuda_functions(const runtime::ElfFile& file, uint64_t base) {
  std::vector<Function> functions;
  for (const Elf64_Sym& symbol : file.symbols()) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const char* name = file.name_of(symbol);
    if (std::strncmp(name, "cuda", 4) == 0 || std::strncmp(name, "__cuda", 6) == 0) {
      functions.push_back({name, base + symbol.st_value, symbol.st_size});
    }
  }
  return functions;
}

/// From the start of the first function to the end of the last.
std::string_view code_of(const std::vector<Function>& functions) {
  const auto [lowest, highest] = std::ranges::minmax(functions, {}, &Function::address);
  return {as_pointer<const char*>(lowest.address), highest.address + highest.size - lowest.address};
}

/// Calling cudaRuntimeGetVersion would start NVIDIA's runtime. So the major version is told by a function that CUDA 13
/// removed, and the minor by the `movl $version, (%rdi)` with which that call answers.
int version_of(const std::vector<Function>& functions) {
  const bool is_older = std::ranges::count(functions, "cudaThreadSynchronize", &Function::name) != 0;
  const int major = is_older ? runtime::kCuda12 : runtime::kCuda13;
  const std::string_view code = code_of(functions);
  for (size_t at = code.find(kStoreAtRdi); at != std::string_view::npos; at = code.find(kStoreAtRdi, at + 1)) {
    int value = 0;
    code.copy(reinterpret_cast<char*>(&value), sizeof value, at + kStoreAtRdi.size());
    if (value >= major && value < major + 100 && value % 10 == 0) return value;
  }
  return major;
}

/// Twelve bytes, and the runtime's functions are aligned to sixteen. Those that get a name are far longer.
void write_jump(uint64_t address, const runtime::Replacement& replacement) {
  auto* code = as_pointer<uint8_t*>(address);
  const auto move = [&code](uint8_t opcode, const void* value) {
    code = std::ranges::copy(std::array<uint8_t, 2>{kWide, opcode}, code).out;
    code = std::ranges::copy(std::bit_cast<std::array<uint8_t, 8>>(value), code).out;
  };
  if (replacement.unsupported_name != nullptr) move(kMoveToRdi, replacement.unsupported_name);
  move(kMoveToRax, replacement.function);
  std::ranges::copy(kJumpToRax, code);
}

bool is_redirected(const Function& function) {
  const auto* code = as_pointer<const uint8_t*>(function.address);
  return std::ranges::equal(std::span(code + 10, 2), kJumpToRax) && code[1] == kMoveToRax;
}

/// False if the system does not let code be changed.
bool redirect(const std::vector<Function>& functions, int version) {
  constexpr uint64_t kLongJump = 22;
  const std::string_view code = code_of(functions);
  const uint64_t start = address_of(code.data()) / kPage * kPage;
  const uint64_t bytes = address_of(code.data()) + code.size() - start;
  if (mprotect(as_pointer(start), bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
  for (const Function& function : functions) {
    const auto replacement = runtime::replacement_for(function.name, version);
    if (replacement && (replacement->unsupported_name == nullptr || function.size >= kLongJump)) {
      write_jump(function.address, *replacement);
    }
  }
  return mprotect(as_pointer(start), bytes, PROT_READ | PROT_EXEC) == 0;
}

/// The loader constructs a program's own libraries before a preloaded one. Opening this library makes it go first.
void construct_this_library() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(construct_this_library), &self);
  dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
}

void take_over(const Module& module) {
  const runtime::ElfFile file(module.name.c_str());
  const std::vector<Function> functions = cuda_functions(file, module.base);
  const auto registration = std::ranges::find(functions, "__cudaRegisterFatBinary", &Function::name);
  if (registration == functions.end() || is_redirected(*registration)) return;
  construct_this_library();

  const int version = version_of(functions);
  runtime::Runtime::instance().version = version;
  if (redirect(functions, version)) return;
  const std::string detail = runtime::path_of_loaded(module.name.c_str()) + ": " + std::strerror(errno);
  findings::Channel::instance().report(
      {.evidence = findings::UnsupportedUse{.what = findings::UnsupportedUse::What::unpatchable, .detail = detail}});
}

/// Which modules have been looked at. A library that is closed and opened again must be taken over again.
class Modules {
 public:
  std::vector<Module> take_new() {
    const std::scoped_lock lock(mutex_);
    dl_iterate_phdr(visit, this);
    return std::exchange(new_, {});
  }

 private:
  static int visit(dl_phdr_info* info, size_t /*size*/, void* self) {
    auto& modules = *static_cast<Modules*>(self);
    Module module{info->dlpi_name, info->dlpi_addr};
    if (std::exchange(modules.closed_, info->dlpi_subs) != info->dlpi_subs) modules.seen_.clear();
    if (modules.seen_.insert(module).second) modules.new_.push_back(std::move(module));
    return 0;
  }

  std::mutex mutex_;
  std::set<Module> seen_;
  std::vector<Module> new_;
  uint64_t closed_ = 0;
};

}  // namespace

void take_over_runtimes() {
  static auto& modules = *new Modules;
  for (const Module& module : modules.take_new()) take_over(module);
}

}  // namespace warpsan::preload
