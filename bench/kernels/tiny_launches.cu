// So little work that the cost of a launch is all there is. The result depends on the order of the launches.
__global__ void mix_in(unsigned* state, int step) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  state[i] = state[i] * 31 + step;
}
