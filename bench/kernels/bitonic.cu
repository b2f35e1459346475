// A sorting network with a thread for each pair. Runs of length `run` are merged by comparing keys `gap` apart.
__global__ void bitonic_step(unsigned* keys, int run, int gap) {
  int pair = blockIdx.x * blockDim.x + threadIdx.x;
  int i = 2 * pair - (pair & (gap - 1));
  unsigned a = keys[i];
  unsigned b = keys[i + gap];
  if ((a > b) == ((i & run) == 0)) {
    keys[i] = b;
    keys[i + gap] = a;
  }
}

// The remaining steps, from a gap of at most 256, stay within one block's 512 keys.
__global__ void bitonic_finish(unsigned* keys, int run, int first_gap) {
  __shared__ unsigned tile[512];
  int t = threadIdx.x;
  int first = blockIdx.x * 512;
  tile[t] = keys[first + t];
  tile[t + 256] = keys[first + t + 256];
  __syncthreads();
  for (int gap = first_gap; gap > 0; gap /= 2) {
    int i = 2 * t - (t & (gap - 1));
    unsigned a = tile[i];
    unsigned b = tile[i + gap];
    if ((a > b) == (((first + i) & run) == 0)) {
      tile[i] = b;
      tile[i + gap] = a;
    }
    __syncthreads();
  }
  keys[first + t] = tile[t];
  keys[first + t + 256] = tile[t + 256];
}

__global__ void copy_keys(unsigned* to, const unsigned* from) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}
