// The twin of jacobi.cu.
kernel void jacobi(global float* out, global const float* in, int width, int height) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  int i = y * width + x;
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
    out[i] = in[i];
  } else {
    out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
  }
}
