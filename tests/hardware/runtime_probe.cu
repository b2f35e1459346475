// Prints what the runtime returns in many situations, most of them mistakes. runtime_probe.h100.txt is its output on
// a real GPU. Each scenario runs in a process of its own, since some errors stick. Arguments choose scenarios.
#include <cuda_profiler_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#define TRY(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) ((__VA_ARGS__), show(#__VA_ARGS__, cudaPeekAtLastError()))
#define VALUE(...) printf("  %s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

constexpr auto H2H = cudaMemcpyHostToHost, H2D = cudaMemcpyHostToDevice, D2H = cudaMemcpyDeviceToHost,
               D2D = cudaMemcpyDeviceToDevice;

static void show(const char* call, cudaError_t error) {
  const cudaError_t last = cudaGetLastError();
  printf("%s: %s", call, cudaGetErrorName(error));
  if (last != error) printf(", last error %s", cudaGetErrorName(last));
  puts("");
}

__device__ int table[8];
__constant__ int constants[8];

__global__ void nothing() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void store(int* cell) { *cell = 1; }
__global__ void trap() { __trap(); }
__global__ void require(int condition) { assert(condition); }
__global__ void say(int number) { printf("  kernel %d\n", number); }
__global__ void allocate(void** block) { *block = malloc(16); }
__global__ void tiled(int* cells) {
  __shared__ int tile[4096];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (cells) *cells = tile[cells[1]];
}

__global__ void hungry(float* values) {
  float kept[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) kept[i] = ((volatile float*)values)[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 100; ++i) ((volatile float*)values)[100 * threadIdx.x + 100 + i] = kept[99 - i];
}

static char* device_bytes(size_t count) {
  char* bytes = nullptr;
  cudaMalloc(&bytes, count);
  cudaMemset(bytes, 0, count);
  return bytes;
}

static char* pinned_bytes(size_t count) {
  char* bytes = nullptr;
  cudaMallocHost(&bytes, count);
  memset(bytes, 0, count);
  return bytes;
}

alignas(4096) static char host[1 << 16], other_host[1 << 16];

static void devices() {
  int value = -7;
  unsigned flags = 0;
  size_t size = 0;
  cudaDeviceProp properties;
  TRY(cudaGetDeviceCount(nullptr));
  TRY(cudaGetDevice(nullptr));
  TRY(cudaSetDevice(99));
  TRY(cudaSetDevice(-1));
  TRY(cudaGetDeviceProperties(&properties, 99));
  TRY(cudaGetDeviceProperties(nullptr, 0));
  TRY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  TRY(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  TRY(cudaGetDeviceFlags(&flags)), VALUE(flags);
  TRY(cudaSetDeviceFlags(0xffff));
  TRY(cudaSetDeviceFlags(3));
  cudaFree(nullptr);
  TRY(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  TRY(cudaGetDeviceFlags(&flags)), VALUE(flags);
  for (int limit = 0; limit < 7; ++limit) size = 0, TRY(cudaDeviceGetLimit(&size, cudaLimit(limit))), VALUE(size);
  for (size_t wanted : {size_t{1}, size_t{5000}, size_t{1} << 20}) {
    TRY(cudaDeviceSetLimit(cudaLimitStackSize, wanted));
    cudaDeviceGetLimit(&size, cudaLimitStackSize), VALUE(size);
  }
  for (size_t wanted : {size_t{1000}, size_t{5000000}, size_t{64} << 20}) {
    TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, wanted));
    cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), VALUE(size);
  }
  TRY(cudaDeviceCanAccessPeer(&value, 0, 0)), VALUE(value);
  TRY(cudaDeviceCanAccessPeer(&value, 0, 99));
  TRY(cudaDeviceEnablePeerAccess(0, 0));
  TRY(cudaDeviceEnablePeerAccess(99, 0));
  TRY(cudaDeviceDisablePeerAccess(0));
  int least = 9, greatest = 9;
  TRY(cudaDeviceGetStreamPriorityRange(&least, &greatest)), VALUE(least), VALUE(greatest);
  TRY(cudaMemGetInfo(nullptr, nullptr));
  TRY(cudaProfilerStart());
  TRY(cudaProfilerStop());
  printf("%s; %s\n", cudaGetErrorName(cudaError_t(12345)), cudaGetErrorString(cudaError_t(12345)));
  printf("%s; %s\n", cudaGetErrorString(cudaSuccess), cudaGetErrorString(cudaErrorIllegalAddress));
}

