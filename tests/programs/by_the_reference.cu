// Calls whose answers the references of the two APIs fix, and of which no GPU has a recording. The argument names a
// scene, which prints each line that is wrong and then `done`. It expects two GPUs that are peers.
#include <cuda.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#define HOLDS(...) ((__VA_ARGS__) ? 0 : printf("line %d: %s\n", __LINE__, #__VA_ARGS__))
#define OK(...) HOLDS(int(__VA_ARGS__) == 0)
#define INVALID(...) HOLDS(int(__VA_ARGS__) == cudaErrorInvalidValue)

constexpr size_t kGranule = 2 << 20;
constexpr cudaMemLocation kFirstGpu{cudaMemLocationTypeDevice, 0};

__global__ void store(int* cell, int value) { *cell = value; }
__global__ void copy(int* to, const int* from) { *to = *from; }

static CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

static int* zeros(size_t bytes = 256) {
  int* cells = nullptr;
  cudaMalloc(&cells, bytes);
  cudaMemset(cells, 0, bytes);
  cudaDeviceSynchronize();
  return cells;
}

static int* pinned_zeros() {
  int* cells = nullptr;
  cudaMallocHost(&cells, 256);
  return static_cast<int*>(memset(cells, 0, 256));
}

static int fetch(const int* cell) {
  int value = -1;
  cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDefault);
  return value;
}

static cudaStream_t new_stream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

static cudaEvent_t new_event() {
  cudaEvent_t event;
  cudaEventCreate(&event);
  return event;
}

static CUcontext current() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

static uint64_t ask(CUpointer_attribute attribute, CUdeviceptr pointer) {
  uint64_t answer = 0;
  OK(cuPointerGetAttribute(&answer, attribute, pointer));
  return answer;
}

static CUarray new_array() {
  const CUDA_ARRAY_DESCRIPTOR shape{2, 2, CU_AD_FORMAT_SIGNED_INT32, 1};
  CUarray array;
  cuArrayCreate(&array, &shape);
  return array;
}

// Correct programs.

static void pools_outlive_a_reset() {
  int* cell;
  cudaMemPool_t pool;
  size_t free_before, free_after;
  cudaMemGetInfo(&free_before, nullptr);
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMallocAsync(&cell, 1024, 0);
  store<<<1, 1>>>(cell, 7);
  cudaDeviceReset();
  HOLDS(fetch(cell) == 7);
  OK(cudaFreeAsync(cell, 0));
  OK(cudaMemPoolTrimTo(pool, 0));
  cudaMemGetInfo(&free_after, nullptr);
  HOLDS(free_after == free_before);
}

static void runtime_in_a_created_context() {
  const int* cell = zeros();
  CUcontext context;
  unsigned flags;
  int is_active;
  cuCtxCreate(&context, nullptr, CU_CTX_SCHED_YIELD, 0);
  cudaGetDeviceFlags(&flags);
  HOLDS((flags & cudaDeviceScheduleMask) == cudaDeviceScheduleYield);
  cudaDeviceReset();
  cuCtxDestroy(context);
  HOLDS(fetch(cell) == 0);
  cudaInitDevice(1, 0, 0);
  cuDevicePrimaryCtxGetState(1, &flags, &is_active);
  HOLDS(is_active == 1);
}

static void columns_are_bytes() {
  const int rows[2][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}};
  int back[2][4] = {};
  CUDA_MEMCPY2D up{}, down{};
  up.srcMemoryType = down.dstMemoryType = CU_MEMORYTYPE_HOST;
  up.dstMemoryType = down.srcMemoryType = CU_MEMORYTYPE_ARRAY;
  up.dstArray = down.srcArray = new_array();
  up.srcHost = rows, up.srcXInBytes = 4, up.srcPitch = 16;
  down.dstHost = back, down.dstXInBytes = 8, down.dstPitch = 16;
  up.WidthInBytes = down.WidthInBytes = 8, up.Height = down.Height = 2;
  OK(cuMemcpy2D(&up));
  OK(cuMemcpy2D(&down));
  HOLDS(back[0][2] == 1 && back[1][3] == 6);
}

