// The calls that nvcc and clang emit in constructors. A binary's handle is the address of its Binary.
#include "runtime/api/entry.h"
#include "runtime/kernels/loading.h"
#include "runtime/schedule/schedule.h"

namespace warpsan::runtime {
namespace {

Binary* register_binary(const void* wrapper) {
  Runtime& runtime = Runtime::instance();
  const std::scoped_lock lock(runtime.mutex);
  Binary& binary = runtime.registry.binaries.emplace_back();
  try {
    binary.code = fatbin::read_wrapper(wrapper);
  } catch (const fatbin::DamagedFatbin& error) {
    binary.damage = error.what();
  }
  return &binary;
}

void finish_binary(const Binary* binary) {
  Runtime& runtime = Runtime::instance();
  const std::scoped_lock lock(runtime.mutex);
  runtime.describe(*binary);
}

void unregister_binary(const Binary* binary) {
  Runtime& runtime = Runtime::instance();
  if (runtime.torn_down || runtime.forked) return;
  Call call("dlclose", DefaultStream::legacy);
  runtime.schedule->backlog.release_held(call);
  unload_binary(runtime, *binary, call.origin());
}

void register_kernel(Binary* binary, const void* host_stub, const char* /*device_function*/, const char* name) {
  Runtime& runtime = Runtime::instance();
  const std::scoped_lock lock(runtime.mutex);
  binary->has_symbols = true;
  for (const auto& [begin, end] : runtime.registry.vendor_code) {
    if (address_of(host_stub) >= begin && address_of(host_stub) < end) binary->is_vendors = true;
  }
  // The linker merges the stubs of a template's instances, and any of their kernels will do.
  runtime.registry.kernels.try_emplace(host_stub, Symbol{binary, name});
}

void register_variable(Binary* binary, const void* placeholder, const char* /*device_address*/, const char* name,
                       int /*is_extern*/, size_t size) {
  Runtime& runtime = Runtime::instance();
  const std::scoped_lock lock(runtime.mutex);
  // Only its kernels tell whose a binary is.
  if (runtime.registry.vendor_code.empty()) binary->has_symbols = true;
  runtime.registry.variables.try_emplace(address_of(placeholder), Symbol{binary, name, size});
}

void register_managed_variable(Binary* binary, void** host_pointer, const char* device_address, const char* name) {
  register_variable(binary, static_cast<const void*>(host_pointer), device_address, name, 0, sizeof(void*));
  const std::scoped_lock lock(Runtime::instance().mutex);
  binary->managed_pointers[name] = host_pointer;
}

/// Host code calls this before its first use of a __managed__ variable.
bool initialize_binary(const Binary* binary) {
  const auto load = [&](Call& call) {
    if (binary->managed_pointers.empty()) return;
    load_binary(call, call.device(), *binary, binary->managed_pointers.begin()->first.c_str());
  };
  return Call::run("the use of a __managed__ variable", DefaultStream::legacy, load) == cudaSuccess;
}

}  // namespace

EntryPoints registration_entry_points() {
  return {
      plain_entry("__cudaRegisterFatBinary", register_binary),
      plain_entry("__cudaRegisterFatBinaryEnd", finish_binary),
      plain_entry("__cudaUnregisterFatBinary", unregister_binary),
      plain_entry("__cudaRegisterFunction", register_kernel),
      plain_entry("__cudaRegisterVar", register_variable),
      plain_entry("__cudaRegisterManagedVar", register_managed_variable),
      plain_entry("__cudaInitModule", initialize_binary),
  };
}

}  // namespace warpsan::runtime