static void limits_after_use() {
  void** block = (void**)device_bytes(8);
  nothing<<<1, 1>>>();
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  allocate<<<1, 1>>>(block);
  cudaDeviceSynchronize();
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  void* from_kernel = nullptr;
  cudaMemcpy(&from_kernel, block, 8, D2H);
  TRY(cudaMemcpy(host, from_kernel, 4, D2H));
  TRY(cudaFree(from_kernel));
}

static void allocations() {
  char *p = host, *device = device_bytes(1000), *pinned = pinned_bytes(1000);
  size_t pitch = 0;
  TRY(cudaMalloc(&p, 0)), VALUE(p == nullptr);
  p = host, TRY(cudaMalloc(&p, size_t{1} << 40)), VALUE(p == nullptr);
  p = host, TRY(cudaMalloc(&p, size_t(-20))), VALUE(p == nullptr);
  TRY(cudaMalloc((void**)nullptr, 8));
  p = host, TRY(cudaMallocHost(&p, 0)), VALUE(p == nullptr);
  TRY(cudaMallocHost(&p, size_t(-20)));
  TRY(cudaHostAlloc(&p, 8, 0xff));
  for (size_t width : {0, 1, 513}) TRY(cudaMallocPitch(&p, &pitch, width, 3)), VALUE(pitch);
  TRY(cudaFree(nullptr));
  TRY(cudaFree(host));
  TRY(cudaFree(device + 8));
  TRY(cudaFree(pinned));
  TRY(cudaFreeHost(nullptr));
  TRY(cudaFreeHost(host));
  TRY(cudaFreeHost(device));
  TRY(cudaFreeHost(pinned + 8));
  TRY(cudaFreeHost(pinned));
  TRY(cudaFreeHost(pinned));
  TRY(cudaFree(device));
  TRY(cudaFree(device));
  cudaGetSymbolAddress((void**)&p, table);
  TRY(cudaFree(p));
  TRY(cudaFreeAsync(device_bytes(8), nullptr));
  TRY(cudaFreeAsync(nullptr, nullptr));
  TRY(cudaFreeAsync(host, nullptr));
  p = host, TRY(cudaMallocAsync(&p, 0, nullptr)), VALUE(p == nullptr);
  TRY(cudaMallocAsync(&p, size_t{1} << 40, nullptr));
  TRY(cudaMallocAsync(&p, 8, nullptr));
  TRY(cudaFree(p));
}

static void describe(const void* pointer) {
  cudaPointerAttributes attributes{};
  TRY(cudaPointerGetAttributes(&attributes, pointer));
  printf("  type %d, device %d, device pointer %d, host pointer %d\n", attributes.type, attributes.device,
         attributes.devicePointer == pointer, attributes.hostPointer == pointer);
}

