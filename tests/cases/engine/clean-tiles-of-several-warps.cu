// Tiles of more than a warp meet at barriers in the shared memory that the GPU reserves.
// also: -G
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cstdio>
namespace cg = cooperative_groups;
__global__ void sumTiles(int* out) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  int sum = cg::reduce(tile, int(threadIdx.x), cg::plus<int>());
  tile.sync();
  if (tile.thread_rank() == 0) out[tile.meta_group_rank()] = sum;
}
int main() {
  int result[64] = {}, *out;
  cudaMalloc(&out, sizeof result);
  cudaMemset(out, 0, sizeof result);
  sumTiles<<<1, 128>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool good = true;
  for (int t = 0; t < 64; ++t) good &= result[t] == (t == 0 ? 2016 : t == 1 ? 6112 : 0);
  puts(good ? "ok" : "wrong");
  return !good;
}
