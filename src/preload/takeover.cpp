#include "preload/takeover.h"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "preload/code_patch.h"
#include "preload/jit/wrapping.h"
#include "preload/libraries.h"
#include "preload/modules.h"
#include "runtime/call.h"
#include "runtime/entry_points.h"
#include "runtime/host/elf_file.h"
#include "support/host_tools.h"

namespace warpsan::preload {

[[gnu::visibility("hidden")]] extern const Elf64_Ehdr kOwnHeader asm("__ehdr_start");

namespace {

// x86-64 opcodes.
constexpr std::string_view kStoreAtRdi = "\xc7\x07", kSetFramePointer = "\x48\x89\xe5";
constexpr char kLeave = '\xc9', kBreakpoint = '\xcc';

bool is_function(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

/// All that are named like NVIDIA's; the program may have some of its own.
std::vector<Function> likely_functions(const runtime::ElfFile& file, uint64_t base) {
  std::vector<Function> functions;
  for (const Elf64_Sym& symbol : file.symbols()) {
    if (!is_function(symbol)) continue;
    const char* name = file.name_of(symbol);
    if (may_be_nvidias(name) || std::strncmp(name, "__cuda", 6) == 0) {
      functions.push_back({name, base + symbol.st_value, symbol.st_size});
    }
  }
  return functions;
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
    const bool is_near = value / 1000 == major / 1000 || (is_older && value / 1000 == 11);
    if (is_near && value % 1000 < 100 && value % 10 == 0) return value;
  }
  return major;
}

/// gdb may already have a breakpoint in the byte after `push %rbp; mov %rsp,%rbp`, and will later put back what it
/// found there. So those five bytes are spared. The last is a push or a prefix, and a `leave` after it undoes them all.
uint64_t start_of_patch(const Function& function) {
  constexpr uint64_t kAfterLeave = 6;
  if (!is_under_gdb() || function.size < kAfterLeave + kLoadBytes + kTransferBytes) return function.address;
  const std::string_view code = code_of({function});
  const bool is_prefix_or_push = code[4] >= '\x40' && code[4] <= '\x57';
  const bool is_spared = code.substr(1).starts_with(kSetFramePointer) && (is_prefix_or_push || code[4] == kBreakpoint);
  return function.address + (is_spared ? kAfterLeave : 0);
}

/// A jump takes twelve bytes, and the runtime's functions are aligned to sixteen. Those that get a name are far longer.
[[gnu::no_sanitize_thread]] void redirect(const Function& function, const runtime::Replacement& replacement) {
  const uint64_t start = start_of_patch(function);
  if (start != function.address) *runtime::as_pointer<char*>(start - 1) = kLeave;
  if (replacement.unsupported_name == nullptr) {
    write_transfer(start, Transfer::jump, replacement.function);
  } else if (function.size >= kLoadBytes + kTransferBytes) {
    write_load(start, Register::rdi, replacement.unsupported_name);
    write_transfer(start + kLoadBytes, Transfer::jump, replacement.function);
  }
}

void take_over_runtime(const Module& module, std::vector<Function> functions) {
  std::erase_if(functions, [](const Function& function) {
    return !function.name.starts_with("cuda") && !function.name.starts_with("__cuda");
  });
  const auto registration = std::ranges::find(functions, "__cudaRegisterFatBinary", &Function::name);
  if (registration == functions.end() || has_transfer(start_of_patch(*registration), Transfer::jump)) return;
  construct_this_library();

  const int version = version_of(functions);
  runtime::Runtime::instance().version = version;
  patch(module, functions, [&] {
    for (const Function& function : functions) {
      if (const auto replacement = runtime::replacement_for(function.name, version)) redirect(function, *replacement);
    }
  });
}

void take_over(const Module& module) {
  if (module.base == reinterpret_cast<uint64_t>(&kOwnHeader)) return;  // Every process would read its many symbols.
  wrap_nvrtc(module);
  wrap_jit_link(module);
  const runtime::ElfFile file(module.name.c_str());
  const std::vector<Function> functions = likely_functions(file, module.base);
  if (functions.empty()) return;
  take_over_runtime(module, functions);
  take_over_libraries(module, functions, std::ranges::count_if(file.symbols(), is_function));
}

}  // namespace

void take_over_runtimes() {
  for (const Module& module : new_modules()) take_over(module);
}

}  // namespace warpsan::preload