static void host_memory() {
  char *p = nullptr, *device = device_bytes(1000), *pinned = pinned_bytes(1000), *freed = device_bytes(1 << 22);
  unsigned flags = 0;
  cudaFree(freed);
  for (const char* pointer : {(char*)nullptr, host, device + 8, pinned + 8, freed}) describe(pointer);
  TRY(cudaHostGetDevicePointer(&p, pinned + 8, 0)), VALUE(p == pinned + 8);
  TRY(cudaHostGetDevicePointer(&p, host, 0));
  TRY(cudaHostGetDevicePointer(&p, device, 0));
  TRY(cudaHostGetFlags(&flags, pinned)), VALUE(flags);
  TRY(cudaHostGetFlags(&flags, host));
  TRY(cudaHostGetDevicePointer(&p, nullptr, 0));
  TRY(cudaHostRegister(nullptr, 8, 0));
  TRY(cudaHostRegister(host, 0, 0));
  TRY(cudaHostRegister(pinned, 8, 0));
  TRY(cudaHostRegister(device, 8, 0));
  TRY(cudaHostUnregister(host));
  TRY(cudaHostRegister(host, 1000, 0));
  TRY(cudaHostRegister(host + 8, 100, 0));
  TRY(cudaHostRegister(host + 2000, 100, 0));
  describe(host + 8);
  TRY(cudaMemcpy(device_bytes(9000), host, 9000, H2D));
  TRY(cudaFreeHost(host));
  TRY(cudaHostUnregister(host + 8));
  TRY(cudaHostUnregister(pinned));
  TRY(cudaHostUnregister(host));
#if CUDART_VERSION >= 13000
  show("prefetch of device memory", cudaMemPrefetchAsync(device, 8, {cudaMemLocationTypeDevice, 0}, 0));
#else
  show("prefetch of device memory", cudaMemPrefetchAsync(device, 8, 0));
#endif
}

static void copies() {
  char *device = device_bytes(1000), *large = device_bytes(9000), *pinned = pinned_bytes(1000);
  char* freed = device_bytes(1 << 22);
  cudaFree(freed);
  TRY(cudaMemcpy(device, host, 1001, H2D));
  TRY(cudaMemcpy(host, device, 1001, D2H));
  TRY(cudaMemcpy(large, pinned, 1001, H2D));
  TRY(cudaMemcpy(device, host, size_t(-4), H2D));
  TRY(cudaMemcpy(nullptr, nullptr, 0, H2D));
  TRY(cudaMemcpy(nullptr, host, 8, H2D));
  TRY(cudaMemcpy(device, nullptr, 8, H2D));
  TRY(cudaMemcpy(nullptr, device, 8, D2H));
  TRY(cudaMemcpy(freed, host, 8, H2D));
  TRY(cudaMemcpy(device, host, 8, cudaMemcpyKind(9)));
  TRY(cudaMemcpy(device, device + 4, 100, D2D));
  const char* names[] = {"pageable", "pinned", "device"};
  char *to[] = {other_host, pinned + 500, large}, *from[] = {host, pinned, device};
  for (int kind = 0; kind < 5; ++kind)
    for (int source = 0; source < 3; ++source)
      for (int target = 0; target < 3; ++target) {
        printf("kind %d, %s to %s: ", kind, names[source], names[target]);
        TRY(cudaMemcpy(to[target], from[source], 8, cudaMemcpyKind(kind)));
      }
  TRY(cudaMemcpyAsync(host, device, 8, H2D));
  TRY(cudaMemcpyAsync(device, host, 8, D2H));
  TRY(cudaMemcpyPeer(large, 0, device, 0, 8));
  TRY(cudaMemcpyPeer(large, 99, device, 0, 8));
  TRY(cudaMemset(device, 0, 1001));
  TRY(cudaMemset(nullptr, 0, 0));
  TRY(cudaMemset(nullptr, 0, 8));
  TRY(cudaMemset(host, 0, 8));
  TRY(cudaMemset(pinned, 0, 8));
  TRY(cudaMemset(freed, 0, 8));
}

