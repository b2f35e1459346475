// The host saves a device buffer with fwrite.
#include <cstdio>
#include <vector>

int main() {
  int* d;
  cudaMalloc(&d, 65536);
  cudaMemset(d, 0, 65536);
  std::vector<int> h(16384);
  FILE* f = tmpfile();
#ifdef FIXED
  cudaMemcpy(h.data(), d, 65536, cudaMemcpyDeviceToHost);
  fwrite(h.data(), 4, 16384, f);
#else
  fwrite(d, 4, 16384, f);  // expect: host-access
#endif
  puts(fclose(f) == 0 ? "ok" : "wrong");
  cudaFree(d);
}
