// A kernel allocates a count of bytes and clears as many ints. The loop of that memset has no line of its own.
// also: -G
#include <cstdio>
__global__ void clear(int* out, int count) {
#ifdef FIXED
  int* scratch = (int*)malloc(count * sizeof(int));
#else
  int* scratch = (int*)malloc(count);
#endif
  memset(scratch, 0, count * sizeof(int));  // expect: out-of-bounds
  *out = scratch[count / 8];
  free(scratch);
}
int main() {
  int result = 1, *out;
  cudaMalloc(&out, sizeof result);
  clear<<<1, 1>>>(out, 16);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  puts(result == 0 ? "ok" : "wrong");
  return result;
}