static void pitched() {
  char* device = device_bytes(1000);
  TRY(cudaMemcpy2D(device, 10, host, 20, 20, 2, H2D));
  TRY(cudaMemcpy2D(device, 20, host, 10, 20, 2, H2D));
  TRY(cudaMemcpy2D(device, 10, host, 10, 20, 1, H2D));
  TRY(cudaMemcpy2D(device, 0, host, 0, 20, 0, H2D));
  TRY(cudaMemcpy2D(device, 0, host, 0, 20, 1, H2D));
  TRY(cudaMemcpy2D(device, 20, host, 0, 20, 2, H2D));
  TRY(cudaMemcpy2D(device, 490, host, 20, 20, 3, H2D));
  TRY(cudaMemcpy2D(device, 491, host, 20, 20, 3, H2D));
  TRY(cudaMemcpy2D(host, 20, device, 20, 20, 2, H2D));
  TRY(cudaMemset2D(device, 10, 0, 20, 2));
  TRY(cudaMemset2D(device, 10, 0, 20, 1));
  TRY(cudaMemset2D(device, 491, 0, 20, 3));
  TRY(cudaMemset3D(make_cudaPitchedPtr(device, 20, 20, 5), 0, make_cudaExtent(20, 5, 10)));
  TRY(cudaMemset3D(make_cudaPitchedPtr(device, 20, 20, 5), 0, make_cudaExtent(20, 5, 11)));
  TRY(cudaMemset3D(make_cudaPitchedPtr(device, 20, 20, 5), 0, make_cudaExtent(20, 6, 2)));
  const auto copy_3d = [&](cudaExtent extent, cudaPos position) {
    cudaMemcpy3DParms copy{};
    copy.srcPtr = make_cudaPitchedPtr(host, 40, 40, 10);
    copy.dstPtr = make_cudaPitchedPtr(device, 20, 20, 5);
    copy.dstPos = position;
    copy.extent = extent;
    copy.kind = H2D;
    return cudaMemcpy3D(&copy);
  };
  TRY(copy_3d({20, 5, 10}, {0, 0, 0}));
  TRY(copy_3d({21, 5, 2}, {0, 0, 0}));
  TRY(copy_3d({20, 6, 2}, {0, 0, 0}));
  TRY(copy_3d({20, 6, 1}, {0, 0, 0}));
  TRY(copy_3d({20, 5, 11}, {0, 0, 0}));
  TRY(copy_3d({10, 2, 2}, {11, 0, 0}));
  TRY(copy_3d({10, 2, 2}, {0, 4, 0}));
  TRY(copy_3d({10, 2, 0}, {0, 0, 0}));
}

static void symbols() {
  size_t size = 0;
  void* address = nullptr;
  char* device = device_bytes(1000);
  TRY(cudaMemcpyToSymbol(constants, host, 33));
  TRY(cudaMemcpyToSymbol(table, host, 8, 28));
  TRY(cudaMemcpyToSymbol(table, host, 8, 0, D2H));
  TRY(cudaMemcpyToSymbol(table, device, 8));
  TRY(cudaMemcpyToSymbol(table, device, 8, 0, D2D));
  TRY(cudaMemcpyFromSymbol(host, table, 8, 0, H2D));
  TRY(cudaMemcpyToSymbol("table", host, 8));
  TRY(cudaMemcpyToSymbol("table", host, 0));
  TRY(cudaMemcpyToSymbol(device, host, 8));
  TRY(cudaMemcpyToSymbol((const void*)&table[1], host, 4));
  TRY(cudaGetSymbolSize(&size, constants)), VALUE(size);
  TRY(cudaGetSymbolAddress(&address, host));
  TRY(cudaMemcpy(table, host, 8, H2D));
  TRY(cudaMemcpy(host, table, 8, D2H));
  TRY(cudaMemset(table, 0, 8));
}