static void descriptions() {
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_LINEAR}, found;
  resource.res.linear = {address(zeros()), CU_AD_FORMAT_SIGNED_INT32, 2, 256};
  CUDA_TEXTURE_DESC sampling{{CU_TR_ADDRESS_MODE_MIRROR}, CU_TR_FILTER_MODE_LINEAR, CU_TRSF_SRGB, 3}, kept;
  CUtexObject texture;
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  OK(cuTexObjectGetResourceDesc(&found, texture));
  HOLDS(memcmp(&found.res.linear, &resource.res.linear, sizeof found.res.linear) == 0);
  OK(cuTexObjectGetTextureDesc(&kept, texture));
  HOLDS(memcmp(&kept, &sampling, sizeof kept) == 0);
  resource = {CU_RESOURCE_TYPE_ARRAY, {{new_array()}}};
  CUsurfObject surface;
  OK(cuSurfObjectCreate(&surface, &resource));
  OK(cuSurfObjectGetResourceDesc(&found, surface));
  HOLDS(found.resType == CU_RESOURCE_TYPE_ARRAY && found.res.array.hArray == resource.res.array.hArray);
  size_t widest;
  OK(cuDeviceGetTexture1DLinearMaxWidth(&widest, CU_AD_FORMAT_FLOAT, 4, 0));
  HOLDS(widest == 1 << 28);
  CUdevprop properties;
  OK(cuDeviceGetProperties(&properties, 0));
  HOLDS(properties.maxThreadsDim[2] == 64 && properties.sharedMemPerBlock == 49152 && properties.textureAlign == 512);
}

static void questions_about_mappings() {
  const CUmemLocation second_gpu{CU_MEM_LOCATION_TYPE_DEVICE, 1};
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, second_gpu};
  const CUmemAccessDesc reading{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READ};
  constexpr size_t kReserved = 2 * kGranule + 4096;
  CUdeviceptr range, base;
  size_t size;
  CUmemGenericAllocationHandle memory;
  OK(cuMemAddressReserve(&range, kReserved, 0, 0, 0));
  cuMemCreate(&memory, kGranule, &properties, 0);
  const CUdeviceptr mapped = range + kGranule, inside = mapped + 8;
  cuMemMap(mapped, kGranule, 0, memory, 0);
  HOLDS(ask(CU_POINTER_ATTRIBUTE_MAPPED, range) == 0 && ask(CU_POINTER_ATTRIBUTE_MAPPED, inside) == 1);
  HOLDS(ask(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, inside) == range);
  HOLDS(ask(CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, inside) == mapped);
  HOLDS(ask(CU_POINTER_ATTRIBUTE_MAPPING_SIZE, inside) == kGranule);
  HOLDS(ask(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, inside) == 1);
  HOLDS(ask(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, inside) == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE);
  HOLDS(ask(CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE, inside) == 0);
  cuMemSetAccess(mapped, kGranule, &reading, 1);
  HOLDS(ask(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, inside) == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ);
  OK(cuMemGetAddressRange(&base, &size, inside));
  HOLDS(base == mapped && size == kGranule);
  HOLDS(cuMemGetAddressRange(&base, &size, range) == CUDA_ERROR_NOT_FOUND);
  cuMemUnmap(mapped, kGranule);
  cuMemRelease(memory);
  OK(cuMemAddressFree(range, kReserved));
}

const char kEmptyKernel[] = ".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }";

static void compilers_logs() {
  char log[64] = "stale";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  CUlibrary library;
  OK(cuLibraryLoadData(&library, kEmptyKernel, options, values, 2, nullptr, nullptr, 0));
  HOLDS(log[0] == 0 && values[1] == nullptr);
  CUmoduleLoadingMode mode;
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  cuModuleGetLoadingMode(&mode);
  HOLDS(mode == CU_MODULE_EAGER_LOADING);
}

