// Modules, their kernels, and launches. A module is a library of the runtime's, and a CUfunction is its CUkernel.
#include <cstdlib>

#include "driver/api/conversions.h"
#include "runtime/kernels/loading.h"

namespace warpsan::driver {
namespace {

const engine::KernelInfo& info_of(Call& call, const void* kernel) {
  return info(*find_function(call, call.device(), kernel)->kernel);
}

template <CallName Twin>
void load_with_options(Call& call, void** module, const void* source, unsigned count, const int* options,
                       void** values) {
  forward<Twin>(call, module, source, options, values, count);
}

template <CallName Twin>
void load_module(Call& call, void** module, const void* source) {
  load_with_options<Twin>(call, module, source, 0, nullptr, nullptr);
}

void get_loading_mode(Call& call, CUmoduleLoadingMode* mode) {
  const char* wanted = std::getenv("CUDA_MODULE_LOADING");
  const bool is_eager = wanted != nullptr && std::string_view(wanted) == "EAGER";
  call.deref(mode, "mode") = is_eager ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
}

void get_module(Call& call, void** module, void* library) {
  unsigned kernels = 0;
  forward<"cudaLibraryGetKernelCount">(call, &kernels, library);
  call.deref(module, "pMod") = library;
}

void get_function(Call& call, const void** function, const void* kernel) {
  info_of(call, kernel);
  call.deref(function, "pFunc") = kernel;
}

void get_home(Call& call, void** library, const void* kernel) {
  info_of(call, kernel);
  call.deref(library, "hmod") = library_of(call, kernel);
  if (*library == nullptr)
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "the module of a kernel that nvcc registered");
}

/// A kernel is loaded whenever it is needed.
void load(Call& call, const void* kernel) { info_of(call, kernel); }

void is_loaded(Call& call, int* state, const void* kernel) {
  load(call, kernel);
  call.deref(state, "state") = 1;
}

void get_attribute(Call& call, int* value, CUfunction_attribute attribute, const void* kernel) {
  int& result = call.deref(value, "pi");
  cudaFuncAttributes all{};
  forward<"cudaFuncGetAttributes">(call, &all, kernel);
  const std::array by_number{all.maxThreadsPerBlock,
                             static_cast<int>(all.sharedSizeBytes),
                             static_cast<int>(all.constSizeBytes),
                             static_cast<int>(all.localSizeBytes),
                             all.numRegs,
                             all.ptxVersion,
                             all.binaryVersion,
                             all.cacheModeCA,
                             all.maxDynamicSharedSizeBytes,
                             all.preferredShmemCarveout,
                             all.clusterDimMustBeSet,
                             all.requiredClusterWidth,
                             all.requiredClusterHeight,
                             all.requiredClusterDepth,
                             all.nonPortableClusterSizeAllowed,
                             all.clusterSchedulingPolicyPreference};
  call.require(static_cast<size_t>(attribute) < by_number.size(), "attrib", attribute);
  result = by_number.at(attribute);
}

void get_attribute_on(Call& call, int* value, CUfunction_attribute attribute, const void* kernel, int device) {
  const runtime::OnDevice on_device(call, device);
  get_attribute(call, value, attribute, kernel);
}

void set_attribute_on(Call& call, CUfunction_attribute attribute, int value, const void* kernel, int device) {
  forward<"cudaKernelSetAttributeForDevice">(call, kernel, attribute, value, device);
}

void set_cache_config_on(Call& call, const void* kernel, CUfunc_cache config, int device) {
  const runtime::OnDevice on_device(call, device);
  forward<"cudaFuncSetCacheConfig">(call, kernel, config);
}

/// The block size that fills most of a multiprocessor, and the largest of those that tie.
void suggest_block_size(Call& call, int* grid_size, int* block_size, const void* kernel,
                        CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int limit) {
  constexpr int kWarp = 32;
  int& best_grid = call.deref(grid_size, "minGridSize");
  int& best_block = call.deref(block_size, "blockSize");
  call.require(limit >= 0, "blockSizeLimit", limit);
  int largest = 0;
  get_attribute(call, &largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
  if (limit != 0) largest = std::min(largest, limit);
  best_grid = best_block = 0;
  for (int threads = largest; threads > 0; threads = (threads - 1) / kWarp * kWarp) {
    if (shared_bytes_for != nullptr) call.run_unlocked([&] { shared_bytes = shared_bytes_for(threads); });
    int blocks = 0;
    forward<"cudaOccupancyMaxActiveBlocksPerMultiprocessor">(call, &blocks, kernel, threads, shared_bytes);
    blocks *= static_cast<int>(call.device().profile.limits.multiprocessors);
    if (blocks * threads <= best_grid * best_block) continue;
    best_grid = blocks;
    best_block = threads;
  }
}

void suggest_with_flags(Call& call, int* grid_size, int* block_size, const void* kernel,
                        CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int limit, unsigned flags) {
  call.require_at_most(CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE, "flags", flags);
  suggest_block_size(call, grid_size, block_size, kernel, shared_bytes_for, shared_bytes, limit);
}

cudaLaunchConfig_t runtime_config(Call& call, const CUlaunchConfig* config) {
  const CUlaunchConfig& given = call.deref(config, "config");
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return {{given.gridDimX, given.gridDimY, given.gridDimZ},
          {given.blockDimX, given.blockDimY, given.blockDimZ},
          given.sharedMemBytes,
          given.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(given.attrs),
          given.numAttrs};
}

/// The one that a launch runs in.
const runtime::Context& checked_context(Call& call, const void* kernel, CUstream stream) {
  const runtime::Context& context = context_of(call, *call.stream(stream));
  const uint64_t home = context_of_kernel(call, kernel);
  if (home != 0 && home != context.handle) fail_for_driver_rule(call, cudaErrorInvalidResourceHandle, "foreign_kernel");
  return context;
}

void launch_as_configured(Call& call, const CUlaunchConfig* config, const void* kernel, void** listed, void** extra) {
  const cudaLaunchConfig_t converted = runtime_config(call, config);
  const runtime::OnDevice on_device(call, checked_context(call, kernel, converted.stream).device);
  forward<"cudaLaunchKernelExC">(call, &converted, kernel, KernelArguments(call, kernel, listed, extra).pointers());
}

void launch(Call& call, const void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
            unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void* listed, void* extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream};
  launch_as_configured(call, &config, kernel, static_cast<void**>(listed), static_cast<void**>(extra));
}

void launch_cooperative(Call& call, const void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                        void* listed) {
  const runtime::OnDevice on_device(call, checked_context(call, kernel, stream).device);
  forward<"cudaLaunchCooperativeKernel">(call, kernel, dim3(grid_x, grid_y, grid_z), dim3(block_x, block_y, block_z),
                                         listed, shared_bytes, stream);
}

template <CallName Name>
void ask_about_clusters(Call& call, int* answer, const void* kernel, const CUlaunchConfig* config) {
  const cudaLaunchConfig_t converted = runtime_config(call, config);
  forward<Name>(call, answer, kernel, &converted);
}

/// PyCUDA calls it before each launch. The shape is only for cuLaunch and cuLaunchGrid, which are unsupported.
void set_block_shape(Call& call, const void* kernel) { info_of(call, kernel); }

}  // namespace

