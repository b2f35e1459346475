// Compiled to PTX by compiled_test.cpp, which knows these line numbers.
struct Pair {
  float x;
  double y;
};
typedef short Row[3];

__device__ __forceinline__ int inner(int k) {
  int scratch[200];
  for (int i = 0; i < 200; ++i) scratch[i] = i * k;
  asm volatile("pmevent 1;");
  return scratch[k];
}

__device__ __forceinline__ int outer(int k) {
  const int first = inner(k);
  return first + inner(k + 1);
}

extern "C" __global__ void kernel(float* out, int n) {
  const Row rows[2] = {{1, 2, 3}, {4, 5, static_cast<short>(n)}};
  Pair pairs[5];
  float sum = out[1] + rows[n][n];
  pairs[n].x = sum;
  out[0] = pairs[1].x + outer(n);
  asm volatile("pmevent 2;");
}
