// Programs for `warpsan gpu` on a real GPU. The argument names the scene; gpu_probe.py says what each must give.
#include <cassert>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>
#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#endif

constexpr int kCount = 256;

__constant__ int stride;
__device__ int calls;

struct Node {
  Node* next;
  int value;
};

__global__ void gather(const int* table, const int* index, int* out) {
  out[threadIdx.x] = table[index[threadIdx.x]];  // gather
}

__global__ void strided(int* data) {
  if (threadIdx.x == 0) ++calls;
  data[threadIdx.x * stride] = 1;  // strided
}

__global__ void walk(const Node* node, int* sum) {
  for (*sum = 0; node != nullptr; node = node->next) *sum += node->value;  // walk
}

__global__ void require_small(const int* data) {
  assert(data[threadIdx.x] < 100);  // require_small
}

__global__ void count_racily(int* total) {
  *total += 1;  // count_racily
}

__global__ void sum_floats(float* total) { atomicAdd(total, 1.0f / (1 + blockIdx.x * blockDim.x + threadIdx.x)); }

__global__ void compact(int* count, int* kept, int* slot_of) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 3 == 0) kept[slot_of[i] = atomicAdd(count, 1)] = i;
}

__global__ void from_fresh_shared(int* out) {
  __shared__ int scratch[kCount];
  if (threadIdx.x > kCount) scratch[0] = 0;
  __syncthreads();
  out[threadIdx.x] = scratch[threadIdx.x] + 1;  // from_fresh_shared
}

__global__ void divide(int* data) {
  data[threadIdx.x] = 1000 / data[threadIdx.x];  // divide
}

__global__ void fill(int* begin, int* end, int** last) {
  for (int* at = begin + threadIdx.x; at < end; at += blockDim.x) *at = 7;
  if (threadIdx.x == 0) *last = begin + 5;
}

__global__ void remember(int* out) {
  static int times;
  *out = ++times + calls;  // remember
}

__global__ void shift(int* data, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= count) data[i] = i;  // shift
}

__global__ void churn(float* data, int rounds) {
  float value = data[threadIdx.x];
  for (int i = 0; i < rounds; ++i) value = value * 0.999f + 1;
  data[threadIdx.x] = value;
}

template <typename T>
T* on_gpu(const std::vector<T>& values) {
  T* copy;
  cudaMalloc(&copy, values.size() * sizeof(T));
  cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return copy;
}

int* zeros(int count = kCount) { return on_gpu(std::vector<int>(count)); }

void far_index() {
  int *table, *index = zeros(), *out = zeros();
  cudaMalloc(&table, kCount * sizeof(int));
  cudaMemset(table, 0, kCount * sizeof(int));
  for (int step = 0; step < 3000; ++step) {
    const int wild = 1 << 29;
    if (step == 2500) cudaMemcpy(index + 77, &wild, sizeof wild, cudaMemcpyHostToDevice);
    gather<<<1, kCount>>>(table, index, out);
  }
  cudaDeviceSynchronize();
}

void host_pointer() {
  std::vector<int> table(kCount);
  gather<<<1, kCount>>>(table.data(), zeros(), zeros());
}

void freed() {
  int* table;
  cudaMalloc(&table, 64 << 20);
  int *index = zeros(), *out = zeros();
  gather<<<1, kCount>>>(index, index, out);
  cudaFree(table);
  gather<<<1, kCount>>>(table, index, out);
}

void reset() {
  int* data = zeros();
  cudaDeviceReset();
  remember<<<1, 1>>>(data);
}

void variable() {
  int* data = zeros();
  for (const int value : {1, 1 << 22}) {
    cudaMemcpyToSymbol(stride, &value, sizeof value);
    strided<<<1, kCount>>>(data);
  }
}

Node* list_ending_in(Node* end) {
  for (int i = 0; i < 3; ++i) end = on_gpu(std::vector{Node{end, i}});
  return end;
}

