#include "preload/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

#include "libraries/random/tables.h"
#include "libraries/stand_ins.h"
#include "runtime/call.h"
#include "support/page.h"

namespace warpsan::preload {
namespace {

using libraries::Registers;

/// An overwritten function. Its stand-in is looked up at its first call.
struct Target {
  const VendorLibrary* library = nullptr;
  std::string symbol;
  libraries::StandIn* stand_in = nullptr;  ///< Never freed: queued work and findings keep the name that it holds.
};

struct Targets {
  std::mutex mutex;
  std::map<uint64_t, Target> by_address;
};

Targets& targets() {
  static auto& all = *new Targets;
  return all;
}

const libraries::StandIn& stand_in_at(uint64_t address) {
  const std::scoped_lock lock(targets().mutex);
  Target& target = targets().by_address.at(address);
  if (target.stand_in == nullptr)
    target.stand_in = new libraries::StandIn(libraries::stand_in_for(*target.library, target.symbol));
  return *target.stand_in;
}

}  // namespace

extern "C" {

[[gnu::used]] void warpsan_dispatch(Registers* registers, uint64_t after_call) {
  registers->result = {};
  stand_in_at(after_call - kTransferBytes)(*registers);
}

/// An overwritten function calls this, and so tells which one it is. It returns to that function's caller.
void warpsan_enter_library();
}

static_assert(offsetof(Registers, floats) == 48 && offsetof(Registers, stack) == 112 &&
              offsetof(Registers, result) == 120 && sizeof(Registers) == 136);
asm(R"(
  .pushsection .text
  .globl warpsan_enter_library
  .hidden warpsan_enter_library
  .type warpsan_enter_library, @function
warpsan_enter_library:
  .cfi_startproc
  .cfi_def_cfa_offset 16
  pop %r11
  .cfi_def_cfa_offset 8
  sub $136, %rsp
  .cfi_def_cfa_offset 144
  mov %rdi, 0(%rsp)
  mov %rsi, 8(%rsp)
  mov %rdx, 16(%rsp)
  mov %rcx, 24(%rsp)
  mov %r8, 32(%rsp)
  mov %r9, 40(%rsp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq %xmm\n, 48+8*\n(%rsp)
  .endr
  lea 144(%rsp), %rax
  mov %rax, 112(%rsp)
  mov %rsp, %rdi
  mov %r11, %rsi
  call warpsan_dispatch
  mov 120(%rsp), %rax
  movq %rax, %xmm0
  movq 128(%rsp), %xmm1
  add $136, %rsp
  .cfi_def_cfa_offset 8
  ret
  .cfi_endproc
  .size warpsan_enter_library, . - warpsan_enter_library
  .popsection
)");

namespace {

/// A shorter function is followed by padding if its file aligns them.
bool has_room(const Function& function) { return function.size >= kTransferBytes || function.address % 16 == 0; }

/// Keeps the loader from running a library's constructors and destructors.
void skip_constructors(const dl_find_object& library) {
  for (Elf64_Dyn* entry = library.dlfo_link_map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_INIT_ARRAYSZ && entry->d_tag != DT_FINI_ARRAYSZ) continue;
    void* page = runtime::as_pointer(runtime::address_of(&entry->d_un) / kPage * kPage);
    if (mprotect(page, kPage, PROT_READ | PROT_WRITE) == 0) entry->d_un.d_val = 0;
  }
}

void take_over(const Module& module, const VendorLibrary& library, std::vector<Function> functions,
               size_t all_functions) {
  std::erase_if(functions, [&](const Function& function) {
    const bool is_part = function.name.find('.') != std::string_view::npos;  // Such as "name.cold".
    return !function.name.starts_with(library.function_prefix) || is_part || !has_room(function) ||
           has_transfer(function.address, Transfer::call);
  });
  if (functions.empty()) return;
  construct_this_library();
  for (const Function& function : functions) {
    libraries::look_for_tables(function.name, {runtime::as_pointer<const char*>(function.address), function.size});
    const std::scoped_lock lock(targets().mutex);
    targets().by_address[function.address] = {&library, std::string(function.name)};
  }
  patch(module, functions, [&] {
    for (const Function& function : functions) {
      write_transfer(function.address, Transfer::call, reinterpret_cast<const void*>(warpsan_enter_library));
    }
  });
  const uint64_t first = runtime::address_of(code_of(functions).data());
  dl_find_object loaded;
  if (!has_transfer(first, Transfer::call) || _dl_find_object(runtime::as_pointer(first), &loaded) != 0) return;
  if (functions.size() == all_functions) {
    // Nothing is left that could use what they set up, and cuBLAS's take longer than most tests do.
    skip_constructors(loaded);
  } else if (runtime::Runtime* runtime = runtime::Runtime::if_created()) {
    // The linker puts archives after the program's own objects.
    const std::scoped_lock lock(runtime->mutex);
    runtime->registry.vendor_code.emplace_back(first, runtime::address_of(loaded.dlfo_map_end));
  }
}

}  // namespace

void take_over_libraries(const Module& module, const std::vector<Function>& functions, size_t all_functions) {
  for (const VendorLibrary& library : kVendorLibraries) {
    const bool is_here = &library == vendor_library_at(module.name) ||
                         std::ranges::count(functions, library.landmark, &Function::name) != 0;
    if (is_here && !library.function_prefix.empty()) take_over(module, library, functions, all_functions);
  }
}

}  // namespace warpsan::preload
