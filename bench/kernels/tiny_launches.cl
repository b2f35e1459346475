// The twin of tiny_launches.cu.
kernel void mix_in(global uint* state, int step) {
  int i = get_global_id(0);
  state[i] = state[i] * 31 + step;
}
