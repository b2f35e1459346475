// A template kernel, launched over several lines, overruns two buffers that helpers allocated.
// also: -O3
// says: write to `heights[40]`
// says: write to `widths[40]`
#include <cstdio>
#include <cstdlib>

#define CHECK(call) \
  if ((call) != cudaSuccess) exit(1)

namespace shapes {

template <typename T>
__device__ void set(T* cell, T value) {
  *cell = value;
}

template <typename T>
__global__ void squares(T* height, T* width) {
  set(height + threadIdx.x, T(1));  // expect: out-of-bounds
  set(width + threadIdx.x, T(1));
}

}  // namespace shapes

template <typename T>
T* allocate(int count) {
  T* pointer;
  CHECK(cudaMalloc(&pointer, count * sizeof(T)));
  return pointer;
}

void allocateInto(float** result, int count) { CHECK(cudaMalloc(result, count * sizeof(float))); }

#ifdef FIXED
constexpr int kThreads = 40;
#else
constexpr int kThreads = 64;
#endif

int main() {
  float* heights = allocate<float>(40);
  float* widths;
  allocateInto(&widths, 40);
  shapes::squares<float>
      <<<1, kThreads>>>(heights,
                        widths);
  cudaFree(heights);
  cudaFree(widths);
  puts("ok");
}
