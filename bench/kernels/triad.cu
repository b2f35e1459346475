// Streaming: two loads and a store for each element.
__global__ void triad(float* a, const float* b, const float* c, float factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = b[i] + factor * c[i];
}
