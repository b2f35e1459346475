// The twin of nbody.cu.
kernel void nbody(global float4* accelerations, global const float4* bodies, int n) {
  local float4 tile[256];
  int t = get_local_id(0);
  int i = get_global_id(0);
  float4 self = bodies[i];
  float4 sum = {0.0f, 0.0f, 0.0f, 0.0f};
  for (int start = 0; start < n; start += 256) {
    tile[t] = bodies[start + t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 256; ++j) {
      float4 other = tile[j];
      float dx = other.x - self.x;
      float dy = other.y - self.y;
      float dz = other.z - self.z;
      float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
      float pull = other.w * inverse * inverse * inverse;
      sum.x += dx * pull;
      sum.y += dy * pull;
      sum.z += dz * pull;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  accelerations[i] = sum;
}
