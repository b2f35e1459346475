// The driver's functions. Most take the arguments of a function of the runtime, their twin, and are only listed: the
// two APIs share their handles, and the numbers of most flags and errors. The others take a Call in front of CUDA's
// parameters, and a device address as a pointer.
#pragma once

#include <cuda.h>

#include "runtime/api/entry.h"
#include "runtime/contexts.h"

namespace warpsan::driver {

using runtime::address_of;
using runtime::as_pointer;
using runtime::Call;
using runtime::Needs;

struct EntryPoint {
  std::string_view symbol;  ///< With any _v2, and without _ptsz or _ptds.
  const void* function = nullptr;
  std::string_view twin;  ///< If there is no `function`. Empty if it differs only in its prefix.
  int twin_version = runtime::kCuda12;
  Needs needs = Needs::initialization;
  bool serves_all_forms = false;

  EntryPoint in_context() const { return {symbol, function, twin, twin_version, Needs::context, serves_all_forms}; }
  EntryPoint at_any_time() const { return {symbol, function, twin, twin_version, Needs::nothing, serves_all_forms}; }
  /// For a function whose _v2 takes the same arguments.
  EntryPoint in_all_forms() const { return {symbol, function, twin, twin_version, needs, true}; }
};

using EntryPoints = std::vector<EntryPoint>;

/// The twin may take fewer arguments.
inline EntryPoint twin(std::string_view symbol, std::string_view name = {}, int version = runtime::kCuda12) {
  return {symbol, nullptr, name, version};
}

template <auto Implementation>
EntryPoint own(std::string_view symbol) {
  return [=]<typename... Arguments>(void (*)(Call&, Arguments...)) {
    return EntryPoint{symbol, reinterpret_cast<const void*>(
                                  &runtime::enter<"", Implementation, runtime::DefaultStream::legacy, Arguments...>)};
  }(Implementation);
}

/// For a function that must not start CUDA, as a program may fork afterwards.
template <typename... Arguments>
EntryPoint plain(std::string_view symbol, CUresult (*function)(Arguments...)) {
  return {symbol, reinterpret_cast<const void*>(function)};
}

/// Null if it is unsupported.
const void* runtime_function(std::string_view name, int version);

/// Runs a function of the runtime as a step of this call. Integers are widened, so they suit a parameter of any size.
template <CallName Name, typename... Arguments>
void forward(Call& call, Arguments... arguments) {
  static const void* const function = runtime_function(Name.text, runtime::kCuda12);
  const runtime::DriverCall step{.part_of = &call};
  runtime::next_driver_call() = &step;
  using Function = cudaError_t (*)(std::conditional_t<std::is_integral_v<Arguments>, int64_t, Arguments>...);
  reinterpret_cast<Function>(const_cast<void*>(function))(arguments...);
}

/// For a result that the program may leave out.
template <typename T>
void set_if_wanted(T* result, std::type_identity_t<T> value) {
  if (result != nullptr) *result = value;
}

EntryPoints context_entry_points();
EntryPoints copy_entry_points();
EntryPoints device_entry_points();
EntryPoints function_entry_points();
EntryPoints graph_entry_points();
EntryPoints link_entry_points();
EntryPoints lookup_entry_points();
EntryPoints memory_entry_points();
EntryPoints stream_entry_points();
EntryPoints stream_value_entry_points();
EntryPoints tensor_map_entry_points();
EntryPoints texture_entry_points();
EntryPoints virtual_memory_entry_points();

}  // namespace warpsan::driver