static void launches() {
  int blocks = -1;
  cudaFuncAttributes attributes;
  LAUNCH(nothing<<<0, 1>>>());
  LAUNCH(nothing<<<1, 0>>>());
  LAUNCH(nothing<<<1, 1025>>>());
  LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(nothing<<<1, dim3(32, 33)>>>());
  LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  LAUNCH(nothing<<<0x80000000u, 1>>>());
  LAUNCH(bounded<<<1, 129>>>());
  LAUNCH(nothing<<<1, 1, 49152>>>());
  LAUNCH(nothing<<<1, 1, 49153>>>());
  LAUNCH(tiled<<<1, 1, 32769>>>(nullptr));
  TRY(cudaLaunchKernel((void*)devices, 1, 1, nullptr, 0, nullptr));
  TRY(cudaLaunchKernel((void*)nullptr, 1, 1, nullptr, 0, nullptr));
  TRY(cudaLaunchKernel((void*)store, 1, 1, nullptr, 0, nullptr));
  TRY(cudaLaunchCooperativeKernel((void*)nothing, 100000, 32, nullptr));
  TRY(cudaFuncGetAttributes(&attributes, (void*)devices));
  TRY(cudaFuncGetAttributes(&attributes, bounded)), VALUE(attributes.maxThreadsPerBlock);
  TRY(cudaFuncGetAttributes(&attributes, tiled)), VALUE(attributes.sharedSizeBytes);
  VALUE(attributes.maxDynamicSharedSizeBytes), VALUE(attributes.preferredShmemCarveout);
  VALUE(attributes.ptxVersion), VALUE(attributes.binaryVersion), VALUE(attributes.constSizeBytes);
  for (int threads : {0, 1, 96, 1024, 1025})
    TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, threads, 0)), VALUE(blocks);
  for (int bytes : {0, 3000, 32768, 32769})
    TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 32, bytes)), VALUE(blocks);
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 256, 0)), VALUE(blocks);
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 216065));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 216064));
  LAUNCH(tiled<<<1, 1, 216064>>>(nullptr));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
  LAUNCH(tiled<<<1, 1, 101>>>(nullptr));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
}

static void registers() {
  cudaFuncAttributes attributes;
  int blocks = 0, threads = 0;
  size_t bytes = 0;
  float* values = (float*)device_bytes(1 << 20);
  TRY(cudaFuncGetAttributes(&attributes, hungry)), VALUE(attributes.numRegs > 100), VALUE(attributes.maxThreadsPerBlock);
  LAUNCH(hungry<<<1, attributes.maxThreadsPerBlock>>>(values));
  LAUNCH(hungry<<<1, attributes.maxThreadsPerBlock + 1>>>(values));
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, hungry, 96, 0)), VALUE(blocks);
  TRY(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, tiled)), VALUE(blocks), VALUE(threads);
  for (int wanted : {1, 8, 100})
    bytes = 0, TRY(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, tiled, wanted, 32)), VALUE(bytes);
}

static void pools() {
  cudaMemPool_t pool;
  char* p;
  uint64_t value = 0;
  int policy = 0;
  TRY(cudaDeviceGetDefaultMemPool(&pool, 0));
  TRY(cudaMallocAsync(&p, 1000, nullptr));
  TRY(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value)), VALUE(value);
  TRY(cudaMemPoolGetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &policy)), VALUE(policy);
  TRY(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value));
  TRY(cudaMemset(p, 0, 1001));
  TRY(cudaFreeAsync(p + 8, nullptr));
  TRY(cudaFreeAsync(p, nullptr));
  TRY(cudaMemPoolDestroy(pool));
}

