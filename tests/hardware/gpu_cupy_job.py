"""A job that goes wrong after thousands of good launches."""

import cupy

lookup = cupy.RawKernel(
    r"""
extern "C" __global__ void lookup(const float* table, const int* ids, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = table[ids[i]];  // lookup
}""",
    "lookup",
)

N = 10_000
table = cupy.linspace(0, 1, 5000, dtype=cupy.float32)
total = cupy.zeros(N, cupy.float32)
for step in range(1500):
    ids = (cupy.arange(N, dtype=cupy.int32) * step) % 5000
    if step == 1200:
        ids[4321] = 2_000_000_000
    out = cupy.empty(N, cupy.float32)
    lookup(((N + 255) // 256,), (256,), (table, ids, out, N))
    total += out
print(total.sum())