void list() { walk<<<1, 1>>>(list_ending_in(reinterpret_cast<Node*>(reinterpret_cast<char*>(zeros()) + 4)), zeros()); }

void assertion() {
  std::vector<int> values(kCount);
  values[40] = 100;
  require_small<<<1, kCount>>>(on_gpu(values));
}

void in_graph(int last_index) {
  int *table = zeros(), *index = zeros(), *out = zeros(), *staged;
  cudaMallocHost(&staged, sizeof(int));
  *staged = last_index;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(table, 1, kCount * sizeof(int), stream);
  shift<<<1, kCount, 0, stream>>>(index, kCount - 1);
  cudaMemcpyAsync(index + 9, staged, sizeof(int), cudaMemcpyHostToDevice, stream);
  gather<<<1, kCount, 0, stream>>>(table, index, out);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
}

void graph() { in_graph(1 << 29); }
void race() { count_racily<<<8, kCount>>>(zeros(1)); }
void fresh_shared() { from_fresh_shared<<<1, kCount>>>(zeros()); }
void by_zero() { divide<<<1, kCount>>>(zeros()); }
void rounding() { sum_floats<<<64, kCount>>>(on_gpu(std::vector{0.0f})); }
void order() { compact<<<16, kCount>>>(zeros(1), zeros(16 * kCount), zeros(16 * kCount)); }
void one_past() { shift<<<40, kCount>>>(zeros(10'000), 10'000); }

void unwritten() {
  int* index;
  cudaMalloc(&index, kCount * sizeof(int));
  require_small<<<1, kCount>>>(index);
}

void correct() {
  int *first = zeros(), *second = zeros();
  fill<<<1, 32>>>(first, first + kCount, reinterpret_cast<int**>(second));
  walk<<<1, 1>>>(list_ending_in(nullptr), first);
  strided<<<1, 1>>>(first);
  for (int i = 0; i < 3; ++i) remember<<<1, 1>>>(first);
  in_graph(3);
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) threads.emplace_back([] { gather<<<1, kCount, 0, cudaStreamPerThread>>>(zeros(), zeros(), zeros()); });
}

void bad_calls() {
  cudaSetDevice(99);
  int *twice, *leaked;
  cudaMalloc(&twice, 40);
  cudaMalloc(&leaked, 400);
  cudaFree(twice);
  cudaFree(twice);
  shift<<<1, 2048>>>(leaked, 1);
  cudaMemset(leaked, 0, 1 << 30);
  exit(0);
}

#ifdef WITH_CUBLAS
void in_cublas() {
  cublasHandle_t handle;
  cublasCreate(&handle);
  const float two = 2;
  float* data = on_gpu(std::vector<float>(kCount));
  cublasSscal(handle, kCount, &two, data, 1);
  cublasSscal(handle, 1 << 30, &two, data, 1);
  cudaDeviceSynchronize();
}
#endif

/// Prints the microseconds that a launch takes.
void time_launches(int launches, int rounds) {
  float* data = on_gpu(std::vector<float>(kCount));
  churn<<<1, kCount>>>(data, rounds);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) churn<<<1, kCount>>>(data, rounds);
  cudaDeviceSynchronize();
  printf("%.2f\n", std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / launches);
}

int main(int count, char** words) {
#define SCENE(name) \
  if (strcmp(words[1], #name) == 0) name()
  SCENE(far_index);
  SCENE(host_pointer);
  SCENE(freed);
  SCENE(reset);
  SCENE(variable);
  SCENE(list);
  SCENE(assertion);
  SCENE(graph);
  SCENE(race);
  SCENE(fresh_shared);
  SCENE(by_zero);
  SCENE(rounding);
  SCENE(order);
  SCENE(one_past);
  SCENE(unwritten);
  SCENE(correct);
  SCENE(bad_calls);
#ifdef WITH_CUBLAS
  SCENE(in_cublas);
#endif
  if (count == 4) time_launches(atoi(words[2]), atoi(words[3]));
  cudaDeviceSynchronize();
  cudaDeviceReset();
}