static void streams_and_events() {
  cudaStream_t stream;
  cudaEvent_t recorded, unrecorded, untimed;
  float time = -1;
  int priority = 0;
  TRY(cudaStreamCreateWithFlags(&stream, 8));
  TRY(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  TRY(cudaStreamGetPriority(stream, &priority)), VALUE(priority);
  TRY(cudaStreamDestroy(nullptr));
  TRY(cudaStreamDestroy(cudaStreamPerThread));
  TRY(cudaEventCreateWithFlags(&untimed, 64));
  TRY(cudaEventCreateWithFlags(&untimed, cudaEventInterprocess));
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventCreate(&recorded);
  cudaEventCreate(&unrecorded);
  cudaEventRecord(recorded, stream);
  cudaEventRecord(untimed, stream);
  cudaStreamSynchronize(stream);
  TRY(cudaEventQuery(unrecorded));
  TRY(cudaEventSynchronize(unrecorded));
  TRY(cudaStreamWaitEvent(stream, unrecorded));
  TRY(cudaStreamWaitEvent(stream, recorded, 8));
  TRY(cudaEventElapsedTime(&time, recorded, unrecorded));
  TRY(cudaEventElapsedTime(&time, recorded, untimed));
  TRY(cudaEventElapsedTime(nullptr, recorded, recorded));
  TRY(cudaEventElapsedTime(&time, recorded, recorded)), VALUE(time == 0);
  TRY(cudaEventRecord(nullptr));
  TRY(cudaEventDestroy(nullptr));
  TRY(cudaStreamWaitEvent(stream, nullptr));
  TRY(cudaLaunchHostFunc(stream, nullptr, nullptr));
  cudaLaunchHostFunc(stream, [](void*) { TRY(cudaMemset(nullptr, 0, 0)), TRY(cudaDeviceSynchronize()); }, nullptr);
  cudaStreamSynchronize(stream);
  std::thread([] { cudaSetDevice(99); }).join();
  TRY(cudaPeekAtLastError());
}

static void null_store() {
  char *device = device_bytes(8), *pinned = pinned_bytes(8), *p;
  int value;
  size_t size;
  cudaEvent_t event;
  cudaStream_t stream;
  cudaEventCreate(&event);
  store<<<1, 1>>>(nullptr);
  TRY(cudaPeekAtLastError());
  TRY(cudaDeviceSynchronize());
  TRY(cudaGetLastError());
  TRY(cudaGetDevice(&value));
  TRY(cudaGetDeviceCount(&value));
  TRY(cudaSetDevice(0));
  TRY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  TRY(cudaMemGetInfo(&size, &size));
  TRY(cudaMalloc(&p, 8));
  TRY(cudaMemcpy(host, device, 8, D2H));
  LAUNCH(nothing<<<1, 1>>>());
  TRY(cudaStreamCreate(&stream));
  TRY(cudaEventRecord(event));
  TRY(cudaEventDestroy(event));
  TRY(cudaFree(device));
  TRY(cudaFreeHost(pinned));
  TRY(cudaDeviceReset());
}

static void misaligned_store() {
  store<<<1, 1>>>((int*)(device_bytes(8) + 1));
  TRY(cudaDeviceSynchronize());
}
static void reset_after_trap() {
  trap<<<1, 1>>>();
  TRY(cudaDeviceReset());
  TRY(cudaFree(nullptr));
}
static void trapped() {
  trap<<<1, 1>>>();
  TRY(cudaStreamSynchronize(nullptr));
}
static void failed_assert() {
  require<<<1, 1>>>(0);
  TRY(cudaDeviceSynchronize());
  TRY(cudaDeviceReset());
  TRY(cudaFree(nullptr));
}

static void reset() {
  char* device = device_bytes(8);
  int first = 5;
  cudaMemcpyToSymbol(table, &first, sizeof first);
  cudaSetDevice(99);
  TRY(cudaDeviceReset());
  TRY(cudaFree(device));
  TRY(cudaMemcpyFromSymbol(&first, table, sizeof first)), VALUE(first);
}

static void printing() {
  char* device = device_bytes(8);
  cudaEvent_t event;
  cudaEventCreate(&event);
  const auto say_slowly = [](int number) { say<<<1, 1>>>(number), usleep(20000); };
  say_slowly(0), cudaDeviceSynchronize();
  say_slowly(1), puts("launched");
  TRY(cudaMemcpy(host, device, 8, D2H));
  say_slowly(2), TRY(cudaMemset(device, 0, 8));
  TRY(cudaStreamSynchronize(nullptr));
  say_slowly(3), TRY(cudaEventRecord(event));
  TRY(cudaEventSynchronize(event));
  say_slowly(4), LAUNCH(nothing<<<1, 1>>>());
  TRY(cudaDeviceSynchronize());
  say_slowly(5), TRY(cudaFree(device));
  TRY(cudaDeviceSynchronize());
  say_slowly(6), TRY(cudaStreamQuery(nullptr));
  TRY(cudaDeviceSynchronize());
  say_slowly(7), TRY(cudaDeviceReset());
}

static void teardown() {
  static int value;
  atexit([] { printf("before any call: "), TRY(cudaFree(nullptr)), TRY(cudaGetDevice(&value)), TRY(cudaDeviceReset()); });
  cudaGetErrorName(cudaGetLastError());
  atexit([] { printf("after cudaGetLastError: "), TRY(cudaFree(nullptr)); });
  cudaGetDeviceCount(&value);
  atexit([] { printf("after cudaGetDeviceCount: "), TRY(cudaFree(nullptr)); });
  cudaFree(nullptr);
  atexit([] { printf("after cudaFree: "), TRY(cudaFree(nullptr)); });
}

static void in_child(void (*work)()) {
  fflush(stdout);
  if (fork() == 0) work(), exit(0);
  int status = 0;
  wait(&status);
  if (status != 0) printf("the process ended with status %d\n", status);
}

static void forked() {
  cudaFree(nullptr);
  in_child([] {
    char* p;
    TRY(cudaMalloc(&p, 8));
    fflush(stdout);
    _exit(0);
  });
}

static void attributes() {
  // The card's place in its machine, and numbers that the headers reserve.
  const std::vector<int> left_out{33,  34,  44,  50,  92,  93,  94,  102, 103, 104, 105, 107,
                                  110, 122, 123, 124, 127, 128, 129, 132, 134};
  for (int attribute = 1; attribute < 135; ++attribute) {
    int value = 0;
    if (std::count(left_out.begin(), left_out.end(), attribute) != 0) continue;
    cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0);
    printf("attribute %d = %d\n", attribute, value);
  }
  cudaDeviceProp p;
  cudaGetDeviceProperties(&p, 0);
  puts(p.name);
  VALUE(p.major), VALUE(p.l2CacheSize), VALUE(p.maxThreadsPerMultiProcessor), VALUE(p.cooperativeLaunch);
  VALUE(p.totalGlobalMem), VALUE(p.maxGridSize[2]), VALUE(p.maxTexture2DLinear[2]), VALUE(p.multiProcessorCount);
  VALUE(p.sharedMemPerBlockOptin), VALUE(p.reservedSharedMemPerBlock), VALUE(p.unifiedFunctionPointers);
}

