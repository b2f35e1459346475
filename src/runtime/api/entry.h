// The functions that take the place of NVIDIA's. Each file in this folder defines some, under CUDA's own names and
// with a Call in front of CUDA's parameters, and lists them.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>
#include <vector>

#include "runtime/call.h"
#include "support/call_name.h"

namespace warpsan::runtime {

struct EntryPoint {
  std::string_view name;
  const void* function = nullptr;
  const void* per_thread_function = nullptr;  ///< For the name with _ptsz or _ptds added.
  int from_version = 0, before_version = INT_MAX;

  /// CUDA 13 gave some functions the signatures that their _v2 forms had.
  EntryPoint before(int version) const { return {name, function, per_thread_function, 0, version}; }
  EntryPoint since(int version) const { return {name, function, per_thread_function, version}; }
  EntryPoint named(std::string_view other) const { return {other, function, per_thread_function}; }
};

using EntryPoints = std::vector<EntryPoint>;

template <CallName Name, auto Implementation, DefaultStream Stream, typename... Arguments>
cudaError_t enter(Arguments... arguments) {
  const std::array<CallArgument, sizeof...(Arguments)> listed{CallArgument::of(arguments)...};
  return Call::run(Name.text, Stream, [&](Call& call) { Implementation(call, arguments...); }, listed);
}

/// `Name` is what reports call it.
template <CallName Name, auto Implementation>
EntryPoint entry() {
  return []<typename... Arguments>(void (*)(Call&, Arguments...)) {
    return EntryPoint{
        Name.text, reinterpret_cast<const void*>(&enter<Name, Implementation, DefaultStream::legacy, Arguments...>),
        reinterpret_cast<const void*>(&enter<Name, Implementation, DefaultStream::per_thread, Arguments...>)};
  }(Implementation);
}

/// For a function that cannot fail, and needs no Call.
template <typename Result, typename... Arguments>
EntryPoint plain_entry(std::string_view name, Result (*function)(Arguments...)) {
  return {name, reinterpret_cast<const void*>(function)};
}

#define WARPSAN_ENTRY(function) entry<#function, function>()

EntryPoints allocation_entry_points();
EntryPoints array_entry_points();
EntryPoints array_copy_entry_points();
EntryPoints batch_entry_points();
EntryPoints capture_entry_points();
EntryPoints copy_entry_points();
EntryPoints device_entry_points();
EntryPoints driver_function_entry_points();
EntryPoints error_entry_points();
EntryPoints event_entry_points();
EntryPoints function_entry_points();
EntryPoints graph_entry_points();
EntryPoints graph_node_entry_points();
EntryPoints graph_resource_entry_points();
EntryPoints launch_entry_points();
EntryPoints launch_attribute_entry_points();
EntryPoints library_entry_points();
EntryPoints managed_entry_points();
EntryPoints pointer_entry_points();
EntryPoints pool_entry_points();
EntryPoints property_entry_points();
EntryPoints registration_entry_points();
EntryPoints stream_entry_points();
EntryPoints texture_entry_points();

}  // namespace warpsan::runtime
