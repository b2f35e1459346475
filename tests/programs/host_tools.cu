// Uses what warpsan does behind a program's back: guarded pages, helper threads and many allocations. Its argument
// names a mistake to make as well.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

__global__ void scale(float* data, int n) {
  __shared__ float tile[100];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) tile[threadIdx.x] = data[i];
  __syncthreads();
  if (i < n) data[i] = 2 * tile[threadIdx.x];  // scale
}

void leak(void*) { std::memset(std::malloc(24), 0, 24); }  // leak

float double_and_sum(int n, int extra) {
  std::vector<float> host(n, 1);
  float* device = nullptr;
  cudaMalloc(&device, n * sizeof(float));  // malloc
  cudaMemcpy(device, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  scale<<<n / 100 + 1, 100>>>(device, n + extra);
  cudaMemcpy(host.data(), device, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(device);
  float sum = 0;
  for (float each : host) sum += each;
  return sum;
}

int main(int argc, char** argv) {
  const std::string mistake = argc > 1 ? argv[1] : "";
  const float sum = double_and_sum(20050, mistake == "kernel");  // sum

  float* managed = nullptr;
  cudaMallocManaged(&managed, 64 * sizeof(float));
  managed[0] = 4;
  scale<<<1, 100>>>(managed, 1);
  managed[32] = 0;  // On a page that the kernel is using.
  cudaDeviceSynchronize();

  cudaPointerAttributes attributes;
  cudaPointerGetAttributes(&attributes, reinterpret_cast<void*>(4096));
  std::vector<void*> many(600);
  for (void*& each : many) cudaMalloc(&each, 8);
  for (void* each : many) cudaFree(each);

  int* volatile four = static_cast<int*>(std::calloc(4, sizeof(int)));
  if (mistake == "host") {
    cudaLaunchHostFunc(nullptr, leak, nullptr);
    cudaDeviceSynchronize();
    cudaMemcpy(managed + 8, four, 5 * sizeof(int), cudaMemcpyHostToDevice);  // overflow
  }
  if (mistake == "race") {
    std::thread other([&] { ++four[0]; });
    ++four[0];  // race
    other.join();
  }
  std::free(four);
  if (mistake == "crash") *static_cast<volatile int*>(nullptr) = 1;  // crash
  std::printf("sum %g, managed %g\n", sum, managed[0]);
  cudaFree(managed);
}
