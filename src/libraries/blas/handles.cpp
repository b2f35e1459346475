// Handles and their settings, versions, and the text of statuses.
#include <algorithm>
#include <span>

#include "libraries/blas/blas_call.h"
#include "runtime/memory/allocations.h"

namespace warpsan::libraries::blas {
namespace {

void create(BlasCall& call) {
  auto& handle = call.output<uint64_t>("handle");
  handle = state().handles.create(call.call.device().ordinal(), call.call.origin())->handle;
}

void destroy(BlasCall& call) {
  state().handles.destroy(call.handle(), call.call.origin());
  call.wait_for_device();
}

void set_stream(BlasCall& call) {
  Handle& handle = call.handle();
  handle.stream = runtime::as_pointer<cudaStream_t>(call.word("streamId").value);
}

void get_stream(BlasCall& call) {
  const Handle& handle = call.handle();
  call.output<cudaStream_t>("streamId") = handle.stream;
}

template <int Handle::* kSetting, int kLast>
void set(BlasCall& call) {
  Handle& handle = call.handle();
  handle.*kSetting = call.choice("mode", kLast);
  if (kSetting == &Handle::scalars_on_device) handle.pointer_mode_set = call.call.caller();
}

template <int Handle::* kSetting>
void get(BlasCall& call) {
  const Handle& handle = call.handle();
  call.output<int>("mode") = handle.*kSetting;
}

void set_multiprocessors(BlasCall& call) {
  Handle& handle = call.handle();
  const int64_t most = call.call.device_at(handle.device).profile.limits.multiprocessors;
  handle.multiprocessors = static_cast<int>(call.at_most(most, call.at_least(0, call.integer("smCountTarget"))).value);
}

/// warpsan has no use for the memory, but a GPU's library writes all over it.
void set_workspace(BlasCall& call) {
  call.handle();
  const Operand workspace{call.word("workspace"), Type::i8, Shape::vector(call.word("workspaceSizeInBytes").value)};
  if (workspace.pointer.value == 0 || workspace.bytes() == 0) return;
  locate(call.call, {workspace, Use::write});
}

void select_devices(BlasCall& call) {
  call.handle();
  const int64_t count = call.at_least(1, call.integer("nbDevices")).value;
  for (const int ordinal : std::span(&call.output<const int>("deviceId"), count)) call.call.device_at(ordinal);
}

/// cuBLAS has had the major version of its toolkit since CUDA 11.
int version() {
  const int toolkit = runtime::Runtime::instance().version;
  return toolkit != 0 ? toolkit / 1000 * 10000 + toolkit % 1000 * 10 : 130000;
}

void get_legacy_version(BlasCall& call) { call.output<int>("version") = version(); }

void get_version(BlasCall& call) {
  call.word("handle");
  get_legacy_version(call);
}

void get_property(BlasCall& call) {
  const int parts[] = {version() / 10000, version() / 100 % 100, 0};
  const int part = parts[call.choice("type", 2)];
  call.output<int>("value") = part;
}

void allocate(BlasCall& call) {
  call.fail_with(kAllocFailed);
  const int64_t count = call.at_least(1, call.integer("n")).value;
  const int64_t size = call.at_least(1, call.integer("elemSize")).value;
  auto& pointer = call.output<uint64_t>("devicePtr") = 0;
  pointer = runtime::allocate(call.call, call.call.device(), findings::ObjectKind::device, count * size)->address;
}

struct StatusText {
  int code;
  const char *name, *meaning;
};

StatusText text_of(const Registers& registers) {
  static constexpr StatusText kTexts[] = {
      {0, "CUBLAS_STATUS_SUCCESS", "success"},
      {kNotInitialized.code, kNotInitialized.name, "the library was not initialized"},
      {kAllocFailed.code, kAllocFailed.name, "an allocation failed"},
      {kInvalidValue.code, kInvalidValue.name, "an argument has an invalid value"},
      {8, "CUBLAS_STATUS_ARCH_MISMATCH", "the device lacks a feature that the function needs"},
      {kMappingError.code, kMappingError.name, "an access to device memory failed"},
      {kExecutionFailed.code, kExecutionFailed.name, "the function failed to run on the device"},
      {kInternalError.code, kInternalError.name, "an internal error"},
      {kNotSupported.code, kNotSupported.name, "the request is not supported"},
      {16, "CUBLAS_STATUS_LICENSE_ERROR", "a licence error"}};
  const auto* found = std::ranges::find(kTexts, static_cast<int>(registers.integers[0]), &StatusText::code);
  return found != std::end(kTexts) ? *found : StatusText{0, "unrecognized status", "unrecognized status"};
}

/// These return no status.
void add_plain_functions(StandIns& all) {
  for (const std::string prefix : {"cublas", "cublasLt"}) {
    all[prefix + "GetStatusName"] = [](Registers& r) { r.result[0] = runtime::address_of(text_of(r).name); };
    all[prefix + "GetStatusString"] = [](Registers& r) { r.result[0] = runtime::address_of(text_of(r).meaning); };
    all[prefix + "GetCudartVersion"] = [](Registers& r) {
      r.result[0] = version() / 10000 * 1000 + version() % 10000 / 10;
    };
  }
  all["cublasLtGetVersion"] = [](Registers& r) { r.result[0] = version(); };
  all["cublasGetError"] = [](Registers& r) { r.result[0] = std::exchange(legacy_status(), 0); };
}

}  // namespace

void add_handles(StandIns& all) {
  constexpr Form kEnding{.interfaces = kStandard, .cleans_up = true};
  add(all, {{"Create_v2", "", create, kOnlyStandard},
            {"LtCreate", "", create, kOnlyStandard},
            {"XtCreate", "", create, kOnlyStandard},
            {"Destroy_v2", "", destroy, kEnding},
            {"XtDestroy", "", destroy, kEnding},
            {"LtDestroy", "", destroy, kEnding},
            {"SetStream_v2", "", set_stream, kOnlyStandard},
            {"GetStream_v2", "", get_stream, kOnlyStandard},
            {"SetPointerMode_v2", "", set<&Handle::scalars_on_device, 1>, kOnlyStandard},
            {"GetPointerMode_v2", "", get<&Handle::scalars_on_device>, kOnlyStandard},
            {"SetAtomicsMode", "", set<&Handle::atomics_mode, 1>, kOnlyStandard},
            {"GetAtomicsMode", "", get<&Handle::atomics_mode>, kOnlyStandard},
            {"SetMathMode", "", set<&Handle::math_mode, 31>, kOnlyStandard},
            {"GetMathMode", "", get<&Handle::math_mode>, kOnlyStandard},
            {"SetSmCountTarget", "", set_multiprocessors, kOnlyStandard},
            {"GetSmCountTarget", "", get<&Handle::multiprocessors>, kOnlyStandard},
            {"SetWorkspace_v2", "", set_workspace, kOnlyStandard},
            {"XtDeviceSelect", "", select_devices, kOnlyStandard},
            {"XtSetBlockDim", "", set<&Handle::tile_size, INT32_MAX>, kOnlyStandard},
            {"XtGetBlockDim", "", get<&Handle::tile_size>, kOnlyStandard},
            {"XtSetPinningMemMode", "", set<&Handle::pinning_mode, 1>, kOnlyStandard},
            {"XtGetPinningMemMode", "", get<&Handle::pinning_mode>, kOnlyStandard},
            {"GetVersion_v2", "", get_version, kOnlyStandard},
            {"GetProperty", "", get_property, kOnlyStandard},
            {"LtGetProperty", "", get_property, kOnlyStandard},
            // The legacy interface's own, which do return their status.
            {"Init", "", [](BlasCall& call) { call.call.device(); }, kOnlyStandard},
            {"Shutdown", "", [](BlasCall& call) { call.wait_for_device(); }, kEnding},
            {"GetVersion", "", get_legacy_version, kOnlyStandard},
            {"Alloc", "", allocate, kOnlyStandard},
            {"Free", "", [](BlasCall& call) { call.free_device_memory(); }, kOnlyStandard},
            {"SetKernelStream", "", set_stream, {.interfaces = kLegacy}}});
  add_plain_functions(all);
}

}  // namespace warpsan::libraries::blas
