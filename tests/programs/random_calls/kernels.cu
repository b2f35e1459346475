// What calls.py can name in its calls. Each kernel takes a pointer and a count.
__device__ int variable[64];
__constant__ int constant[16];

extern "C" __global__ void fill(int* cells, unsigned count) {
  if (cells != nullptr && threadIdx.x < count) cells[threadIdx.x] = constant[threadIdx.x % 16];
}

extern "C" __global__ void idle(int*, unsigned) {}

extern "C" void callback() {}

extern "C" void* kernel(int i) { return reinterpret_cast<void*>(i == 0 ? fill : idle); }

extern "C" void* symbol(int i) { return i == 0 ? static_cast<void*>(variable) : constant; }