KernelArguments::KernelArguments(Call& call, const void* kernel, void** listed, void** extra) : listed_(listed) {
  if (extra == nullptr) return;
  std::byte* buffer = nullptr;
  const size_t* size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<std::byte*>(extra[1]);
    } else {
      call.require(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE, "extra[i]", static_cast<int64_t>(address_of(*extra)));
      size = static_cast<const size_t*>(extra[1]);
    }
  }
  if (listed != nullptr && buffer != nullptr) fail_for_driver_rule(call, cudaErrorInvalidValue, "arguments_twice");
  const auto& parameters = info_of(call, kernel).parameters;
  if (listed != nullptr || parameters.empty()) return;
  const auto given = static_cast<int64_t>(call.deref(size, "CU_LAUNCH_PARAM_BUFFER_SIZE"));
  const int64_t needed = parameters.back().offset + parameters.back().size;
  if (given < needed) fail_for_driver_rule(call, cudaErrorInvalidValue, "short_arguments", given, needed);
  for (const auto& parameter : parameters)
    unpacked_.push_back(&call.deref(buffer, "CU_LAUNCH_PARAM_BUFFER_POINTER") + parameter.offset);
}

EntryPoints function_entry_points() {
  return {
      own<load_module<"cudaLibraryLoadFromFile">>("cuModuleLoad").in_context(),
      own<load_module<"cudaLibraryLoadData">>("cuModuleLoadData").in_context(),
      own<load_with_options<"cudaLibraryLoadData">>("cuModuleLoadDataEx").in_context(),
      own<load_module<"cudaLibraryLoadData">>("cuModuleLoadFatBinary").in_context(),
      twin("cuModuleUnload", "cudaLibraryUnload"),
      twin("cuModuleGetFunction", "cudaLibraryGetKernel"),
      twin("cuModuleGetFunctionCount", "cudaLibraryGetKernelCount"),
      twin("cuModuleEnumerateFunctions", "cudaLibraryEnumerateKernels"),
      twin("cuModuleGetGlobal_v2", "cudaLibraryGetGlobal"),
      own<get_loading_mode>("cuModuleGetLoadingMode"),
      twin("cuLibraryLoadData"),
      twin("cuLibraryLoadFromFile"),
      twin("cuLibraryUnload"),
      twin("cuLibraryGetKernel"),
      twin("cuLibraryGetKernelCount"),
      twin("cuLibraryEnumerateKernels"),
      twin("cuLibraryGetGlobal").in_context(),
      twin("cuLibraryGetManaged"),
      own<get_module>("cuLibraryGetModule").in_context(),
      own<get_function>("cuKernelGetFunction").in_context(),
      own<get_home>("cuKernelGetLibrary"),
      own<get_attribute_on>("cuKernelGetAttribute"),
      own<set_attribute_on>("cuKernelSetAttribute"),
      own<set_cache_config_on>("cuKernelSetCacheConfig"),
      twin("cuKernelGetName", "cudaFuncGetName"),
      twin("cuKernelGetParamInfo", "cudaFuncGetParamInfo"),
      own<get_home>("cuFuncGetModule"),
      own<load>("cuFuncLoad"),
      own<is_loaded>("cuFuncIsLoaded"),
      own<get_attribute>("cuFuncGetAttribute"),
      twin("cuFuncSetAttribute"),
      twin("cuFuncSetCacheConfig"),
      twin("cuFuncSetSharedMemConfig"),
      twin("cuFuncGetName"),
      twin("cuFuncGetParamInfo"),
      twin("cuOccupancyMaxActiveBlocksPerMultiprocessor"),
      twin("cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"),
      twin("cuOccupancyAvailableDynamicSMemPerBlock"),
      own<suggest_block_size>("cuOccupancyMaxPotentialBlockSize"),
      own<suggest_with_flags>("cuOccupancyMaxPotentialBlockSizeWithFlags"),
      own<ask_about_clusters<"cudaOccupancyMaxPotentialClusterSize">>("cuOccupancyMaxPotentialClusterSize"),
      own<ask_about_clusters<"cudaOccupancyMaxActiveClusters">>("cuOccupancyMaxActiveClusters"),
      own<set_block_shape>("cuFuncSetBlockShape"),
      own<launch>("cuLaunchKernel"),
      own<launch_as_configured>("cuLaunchKernelEx"),
      own<launch_cooperative>("cuLaunchCooperativeKernel"),
  };
}

}  // namespace warpsan::driver
