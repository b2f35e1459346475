// The twin of convolve.cu.
kernel void convolve(global float* out, global const float* in, global const float* weights, int width, int height) {
  local float tile[20][20];
  int left = get_group_id(0) * 16;
  int top = get_group_id(1) * 16;
  for (int y = get_local_id(1); y < 20; y += 16) {
    for (int x = get_local_id(0); x < 20; x += 16) {
      int row = min(max(top + y - 2, 0), height - 1);
      int column = min(max(left + x - 2, 0), width - 1);
      tile[y][x] = in[row * width + column];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  int x = get_local_id(0);
  int y = get_local_id(1);
  float sum = 0.0f;
  for (int dy = 0; dy < 5; ++dy) {
    for (int dx = 0; dx < 5; ++dx) sum += weights[dy * 5 + dx] * tile[y + dy][x + dx];
  }
  out[(top + y) * width + left + x] = sum;
}
