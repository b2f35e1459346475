// The device is reset before four buffers, a stream and an event are released.
#include <cstdio>

int main() {
  int* a;
  cudaMalloc(&a, 1024 * sizeof(int));
  int* b;
  cudaMalloc(&b, 1024 * sizeof(int));
  int* c;
  cudaMalloc(&c, 1024 * sizeof(int));
  int* d;
  cudaMalloc(&d, 1024 * sizeof(int));
  cudaStream_t s;
  cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
  cudaEvent_t e;
  cudaEventCreate(&e);
#ifdef FIXED
  cudaDeviceSynchronize();
#else
  cudaDeviceReset();
#endif
  cudaFree(a);  // expect: invalid-free|use-after-free
  cudaFree(b);
  cudaFree(c);
  cudaFree(d);
  cudaStreamDestroy(s);
  cudaEventDestroy(e);
  puts("ok");
}
