// Device code in a file or library of its own.
static __device__ int offset = 40;

static __global__ void produce(int* cell) { *cell = offset + 2; }

extern "C" int answer() {
  int *cell, value = 0;
  cudaMalloc(&cell, sizeof value);
  produce<<<1, 1>>>(cell);
  cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(cell);
  return value;
}

#ifdef WHILE_LOADING
// Without -rdc, this file's kernels are registered before its static objects are made.
static const int early = answer() == 42 ? 0 : (__builtin_abort(), 1);
#endif

__device__ int twice(int value) { return 2 * value; }
