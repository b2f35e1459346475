// Inclusive prefix sums: within each block by doubling, then across blocks.
__global__ void scan_blocks(unsigned* out, unsigned* totals, const unsigned* in, int n) {
  __shared__ unsigned sums[2][256];
  int t = threadIdx.x;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int from = 0;
  sums[from][t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int reach = 1; reach < 256; reach *= 2) {
    sums[1 - from][t] = sums[from][t] + (t >= reach ? sums[from][t - reach] : 0);
    from = 1 - from;
    __syncthreads();
  }
  if (i < n) out[i] = sums[from][t];
  if (t == 255) totals[blockIdx.x] = sums[from][t];
}

__global__ void add_earlier_blocks(unsigned* out, const unsigned* scanned_totals, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (blockIdx.x > 0 && i < n) out[i] += scanned_totals[blockIdx.x - 1];
}
