// The twin of transpose.cu.
kernel void transpose(global float* out, global const float* in, int width, int height) {
  local float tile[32][33];
  int x = get_local_id(0);
  int left = get_group_id(0) * 32;
  int top = get_group_id(1) * 32;
  for (int y = get_local_id(1); y < 32; y += 8) tile[y][x] = in[(top + y) * width + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int y = get_local_id(1); y < 32; y += 8) out[(left + y) * height + top + x] = tile[x][y];
}
