// One mistake in host code for each function here; the argument names the one to make.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

__device__ int table[8];
int host_table[8];

__global__ void store(int* cells) { cells[threadIdx.x] = 1; }

__global__ void hungry(volatile float* values) {
  float kept[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) kept[i] = values[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) values[i] = kept[99 - i];
}

struct Buffer {
  explicit Buffer(size_t bytes = 4096) { cudaMalloc(&cells, bytes), cudaMemset(cells, 0, bytes); }
  ~Buffer() { cudaFree(cells); }
  int* cells = nullptr;
};

void swapped_copy() {
  Buffer device;
  cudaMemcpy(host_table, device.cells, sizeof host_table, cudaMemcpyHostToDevice);
}

void direction_says_host() {
  Buffer from, to;
  cudaMemcpy(to.cells, from.cells, 64, cudaMemcpyHostToDevice);
}

void short_heap_buffer() {
  Buffer device;
  std::vector<char> host(1024), neighbour(1024, 7);
  cudaMemcpy(host.data(), device.cells, 4096, cudaMemcpyDeviceToHost);
  if (neighbour != std::vector<char>(1024, 7)) abort();
}

void short_large_buffer() {
  Buffer device(4 << 20);
  std::vector<char> host(1 << 20);
  cudaMemcpy(device.cells, host.data(), 4 << 20, cudaMemcpyHostToDevice);
}

void short_stack_buffer() {
  Buffer device;
  int host[16];
  cudaMemcpy(host, device.cells, 1024, cudaMemcpyDeviceToHost);
}

void short_global_buffer() {
  Buffer device;
  cudaMemcpy(device.cells, host_table, sizeof host_table + 1, cudaMemcpyHostToDevice);
}

void read_only_destination() {
  Buffer device;
  void* page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cudaMemcpy(page, device.cells, 8, cudaMemcpyDeviceToHost);
}

void symbol_as_pointer() { cudaMemcpy(table, host_table, sizeof host_table, cudaMemcpyHostToDevice); }

void symbol_in_quotes() { cudaMemcpyToSymbol("table", host_table, sizeof host_table); }

void pitch_in_elements() {
  Buffer device;
  cudaMemcpy2D(device.cells, 512, host_table, 4, 16, 2, cudaMemcpyHostToDevice);
}

void copy_after_free() {
  int* cells = Buffer().cells;
  cudaMemcpy(cells, host_table, 4, cudaMemcpyHostToDevice);
}

void managed_after_free() {
  int* cells;
  cudaMallocManaged(&cells, 64);
  cudaFree(cells);
  cells[1] = 1;
}

void access_beside_own_handler() {
  Buffer device;
  signal(SIGSEGV, [](int) { puts("handled"), exit(1); });
  device.cells[3] = 1;
}

void pinned_to_free() {
  int* cells;
  cudaMallocHost(&cells, 64);
  free(cells);
}

void device_to_delete() {
  int* cells;
  cudaMalloc(&cells, 64);
  delete[] cells;
}

void interior_free() {
  int* cells;
  cudaMalloc(&cells, 64);
  cudaFree(cells + 1);
}

void free_after_reset() {
  Buffer device;
  cudaDeviceReset();
}

void null_from_failed_allocation() {
  int* cells;
  cudaMalloc(&cells, size_t{100} << 30);
  cudaMemset(cells, 0, 64);
  store<<<1, 1>>>(cells);
  cudaDeviceSynchronize();
}

void allocation_as_probe() {
  int* cells;
  if (cudaMalloc(&cells, size_t{100} << 30) != cudaSuccess) Buffer smaller;
}

void empty_grid() { store<<<100 / 256, 256>>>(nullptr); }

void too_many_registers() { hungry<<<1, 1024>>>(nullptr); }

void stream_of_other_device() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaSetDevice(1);
  Buffer device;
  store<<<1, 1, 0, stream>>>(device.cells);
}

void event_destroyed_twice() {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventDestroy(event);
  cudaEventDestroy(event);
}

void use_after_fork() {
  Buffer device;
  if (fork() == 0) cudaMemset(device.cells, 0, 4), _exit(0);
  wait(nullptr);
}

void failure_in_a_loop() {
  for (int i = 0; i < 20000; ++i) cudaSetDevice(2 + i);
}

void graph_moved_into_itself() {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphCreate(&graph, 0);
  cudaGraphNodeParams child{cudaGraphNodeTypeGraph};
  child.graph = {graph, cudaGraphChildGraphOwnershipMove};
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &child);
  cudaGraphDestroy(graph);
}

void graph_of_unloaded_kernel() {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  cudaLibraryLoadData(&library, ".version 8.0\n.target sm_90\n.address_size 64\n.entry idle() { ret; }", {}, {}, 0, {}, {}, 0);
  cudaLibraryGetKernel(&kernel, library, "idle");
  cudaGraphCreate(&graph, 0);
  const cudaKernelNodeParams launch{kernel};
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
  cudaGraphInstantiate(&executable, graph);
  cudaLibraryUnload(library);
  cudaGraphLaunch(executable, nullptr);
}

void garbage_height() {
  static char to[64], from[64];
  cudaMemcpy2D(to, 8, from, 8, 8, size_t{1} << 50, cudaMemcpyHostToHost);
}

void null_kernel_handle() { cudaGetKernel(nullptr, reinterpret_cast<void*>(null_kernel_handle)); }

void null_graph_attribute() { cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, nullptr); }

void leak(size_t bytes) {
  int* cells;
  cudaMalloc(&cells, bytes);
}

void leaks_through_one_helper() {
  for (int round = 0; round < 3; ++round) {
    leak(100);
    leak(1000);
  }
}

void leaks_on_one_line() { leak(100), leak(200); }

void unsupported_call() {
  Buffer device;
  cudaIpcMemHandle_t handle;
  if (cudaIpcGetMemHandle(&handle, device.cells) != cudaErrorNotSupported) abort();
}

int main(int, char** arguments) {
#define MISTAKE(name) {#name, name}
  const std::map<std::string, void (*)()> mistakes{
      MISTAKE(swapped_copy),          MISTAKE(direction_says_host),    MISTAKE(short_heap_buffer),
      MISTAKE(short_large_buffer),    MISTAKE(short_stack_buffer),     MISTAKE(short_global_buffer),
      MISTAKE(read_only_destination), MISTAKE(symbol_as_pointer),      MISTAKE(symbol_in_quotes),
      MISTAKE(pitch_in_elements),     MISTAKE(copy_after_free),        MISTAKE(managed_after_free),
      MISTAKE(pinned_to_free),        MISTAKE(device_to_delete),       MISTAKE(access_beside_own_handler),
      MISTAKE(interior_free),         MISTAKE(free_after_reset),       MISTAKE(null_from_failed_allocation),
      MISTAKE(allocation_as_probe),   MISTAKE(empty_grid),             MISTAKE(too_many_registers),
      MISTAKE(event_destroyed_twice), MISTAKE(stream_of_other_device), MISTAKE(use_after_fork),
      MISTAKE(failure_in_a_loop),     MISTAKE(unsupported_call),       MISTAKE(leaks_through_one_helper),
      MISTAKE(leaks_on_one_line),     MISTAKE(graph_moved_into_itself), MISTAKE(null_kernel_handle),
      MISTAKE(null_graph_attribute),  MISTAKE(graph_of_unloaded_kernel), MISTAKE(garbage_height)};
  mistakes.at(arguments[1])();
}
