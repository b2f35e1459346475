// Uses the runtime API correctly, and checks the values that come back. It expects two GPUs that are peers.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#define REQUIRE(...) ((__VA_ARGS__) ? void() : (printf("line %d: %s\n", __LINE__, #__VA_ARGS__), exit(1)))

// The runtime must not be seen through the program's own operator new.
static std::atomic<int> news;
#ifndef __CUDA_ARCH__
void* operator new(size_t bytes) { return ++news, malloc(bytes); }
void operator delete(void* block) noexcept { free(block); }
void operator delete(void* block, size_t) noexcept { free(block); }
#endif

__constant__ int addend[2];
__device__ int calls;
__managed__ int last_sum = 5;

__global__ void add(int* cells) {
  cells[threadIdx.x] += addend[1];
  if (threadIdx.x == 0) atomicAdd(&calls, 1), last_sum += cells[0];
}
__global__ void fill(int* cells, int value) { cells[threadIdx.x] = value + threadIdx.x; }
__global__ void third(float* value) { *value = *value / 3; }

static int read(const int* cell) {
  int value = -1;
  cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDefault);
  return value;
}

static void symbols_and_managed_memory() {
  int *cells, seven = 7, count = 0;
  cudaMallocManaged(&cells, 2 * sizeof(int));
  cells[0] = 1, cells[1] = 2;
  REQUIRE(last_sum == 5);
  cudaMemcpyToSymbol(addend, &seven, sizeof seven, sizeof(int));
#if CUDART_VERSION >= 13000
  cudaMemPrefetchAsync(cells, 2 * sizeof(int), {cudaMemLocationTypeDevice, 0}, 0);
#else
  cudaMemPrefetchAsync(cells, 2 * sizeof(int), 0);
#endif
  add<<<1, 2>>>(cells);
  cudaMemcpyFromSymbol(&count, calls, sizeof count);
  REQUIRE(count == 1 && cells[1] == 9 && last_sum == 13);
  cudaFree(cells);
}

static void volumes() {
  unsigned char source[3][4][5], corner[2][2][2];
  std::iota(&source[0][0][0], &source[0][0][0] + sizeof source, 0);
  cudaMemcpy3DParms up{}, down{};
  cudaMalloc3D(&up.dstPtr, up.extent = {5, 4, 3});
  up.srcPtr = {source, 5, 5, 4};
  up.kind = down.kind = cudaMemcpyDefault;
  cudaMemcpy3D(&up);
  cudaMemset2D(up.dstPtr.ptr, up.dstPtr.pitch, 99, 4, 7);
  down.srcPtr = up.dstPtr, down.srcPos = {3, 2, 1}, down.dstPtr = {corner, 2, 2, 2}, down.extent = {2, 2, 2};
  cudaMemcpy3D(&down);
  REQUIRE(corner[0][0][0] == 99 && corner[0][0][1] == source[1][2][4] && corner[1][1][0] == source[2][3][3]);
  cudaFree(up.dstPtr.ptr);
}

static void host_memory_and_callbacks() {
  std::vector<int> registered(32);
  int* mapped;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaHostRegister(registered.data(), 32 * sizeof(int), cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&mapped, registered.data(), 0);
  cudaLaunchConfig_t config{1, 32, 0, stream};
  cudaLaunchKernelEx(&config, fill, mapped, 100);
  cudaLaunchHostFunc(stream, [](void* cells) { static_cast<int*>(cells)[31] *= 2; }, registered.data());
  cudaStreamSynchronize(stream);
  REQUIRE(registered[31] == 262);
  cudaHostUnregister(registered.data());
  cudaStreamDestroy(stream);
}

static void peers() {
  int *first, *second, linked = 0;
  cudaMalloc(&first, 64);
  cudaSetDevice(1);
  cudaMalloc(&second, 64);
  cudaDeviceCanAccessPeer(&linked, 1, 0);
  REQUIRE(linked == 1);
  cudaDeviceEnablePeerAccess(0, 0);
  fill<<<1, 16>>>(first, 20);
  cudaDeviceSynchronize();
  cudaMemcpyPeer(second, 1, first, 0, 64);
  REQUIRE(read(second + 3) == 23);
  cudaDeviceReset();
  cudaSetDevice(0);
  cudaFree(first);
}

static void threads() {
  std::vector<std::thread> workers;
  for (int number = 0; number < 4; ++number) {
    workers.emplace_back([number] {
      for (int round = 0; round < 50; ++round) {
        int* cells;
        cudaMalloc(&cells, 64);
        fill<<<1, 16>>>(cells, number + round);
        REQUIRE(read(cells + 5) == number + round + 5);
        cudaFree(cells);
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
}

static void properties() {
  cudaDeviceProp device;
  int version = 0;
  size_t before, after, total;
  cudaGetDeviceProperties(&device, 1);
  cudaRuntimeGetVersion(&version);
  REQUIRE(strstr(device.name, "H100") && device.multiProcessorCount == 132 && device.clusterLaunch == 1);
  REQUIRE(version == CUDART_VERSION);
  void* huge;
  cudaMemGetInfo(&before, &total);
  cudaMalloc(&huge, size_t{40} << 30);
  cudaMemGetInfo(&after, &total);
  REQUIRE(before - after == size_t{40} << 30);
  cudaFree(huge);
}

static void calls_leave_no_trace() {
  float* value;
  const int news_before = news;
  fesetround(FE_DOWNWARD), feclearexcept(FE_ALL_EXCEPT), errno = EDOM;
  cudaMallocHost(&value, sizeof *value);
  *value = 1;
  third<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  REQUIRE(errno == EDOM && fetestexcept(FE_ALL_EXCEPT) == 0 && news == news_before);
  REQUIRE(*value == 0x1.555556p-2f && fegetround() == FE_DOWNWARD);
  fesetround(FE_TONEAREST);
  cudaFreeHost(value);
}

int main() {
  // A child that is forked before the first call has a runtime of its own.
  if (fork() == 0) return threads(), 0;
  int status = -1;
  wait(&status);
  REQUIRE(status == 0);
  peers();  // First, because only one device at a time can hold `last_sum`.
  calls_leave_no_trace();
  symbols_and_managed_memory();
  volumes();
  host_memory_and_callbacks();
  properties();
  REQUIRE(cudaGetLastError() == cudaSuccess);
  puts("ok");
}
