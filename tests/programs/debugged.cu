// Scenes for the debugger, chosen by name. Tests find a line by the word after its `//`.
#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>

struct Point {
  float x, y;
};

__device__ int fib(int n) {
  if (n < 2) return n;  // base
  int a = fib(n - 1);   // recurse
  return a + fib(n - 2);
}

template <class T>
__device__ __forceinline__ T square(T value) {
  T product = value * value;  // product
  return product;
}

__global__ void calls(int* out, Point origin, int rounds) {
  int t = threadIdx.x;  // first
  int sum = 0;
  for (int i = 0; i < rounds; ++i) {  // loop
    sum += square(i + t);             // add
  }
  sum += fib(t % 6);  // fib
  printf(t == 0 ? "sum %d\n" : "", sum);
  atomicAdd(out + 1, 1);  // atomic
  out[2 + t] = sum + origin.x;
}

__global__ void reverse(int* data) {
  __shared__ int tile[96];
  int t = threadIdx.x, base = blockIdx.x * blockDim.x, odd;
  if (t % 32 >= 24) {
    odd = t;  // minority
  }
  tile[t] = data[base + t];     // fill
  __syncthreads();              // barrier
  int mirrored = tile[95 - t];  // mirror
  if (t % 32 < 24) {            // decide
    odd = t;                    // majority
  } else {
    odd = 2 * odd - t;
  }
  data[base + t] = mirrored + odd - t;  // back
}

__global__ void number(int* data, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] = i;  // number
}

__global__ void shift(int* data, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int next = data[(i + 64) % count];  // take
  data[i] = next + 1;                 // put
}

__global__ void accumulate(int* data, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int before = data[i];  // before
  if (i <= count) data[i] = before + 10;
  assert(count > 1 || i != 70);  // assert
}

__global__ void borrow() {
  int* own = static_cast<int*>(malloc(16));
  own[threadIdx.x + 1] = 1;  // borrow
  free(own);
}

__global__ void endless(int* data, long limit) {
  if (threadIdx.x == 0) printf("started\n");
  long total = 0;
  for (long round = 0; round != limit; ++round) total += round % 7;  // endless
  data[threadIdx.x] = total;
}

__global__ void stuck(volatile int* flag) {
  if (threadIdx.x == 40) {
    while (*flag != 1000) continue;  // spin
  }
  __syncthreads();
}

__global__ void together(int* data) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  data[grid.thread_rank()] = blockIdx.x;
  grid.sync();                                              // meet
  int far = data[(grid.thread_rank() + 64) % grid.size()];  // met
  data[256 + grid.thread_rank()] = far;
}

int main(int argc, char** argv) {
  const std::string scene = argc > 1 ? argv[1] : "";
  const int blocks = argc > 2 ? std::atoi(argv[2]) : 4, count = blocks * 96;
  int *data, result = 0;
  cudaMalloc(&data, 2 * count * sizeof(int));
  cudaMemset(data, 0, count * sizeof(int));                       // clear
  if (scene == "calls") calls<<<1, 40>>>(data, {1.5f, 2.5f}, 3);  // launch
  if (scene != "calls") number<<<blocks, 96>>>(data, count);
  if (scene == "reverse") reverse<<<blocks, 96>>>(data);
  if (scene == "race") shift<<<blocks, 96>>>(data, count);
  if (scene == "overrun") accumulate<<<blocks, 96>>>(data + count + 1, count);
  if (scene == "assert") accumulate<<<blocks, 96>>>(data, 1);
  if (scene == "heap") borrow<<<1, 4>>>();
  if (scene == "freed" && cudaFree(data) == cudaSuccess) accumulate<<<1, 32>>>(data, count);
  if (scene == "endless") endless<<<1, 32>>>(data, -1);
  if (scene == "stuck") stuck<<<1, 64>>>(data);
  if (void* arguments[] = {&data}; scene == "together") cudaLaunchCooperativeKernel((void*)together, 3, 64, arguments);
  if (scene == "input" && std::scanf("%d", &result) == 1) std::printf("read %d\n", result);
  if (scene == "host") cudaMemset(data, 0, 1 << 30);  // misuse
  cudaMemcpy(&result, data + 2, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(data);
  std::printf("result %d\n", result);
}
