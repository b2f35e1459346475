struct Node {
  Node* next;
  long value;
};

__constant__ int factor;

extern "C" {
__global__ void scale(int* data) { data[threadIdx.x] *= factor; }
__global__ void walk(const Node* node, long* sum) {
  for (*sum = 0; node != nullptr; node = node->next) *sum += node->value;
}
__global__ void fill(int* begin, int* end) {
  for (int* at = begin + threadIdx.x; at < end; at += blockDim.x) *at = 7;
}
__global__ void point(int** out, int* to) { *out = to + 1; }
__global__ void take_tickets(int* count, int* tickets) { tickets[threadIdx.x] = 10 * atomicAdd(count, 1) + threadIdx.x; }
__global__ void add_floats(float* total) { atomicAdd(total, 0.25f); }
__global__ void set_float(float* value) { *value = 1; }
__global__ void take(int** out) { *(*out = static_cast<int*>(malloc(4))) = 5; }
__global__ void give_back(int** in, int* value) {
  *value = **in;
  free(*in);
}
__global__ void wait_for(volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void fetch(cudaTextureObject_t texture, float* out) { *out = tex1Dfetch<float>(texture, 0); }
}
