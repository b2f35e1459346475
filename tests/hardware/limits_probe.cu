// The edges of limits and arguments, on which the references say little.
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include "answers.h"

#define LAUNCH(...) printf("%s: ", #__VA_ARGS__), __VA_ARGS__, finish()

void finish() {
  printf("%s", cudaGetErrorName(cudaGetLastError()));
  printf(", %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

__global__ void nothing() {}

__global__ void tiled(int* out) {
  __shared__ int tile[1000];
  tile[threadIdx.x] = 1;
  __syncthreads();
  *out = tile[threadIdx.x / 2];
}

template <int kBytes>
__global__ void large_frame(int* out, int index) {
  volatile char bytes[kBytes];
  bytes[index] = 1;
  *out = bytes[index];
}

void thread_memory() {
  int* cells = zeroed_cells();
  size_t size = 0;
  TRY(cudaDeviceSetLimit(cudaLimitStackSize, 400000));
  TRY(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  VALUE(size);
  cudaGetLastError();
  LAUNCH(large_frame<5000><<<1, 1>>>(cells, 3));
  TRY(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  VALUE(size);
  LAUNCH(large_frame<400000><<<1, 1>>>(cells, 3));
  LAUNCH(nothing<<<1, 1>>>());
  TRY(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, size_t{1} << 40));
  TRY(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
  VALUE(size >> 30 != 0);
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 8 << 20));
  TRY(cudaDeviceSetLimit(cudaLimit(99), 1));
  cudaFree(cells);
}

void occupancy() {
  int blocks = 0;
  for (int carveout : {0, 10, 25, 50, 100, -1}) {
    cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, carveout);
    for (int bytes : {0, 20000}) {
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 32, bytes);
      printf("carveout %d, %d dynamic bytes: %d blocks\n", carveout, bytes, blocks);
    }
  }
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, tiled, 32, 0, 1));
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, tiled, 32, 0, 2));
  TRY(cudaFuncSetCacheConfig(tiled, cudaFuncCache(9)));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttribute(99), 0));
  cudaKernel_t kernel = nullptr;
  TRY(cudaGetKernel(&kernel, (void*)finish));
  TRY(cudaGetKernel(&kernel, (void*)nullptr));
}

void arguments() {
  char* host = static_cast<char*>(aligned_alloc(4096, 16 * 4096));
  TRY(cudaHostRegister(host + 4096, 4096, 0));
  TRY(cudaHostRegister(host, 3 * 4096, 0));
  TRY(cudaHostUnregister(host + 4096));
  TRY(cudaHostRegister(host, 4096, 16));
  TRY(cudaInitDevice(0, 0, 2));
  TRY(cudaInitDevice(0, 0xffff, 0));
  TRY(cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(9)));
  int* cells = zeroed_cells(1024);
  TRY(cudaMemcpy2D(cells, size_t{1} << 31, host, 8, 8, 1, cudaMemcpyHostToDevice));
  TRY(cudaMemset2D(cells, size_t{1} << 32, 0, 8, 1));
  TRY(cudaMemcpyPeer(cells, 0, host, 0, 8));
  cudaStream_t stream;
  cudaEvent_t event;
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  TRY(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  TRY(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  TRY(cudaStreamDestroy(cudaStreamLegacy));
  cudaMemPool_t pool;
  cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice}};
  properties.handleTypes = cudaMemAllocationHandleType(64);
  TRY(cudaMemPoolCreate(&pool, &properties));
  cudaEventDestroy(event);
  cudaStreamDestroy(stream);
  cudaFree(cells);
  free(host);
  cudaGetLastError();
}

#define EIGHT(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7
#define EIGHT_FORMATS "%d %d %d %d %d %d %d %d "

__global__ void print_oddly() {
  printf("[%*d] [%d]\n", 4, 7, 5);
  printf("[%F] [%a] [%lf] [%#x] [%5%] [%d]\n", 1.0, 0.5, 2.0, 255, 5);
  printf("[%y] [%d]\n", 5);
  printf("[%s] [%c]\n", (char*)nullptr, 65);
  printf("%d %d\n", printf("none\n"), printf("%d %s\n", 1, "two"));
  printf(EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS "\n", EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24));
}

__global__ void use_heap() {
  void* empty = malloc(0);
  void* small = malloc(1);
  printf("malloc(0) is null: %d, aligned to 16: %d\n", empty == nullptr, uintptr_t(small) % 16 == 0);
  void* aligned = __nv_aligned_device_malloc(100, 256);
  printf("aligned to 256: %d\n", aligned != nullptr && uintptr_t(aligned) % 256 == 0);
  free(empty), free(small), free(aligned);
}

__global__ void add_odd_floats(float* global, const unsigned* bits) {
  __shared__ float shared;
  const float nan = __uint_as_float(bits[0] + 0x7fc12345), tiny = __uint_as_float(bits[0] + 1);
  for (const float value : {nan, tiny}) {
    shared = *global = tiny;
    atomicAdd(&shared, value);
    atomicAdd(global, value);
    printf("%08x %08x\n", __float_as_uint(*(volatile float*)&shared), __float_as_uint(*(volatile float*)global));
  }
}

void in_kernels() {
  int* cells = zeroed_cells();
  LAUNCH(add_odd_floats<<<1, 1>>>(reinterpret_cast<float*>(cells), reinterpret_cast<unsigned*>(cells) + 1));
  LAUNCH(print_oddly<<<1, 1>>>());
  LAUNCH(use_heap<<<1, 1>>>());
  cudaFree(cells);
}

int main() {
  SCENE(thread_memory);
  SCENE(occupancy);
  SCENE(arguments);
  SCENE(in_kernels);
}