static void node_in_another_context() {
  cudaSetDevice(1);
  int *cell = zeros(), value = 3;
  const CUcontext second = current();
  cudaSetDevice(0);
  void* arguments[] = {&cell, &value};
  CUDA_KERNEL_NODE_PARAMS kernel{nullptr, 1, 1, 1, 1, 1, 1, 0, arguments, nullptr, nullptr, second};
  cudaGetKernel(&kernel.kern, store);
  CUgraph graph;
  CUgraphNode node;
  CUgraphExec executable;
  cuGraphCreate(&graph, 0);
  OK(cuGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  cuGraphInstantiate(&executable, graph, 0);
  cuGraphLaunch(executable, nullptr);
  HOLDS(fetch(cell) == 3);
}

// Correct unless `has_wait` is false.

static bool has_wait = true;

static void synchronous_pointer() {
  int *a = zeros(), *b = zeros();
  const cudaStream_t stream = new_stream();
  const unsigned is_set = has_wait;
  OK(cuPointerSetAttribute(&is_set, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address(a + 1)));
  HOLDS(ask(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address(a)) == is_set);
  cudaMemcpy(a, b, 4, cudaMemcpyDeviceToDevice);
  store<<<1, 1, 0, stream>>>(a, 1);
}

static void events_of_contexts() {
  int *a = zeros(), *b = zeros(), *flag = pinned_zeros();
  const cudaStream_t first = new_stream(), second = new_stream();
  const cudaEvent_t event = new_event();
  cuStreamWaitValue32(first, address(flag), 1, 0);
  store<<<1, 1, 0, first>>>(a, 5);
  cudaStreamDestroy(first);
  OK(cuCtxRecordEvent(current(), event));
  HOLDS(cudaEventQuery(event) == cudaErrorNotReady);
  if (has_wait) OK(cuCtxWaitEvent(current(), event));
  copy<<<1, 1, 0, second>>>(b, a);
  *static_cast<volatile int*>(flag) = 1;
  cudaEventSynchronize(event);
  cudaStreamSynchronize(second);
  HOLDS(!has_wait || fetch(b) == 5);
}

static void values_in_streams() {
  int *a = zeros(), *flag = zeros(), *result = pinned_zeros();
  const cudaStream_t first = new_stream(), second = new_stream();
  store<<<1, 1, 0, first>>>(a, 5);
  OK(cuStreamWriteValue32(first, address(flag), 2, 0));
  if (has_wait) OK(cuStreamWaitValue32(second, address(flag), 2, CU_STREAM_WAIT_VALUE_EQ));
  copy<<<1, 1, 0, second>>>(result, a);
  OK(cuStreamWriteValue64(second, address(result + 2), uint64_t{9} << 32, 0));
  while (static_cast<volatile int*>(result)[3] != 9) {
  }
  HOLDS(*result == 5);
}

static void conditions_of_waits() {
  auto* word = reinterpret_cast<volatile uint64_t*>(pinned_zeros());
  const cudaStream_t stream = new_stream();
  const auto waits_until = [&](CUstreamBatchMemOpType type, unsigned flags, uint64_t value, uint64_t unmet,
                               uint64_t met) {
    CUstreamBatchMemOpParams batch[2] = {{CU_STREAM_MEM_OP_BARRIER}};
    batch[1].waitValue = {type, address(const_cast<uint64_t*>(word)), {}, flags};
    batch[1].waitValue.value64 = value;
    *word = unmet;
    OK(cuStreamBatchMemOp(stream, 2, batch, 0));
    const bool is_waiting = cuStreamQuery(stream) == CUDA_ERROR_NOT_READY;
    *word = met;
    return cuStreamSynchronize(stream) == CUDA_SUCCESS && is_waiting;
  };
  HOLDS(waits_until(CU_STREAM_MEM_OP_WAIT_VALUE_32, CU_STREAM_WAIT_VALUE_GEQ, 0xFFFF'FFFF, 0xFFFF'FFFE, 1));
  HOLDS(waits_until(CU_STREAM_MEM_OP_WAIT_VALUE_32, CU_STREAM_WAIT_VALUE_EQ, 4, 5, 4));
  HOLDS(waits_until(CU_STREAM_MEM_OP_WAIT_VALUE_32, CU_STREAM_WAIT_VALUE_AND, 6, 9, 2));
  HOLDS(waits_until(CU_STREAM_MEM_OP_WAIT_VALUE_32, CU_STREAM_WAIT_VALUE_NOR, 0xFFFF'FFF0, 15, 7));
  HOLDS(waits_until(CU_STREAM_MEM_OP_WAIT_VALUE_64, CU_STREAM_WAIT_VALUE_GEQ, 1ULL << 40, 5, 1ULL << 41));
}

// Mistakes.

static void value_that_never_comes() {
  cuStreamWaitValue32(nullptr, address(zeros()), 1, 0);
  cudaDeviceSynchronize();
}

static void wrong_hints() {
  void* managed;
  cudaMallocManaged(&managed, 8192);
  const cudaStream_t stream = new_stream();
  INVALID(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachSingle));
  INVALID(cudaStreamAttachMemAsync(stream, managed, 4096, cudaMemAttachSingle));
  OK(cudaStreamAttachMemAsync(stream, managed, 8192, cudaMemAttachSingle));
  INVALID(cudaMemAdvise(managed, 8192, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeHostNuma, 0}));
  void* ranges[] = {managed, managed};
  size_t sizes[] = {4096, 4096}, rising[] = {0, 1}, level[] = {0, 0}, beyond[] = {0, 2};
  cudaMemLocation places[] = {kFirstGpu, {cudaMemLocationTypeHost}};
  INVALID(cudaMemDiscardBatchAsync(ranges, sizes, 2, 0, nullptr));
  INVALID(cudaMemPrefetchBatchAsync(ranges, sizes, 2, places, level, 2, 0, stream));
  INVALID(cudaMemPrefetchBatchAsync(ranges, sizes, 2, places, beyond, 2, 0, stream));
  OK(cudaMemPrefetchBatchAsync(ranges, sizes, 2, places, rising, 2, 0, stream));
  int place = 0;
  cudaMemRangeGetAttribute(&place, sizeof place, cudaMemRangeAttributeLastPrefetchLocation, managed, 4096);
  HOLDS(place == cudaCpuDeviceId);
  INVALID(cuStreamWriteValue32(stream, address(managed), 1, 0));
}

static void wrong_memory() {
  void* page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  INVALID(cudaHostRegister(page, 4096, 0));
  OK(cudaHostRegister(page, 4096, cudaHostRegisterReadOnly));
  HOLDS(ask(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address(page)) == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ);
  cudaMemPool_t pool;
  const cudaMemPoolProps shared_host{
      cudaMemAllocationTypePinned, cudaMemHandleTypePosixFileDescriptor, {cudaMemLocationTypeHost}};
  INVALID(cudaMemPoolCreate(&pool, &shared_host));
  cudaDeviceGetDefaultMemPool(&pool, 1);
  INVALID(cudaDeviceSetMemPool(0, pool));
  const cudaMemAccessDesc nowhere{{}, cudaMemAccessFlagsProtReadWrite};
  INVALID(cudaMemPoolSetAccess(pool, &nowhere, 1));
  CUdeviceptr range;
  INVALID(cuMemAddressReserve(&range, kGranule, 0, 100, 0));
  const CUdeviceptr cells = address(zeros());
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = cells, copy.dstDevice = cells + 4, copy.WidthInBytes = 4, copy.Height = copy.Depth = 1;
  OK(cuMemcpy3D(&copy));
  copy.srcLOD = 1;
  INVALID(cuMemcpy3D(&copy));
  INVALID(cuStreamWriteValue64(nullptr, cells + 4, 1, 0));
  INVALID(cuStreamWaitValue32(nullptr, cells, 0, 4));
  alignas(64) CUtensorMap map;
  const cuuint64_t size = 64;
  const cuuint32_t box = 16, step = 1;
  const auto encode = [&](int promotion) {
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 1, reinterpret_cast<void*>(cells), &size, &size,
                                  &box, &step, {}, {}, CUtensorMapL2promotion(promotion), {});
  };
  OK(encode(3));
  INVALID(encode(4));
}

