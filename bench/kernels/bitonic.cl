// The twin of bitonic.cu.
kernel void bitonic_step(global uint* keys, int run, int gap) {
  int pair = get_global_id(0);
  int i = 2 * pair - (pair & (gap - 1));
  uint a = keys[i];
  uint b = keys[i + gap];
  if ((a > b) == ((i & run) == 0)) {
    keys[i] = b;
    keys[i + gap] = a;
  }
}

kernel void bitonic_finish(global uint* keys, int run, int first_gap) {
  local uint tile[512];
  int t = get_local_id(0);
  int first = get_group_id(0) * 512;
  tile[t] = keys[first + t];
  tile[t + 256] = keys[first + t + 256];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int gap = first_gap; gap > 0; gap /= 2) {
    int i = 2 * t - (t & (gap - 1));
    uint a = tile[i];
    uint b = tile[i + gap];
    if ((a > b) == (((first + i) & run) == 0)) {
      tile[i] = b;
      tile[i + gap] = a;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  keys[first + t] = tile[t];
  keys[first + t + 256] = tile[t + 256];
}

kernel void copy_keys(global uint* to, global const uint* from) {
  int i = get_global_id(0);
  to[i] = from[i];
}
