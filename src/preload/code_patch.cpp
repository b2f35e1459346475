#include "preload/code_patch.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "runtime/call.h"
#include "runtime/host/elf_file.h"
#include "support/page.h"

namespace warpsan::preload {
namespace {

using runtime::address_of;
using runtime::as_pointer;

// x86-64 opcodes.
constexpr uint8_t kWide = 0x48, kIndirect = 0xff;

}  // namespace

// ThreadSanitizer keeps the shadow of code read-only.
[[gnu::no_sanitize_thread]] void write_load(uint64_t address, Register target, const void* value) {
  auto* code = as_pointer<uint8_t*>(address);
  code[0] = kWide;
  code[1] = static_cast<uint8_t>(target);
  std::memcpy(code + 2, static_cast<const void*>(&value), sizeof value);
}

[[gnu::no_sanitize_thread]] void write_transfer(uint64_t address, Transfer transfer, const void* target) {
  write_load(address, Register::rax, target);
  auto* code = as_pointer<uint8_t*>(address + kLoadBytes);
  code[0] = kIndirect;
  code[1] = static_cast<uint8_t>(transfer);
}

bool has_transfer(uint64_t address, Transfer transfer) {
  const auto* code = as_pointer<const uint8_t*>(address);
  return code[1] == static_cast<uint8_t>(Register::rax) && code[kLoadBytes] == kIndirect &&
         code[kLoadBytes + 1] == static_cast<uint8_t>(transfer);
}

std::string_view code_of(const std::vector<Function>& functions) {
  const auto [lowest, highest] = std::ranges::minmax(functions, {}, &Function::address);
  return {as_pointer<const char*>(lowest.address), highest.address + highest.size - lowest.address};
}

void patch(const Module& module, const std::vector<Function>& functions, const std::function<void()>& write) {
  const std::string_view code = code_of(functions);
  const uint64_t start = address_of(code.data()) / kPage * kPage;
  const uint64_t bytes = address_of(code.data()) + code.size() - start;
  if (mprotect(as_pointer(start), bytes, PROT_READ | PROT_WRITE | PROT_EXEC) == 0) {
    write();
    if (mprotect(as_pointer(start), bytes, PROT_READ | PROT_EXEC) == 0) return;
  }
  const std::string detail = runtime::path_of_loaded(module.name.c_str()) + ": " + std::strerror(errno);
  findings::Channel::instance().report(
      {.evidence = findings::UnsupportedUse{.what = findings::UnsupportedUse::What::unpatchable, .detail = detail}});
}

void construct_this_library() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(construct_this_library), &self);
  dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
}

}  // namespace warpsan::preload
