// Thread 0 reads the element before the first.
// says: read of `in[-1]`, 1 element before the start
// says: `i - 1` is negative here
#include <cstdio>

__global__ void differences(const int* in, int* out) {
  int i = threadIdx.x;
#ifdef FIXED
  if (i == 0) return;
#endif
  out[i] = in[i - 1] - in[i];  // expect: out-of-bounds
}

int main() {
  int *in, *out;
  cudaMalloc(&in, 32 * sizeof(int));
  cudaMalloc(&out, 32 * sizeof(int));
  cudaMemset(in, 0, 32 * sizeof(int));
  differences<<<1, 32>>>(in, out);
  cudaFree(in);
  cudaFree(out);
  puts("ok");
}
