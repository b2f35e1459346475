// The twin of triad.cu.
kernel void triad(global float* a, global const float* b, global const float* c, float factor, int n) {
  int i = get_global_id(0);
  if (i < n) a[i] = b[i] + factor * c[i];
}