__attribute__((constructor(101))) static void before_registration() {
  if (getenv("PROBE_EARLY") == nullptr) return;
  LAUNCH(nothing<<<1, 1>>>());
  TRY(cudaMemcpyToSymbol(table, host, 8));
  TRY(cudaLaunchKernel((void*)bounded, 1, 1, nullptr, 0, nullptr));
}

static void early() {
  if (getenv("PROBE_EARLY") == nullptr) {
    setenv("PROBE_EARLY", "1", 1);
    execl("/proc/self/exe", "probe", "early", nullptr);
  }
  LAUNCH(nothing<<<1, 1>>>());
  LAUNCH(bounded<<<1, 1>>>());
  TRY(cudaMemcpyToSymbol(table, host, 8));
}

static void hidden() {
  int count = -1;
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  TRY(cudaGetDeviceCount(&count)), VALUE(count);
  TRY(cudaFree(nullptr));
}

int main(int count, char** arguments) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  if (getenv("PROBE_EARLY") != nullptr) return early(), 0;
#define SCENARIO(name) std::pair<std::string, void (*)()>(#name, name)
  for (const auto& [name, scenario] :
       {SCENARIO(devices), SCENARIO(limits_after_use), SCENARIO(allocations), SCENARIO(host_memory), SCENARIO(copies),
        SCENARIO(pitched), SCENARIO(symbols), SCENARIO(launches), SCENARIO(registers), SCENARIO(pools), SCENARIO(reset_after_trap), SCENARIO(streams_and_events), SCENARIO(null_store),
        SCENARIO(misaligned_store), SCENARIO(trapped), SCENARIO(failed_assert), SCENARIO(reset), SCENARIO(printing),
        SCENARIO(teardown), SCENARIO(forked), SCENARIO(attributes), SCENARIO(early), SCENARIO(hidden)}) {
    if (count > 1 && std::find(arguments + 1, arguments + count, name) == arguments + count) continue;
    printf("== %s\n", name.c_str());
    in_child(scenario);
  }
}
