// The twin of histogram.cu.
kernel void histogram(global uint* bins, global const uint* values) {
  local uint counts[256];
  int t = get_local_id(0);
  int first = get_group_id(0) * 4096;
  counts[t] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = t; i < 4096; i += 256) atomic_add(&counts[values[first + i] % 256], 1u);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[t], counts[t]);
}
