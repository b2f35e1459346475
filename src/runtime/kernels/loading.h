// Finds the kernels and variables that a program names, loading their binary on the device at first use.
#pragma once

#include <memory>

#include "runtime/call.h"

namespace warpsan::runtime {

/// Each of these fails the call if the code cannot be loaded. `needed` names what it is loaded for.
LoadedBinary& load_binary(Call& call, Device& device, const Binary& binary, const char* needed);
const std::shared_ptr<Function>& find_function(Call& call, Device& device, const void* host_stub);
std::shared_ptr<memory::Allocation> find_variable(Call& call, Device& device, const void* host_symbol);

/// Takes a binary off one device. Graphs may still hold its functions, whose `binary` becomes null.
void retire_binary(Device& device, const Binary* binary);
/// Takes a binary off every device, with its variables, and out of the registry.
void unload_binary(Runtime& runtime, const Binary& binary, const findings::Origin& origin);

// Of code that the program loads as it runs.

/// Fills in the results among a compiler's options. As no compiler runs, its logs are empty and it takes no time.
void answer_compiler_options(Call& call, unsigned count, const int* options, void** values);
std::string read_code_file(Call& call, const char* path);
/// The handle of the context that its module is in; 0 for a kernel that runs in any.
uint64_t context_of_kernel(Call& call, const void* kernel);
void unload_modules(Call& call, uint64_t context);
/// The handle of the kernel's library or module, or null if it is from none. Fails the call if that is unloaded.
void* library_of(Call& call, const void* kernel);

}  // namespace warpsan::runtime
