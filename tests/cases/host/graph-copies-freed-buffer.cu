// A graph's copy is replayed after its buffer was freed.
// says: a graph keeps the pointers
#include <cstdio>

int main() {
  int* d;
  cudaMalloc(&d, 1024 * sizeof(int));
  int* h;
  cudaMallocHost(&h, 4096);
  h[0] = 1;
  cudaStream_t s;
  cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
  cudaGraph_t g;
  cudaGraphExec_t x;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(d, h, 4096, cudaMemcpyHostToDevice, s);  // expect: use-after-free
  cudaStreamEndCapture(s, &g);
  cudaGraphInstantiate(&x, g);
#ifdef FIXED
  cudaGraphLaunch(x, s);
  cudaFreeHost(h);
#else
  cudaFreeHost(h);
  cudaGraphLaunch(x, s);  // expect: use-after-free
#endif
  puts(cudaStreamSynchronize(s) == cudaSuccess ? "ok" : "wrong");
  cudaGraphExecDestroy(x);
  cudaGraphDestroy(g);
  cudaStreamDestroy(s);
  cudaFree(d);
}
