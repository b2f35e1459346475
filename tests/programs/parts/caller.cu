// Runs a kernel of its own and one from library.cu. Both files have a `produce` and an `offset`.
#include <cstdio>

extern "C" int answer();

#ifdef __CUDACC_RDC__
__device__ int twice(int value);
#else
static __device__ int twice(int value) { return value + value; }
#endif

static __device__ int offset = 3;

static __global__ void produce(int* cell) { *cell = twice(offset); }

int main() {
  int *cell, value = 0;
  cudaMalloc(&cell, sizeof value);
  produce<<<1, 1>>>(cell);
  cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(cell);
  printf("%d %d\n", value, answer());
}
