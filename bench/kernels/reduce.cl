// The twin of reduce.cu.
kernel void reduce(global uint* sums, global const uint* in, int n) {
  local uint partial[256];
  int t = get_local_id(0);
  int i = get_global_id(0);
  partial[t] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int half_width = get_local_size(0) / 2; half_width > 0; half_width /= 2) {
    if (t < half_width) partial[t] += partial[t + half_width];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) sums[get_group_id(0)] = partial[0];
}
