// Ten floats are read four at a time, so the last load is half outside.
// says: read of bytes 32..47 of `values`, which runs over the end by 8 bytes
// says: Handle the last 8 bytes separately
#include <cstdio>

__global__ void sumFours(const float4* values, float* sums) {
  float4 v = values[threadIdx.x];  // expect: out-of-bounds
  sums[threadIdx.x] = v.x + v.y + v.z + v.w;
}

int main() {
#ifdef FIXED
  const int count = 12;
#else
  const int count = 10;
#endif
  float *values, *sums;
  cudaMalloc(&values, count * sizeof(float));
  cudaMalloc(&sums, 3 * sizeof(float));
  cudaMemset(values, 0, count * sizeof(float));
  sumFours<<<1, 3>>>(reinterpret_cast<float4*>(values), sums);
  cudaFree(values);
  cudaFree(sums);
  puts("ok");
}