static void wrong_contexts() {
  int number;
  const cudaEvent_t event = new_event();
  HOLDS(cuCtxEnablePeerAccess(current(), 0) == CUDA_ERROR_INVALID_CONTEXT);
  INVALID(cudaDeviceGetP2PAttribute(&number, cudaDeviceP2PAttr(99), 0, 1));
  CUlibrary library;
  CUmodule module;
  CUkernel kernel;
  cuLibraryLoadData(&library, kEmptyKernel, nullptr, nullptr, 0, nullptr, nullptr, 0);
  cuLibraryGetModule(&module, library);
  HOLDS(cuModuleUnload(module) == CUDA_ERROR_NOT_PERMITTED);
  OK(cuLibraryGetKernel(&kernel, library, "idle"));
  HOLDS(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 9) == CUDA_ERROR_INVALID_DEVICE);
  INVALID(cuOccupancyMaxPotentialBlockSizeWithFlags(&number, &number, CUfunction(kernel), nullptr, 0, 0, 2));
  CUcontext context;
  cuCtxCreate(&context, nullptr, 0, 0);
  HOLDS(cuCtxRecordEvent(context, event) == CUDA_ERROR_INVALID_HANDLE);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY, {{new_array()}}, 1};
  CUsurfObject surface;
  INVALID(cuSurfObjectCreate(&surface, &resource));
  resource.flags = 0;
  OK(cuSurfObjectCreate(&surface, &resource));
  cuCtxDestroy(context);
  HOLDS(cuArrayDestroy(resource.res.array.hArray) == CUDA_ERROR_INVALID_HANDLE);
  INVALID(cuSurfObjectGetResourceDesc(&resource, surface));
  const cudaStream_t stream = new_stream();
  cudaStreamCaptureStatus status;
  const cudaGraphEdgeData* edges;
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  INVALID(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, nullptr, &edges));
  HOLDS(cuCtxRecordEvent(current(), event) == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  HOLDS(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
}

static void wrong_updates() {
  int *cells = zeros(), value = 1;
  void* arguments[] = {&cells, &value};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(store), 1, 1, 0, arguments};
  cudaMemsetParams rows{cells, 32, 0, 4, 2, 2};
  cudaMemcpy3DParms box{nullptr, {}, {cells, 16}, nullptr, {}, {cells + 32, 16}, {8, 2, 1}, cudaMemcpyDefault};
  cudaGraph_t graph;
  cudaGraphNode_t launch, fill, move, empty;
  cudaGraphExec_t executable;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&launch, graph, nullptr, 0, &kernel);
  cudaGraphAddMemsetNode(&fill, graph, &launch, 1, &rows);
  cudaGraphAddMemcpyNode(&move, graph, &fill, 1, &box);
  cudaGraphAddEmptyNode(&empty, graph, &move, 1);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphExecUpdateResultInfo info;
  const auto update = [&] { return cudaGraphExecUpdate(executable, graph, &info), info.result; };
  unsigned is_enabled;
  INVALID(cudaGraphNodeGetEnabled(executable, empty, &is_enabled));
  INVALID(cudaGraphExecMemcpyNodeSetParams(executable, move, &box));
  rows.value = 7;
  OK(cudaGraphExecMemsetNodeSetParams(executable, fill, &rows));
  cudaSetDevice(1);
  INVALID(cudaGraphExecKernelNodeSetParams(executable, launch, &kernel));
  cudaSetDevice(0);
  HOLDS(update() == cudaGraphExecUpdateSuccess);
  // Each change is to an earlier node than the last, so it is the first that an update meets.
  cudaGraphRemoveDependencies(graph, &move, &empty, nullptr, 1);
  cudaGraphAddDependencies(graph, &fill, &empty, nullptr, 1);
  HOLDS(update() == cudaGraphExecUpdateErrorTopologyChanged && info.errorFromNode == fill);
  rows.width = 3;
  INVALID(cudaGraphExecMemsetNodeSetParams(executable, fill, &rows));
  cudaGraphMemsetNodeSetParams(fill, &rows);
  HOLDS(update() == cudaGraphExecUpdateErrorParametersChanged && info.errorNode == fill);
  cudaLaunchAttributeValue cooperative{};
  cooperative.cooperative = 1;
  cudaGraphKernelNodeSetAttribute(launch, cudaLaunchAttributeCooperative, &cooperative);
  HOLDS(update() == cudaGraphExecUpdateErrorAttributesChanged && info.errorNode == launch);
  cudaMemAllocNodeParams shared{
      {cudaMemAllocationTypePinned, cudaMemHandleTypePosixFileDescriptor, kFirstGpu}, nullptr, 0, 4};
  INVALID(cudaGraphAddMemAllocNode(&empty, graph, nullptr, 0, &shared));
}

