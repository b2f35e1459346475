// Thread 0 subtracts 1 from an unsigned index, which becomes 4,294,967,295.
// says: the index is -1 as an unsigned number
#include <cstdio>

__global__ void differences(const int* in, int* out) {
  unsigned i = threadIdx.x;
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
