extern "C" __global__ void gather(const int* table, const int* index, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[index[i]];
}

extern "C" __global__ void count(int* total) { *total += 1; }
