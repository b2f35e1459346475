// The twin of mandelbrot.cu.
kernel void mandelbrot(global uint* counts, int width, float step_x, float step_y, int limit) {
  int column = get_global_id(0);
  int row = get_global_id(1);
  float cx = fma((float)column, step_x, -2.0f);
  float cy = fma((float)row, step_y, -1.25f);
  float x = 0.0f;
  float y = 0.0f;
  int count = 0;
  while (count < limit && fma(x, x, y * y) < 4.0f) {
    float next_x = fma(x, x, fma(-y, y, cx));
    y = fma(2.0f * x, y, cy);
    x = next_x;
    ++count;
  }
  counts[row * width + column] = count;
}
