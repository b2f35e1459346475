// A tree of additions in shared memory gives the sum of each block.
__global__ void reduce(unsigned* sums, const unsigned* in, int n) {
  __shared__ unsigned partial[256];
  int t = threadIdx.x;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int half_width = blockDim.x / 2; half_width > 0; half_width /= 2) {
    if (t < half_width) partial[t] += partial[t + half_width];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}
