// Each block counts 4,096 values with atomics in shared memory, then adds its 256 bins to the global ones.
__global__ void histogram(unsigned* bins, const unsigned* values) {
  __shared__ unsigned counts[256];
  int t = threadIdx.x;
  int first = blockIdx.x * 4096;
  counts[t] = 0;
  __syncthreads();
  for (int i = t; i < 4096; i += 256) atomicAdd(&counts[values[first + i] % 256], 1u);
  __syncthreads();
  atomicAdd(&bins[t], counts[t]);
}
