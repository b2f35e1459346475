// The twin of scan.cu.
kernel void scan_blocks(global uint* out, global uint* totals, global const uint* in, int n) {
  local uint sums[2][256];
  int t = get_local_id(0);
  int i = get_global_id(0);
  int from = 0;
  sums[from][t] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int reach = 1; reach < 256; reach *= 2) {
    sums[1 - from][t] = sums[from][t] + (t >= reach ? sums[from][t - reach] : 0);
    from = 1 - from;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < n) out[i] = sums[from][t];
  if (t == 255) totals[get_group_id(0)] = sums[from][t];
}

kernel void add_earlier_blocks(global uint* out, global const uint* scanned_totals, int n) {
  int i = get_global_id(0);
  if (get_group_id(0) > 0 && i < n) out[i] += scanned_totals[get_group_id(0) - 1];
}
