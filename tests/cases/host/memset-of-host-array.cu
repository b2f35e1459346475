// cudaMemset is used on host memory.
// says: used unwritten memory because of this
#include <cstdio>
#include <vector>

__global__ void bump(int* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += 1;
}

int main() {
  std::vector<int> h(1024);
  int* d;
  cudaMalloc(&d, 1024 * sizeof(int));
#ifdef FIXED
  cudaMemset(d, 0, 4096);
#else
  cudaMemset(h.data(), 0, 4096);  // expect: bad-copy
#endif
  bump<<<4, 256>>>(d, 1024);
  int last = 0;
  cudaMemcpy(&last, d + 1023, sizeof last, cudaMemcpyDeviceToHost);
  puts(last == 1 ? "ok" : "wrong");
  cudaFree(d);
}
