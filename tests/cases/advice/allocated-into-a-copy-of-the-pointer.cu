// A helper allocates into its by-value parameter, so the caller's pointer stays null.
// says: write through a null pointer
#include <cstdio>

__global__ void mark(int* flags) {
  flags[threadIdx.x] = 1;  // expect: invalid-address
}

#ifdef FIXED
void allocate(int*& flags) { cudaMalloc(&flags, 32 * sizeof(int)); }
#else
void allocate(int* flags) { cudaMalloc(&flags, 32 * sizeof(int)); }
#endif

int main() {
  int* flags = nullptr;
  allocate(flags);
  mark<<<1, 32>>>(flags);
  cudaFree(flags);
  puts("ok");
}