static void node_that_kernels_update() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeDeviceUpdatableKernelNode};
  attribute.val.deviceUpdatableKernelNode.deviceUpdatable = 1;
  const cudaLaunchConfig_t config{1, 1, 0, nullptr, &attribute, 1};
  HOLDS(cudaLaunchKernelEx(&config, store, zeros(), 1) == cudaErrorNotSupported);
}

int main(int count, char** arguments) {
#define SCENE(name) {#name, name}
  const std::map<std::string, void (*)()> scenes{SCENE(pools_outlive_a_reset),
                                                 SCENE(runtime_in_a_created_context),
                                                 SCENE(columns_are_bytes),
                                                 SCENE(descriptions),
                                                 SCENE(questions_about_mappings),
                                                 SCENE(compilers_logs),
                                                 SCENE(node_in_another_context),
                                                 SCENE(synchronous_pointer),
                                                 SCENE(events_of_contexts),
                                                 SCENE(values_in_streams),
                                                 SCENE(conditions_of_waits),
                                                 SCENE(value_that_never_comes),
                                                 SCENE(wrong_hints),
                                                 SCENE(wrong_memory),
                                                 SCENE(wrong_contexts),
                                                 SCENE(wrong_updates),
                                                 SCENE(node_that_kernels_update)};
  has_wait = count == 2;
  cudaSetDevice(0);
  scenes.at(arguments[1])();
  for (const int device : {0, 1}) cudaSetDevice(device), cudaDeviceReset();
  puts("done");
}
