// A loop whose length differs from lane to lane. The iteration is chaotic, so fused operations are spelled out:
// otherwise each compiler would round in its own way.
__global__ void mandelbrot(unsigned* counts, int width, float step_x, float step_y, int limit) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  float cx = fmaf((float)column, step_x, -2.0f);
  float cy = fmaf((float)row, step_y, -1.25f);
  float x = 0.0f;
  float y = 0.0f;
  int count = 0;
  while (count < limit && fmaf(x, x, y * y) < 4.0f) {
    float next_x = fmaf(x, x, fmaf(-y, y, cx));
    y = fmaf(2.0f * x, y, cy);
    x = next_x;
    ++count;
  }
  counts[row * width + column] = count;
}
