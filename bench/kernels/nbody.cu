// The pull of every body on every other, a tile of 256 bodies at a time. `w` is the mass.
__global__ void nbody(float4* accelerations, const float4* bodies, int n) {
  __shared__ float4 tile[256];
  int t = threadIdx.x;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 self = bodies[i];
  float4 sum = {0.0f, 0.0f, 0.0f, 0.0f};
  for (int start = 0; start < n; start += 256) {
    tile[t] = bodies[start + t];
    __syncthreads();
    for (int j = 0; j < 256; ++j) {
      float4 other = tile[j];
      float dx = other.x - self.x;
      float dy = other.y - self.y;
      float dz = other.z - self.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      float pull = other.w * inverse * inverse * inverse;
      sum.x += dx * pull;
      sum.y += dy * pull;
      sum.z += dz * pull;
    }
    __syncthreads();
  }
  accelerations[i] = sum;
}
