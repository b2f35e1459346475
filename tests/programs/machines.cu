// Scenes that are right on one machine and wrong on another. The first argument chooses one.
#include <cstdio>
#include <cstring>

#ifdef NO_MANAGED  // For the probe of a real GPU, which may not be given managed memory.
int counter;
#else
__managed__ int counter;
#endif

__global__ void store(int* cell) { *cell = 1; }
__global__ void await(volatile int* flag) {
  while (*flag == 0) {
  }
}

struct Cells {
  int *used, *other;

  explicit Cells(size_t other_bytes = 4, unsigned flags = cudaMemAttachGlobal) {
    cudaMallocManaged(&used, 4);
    cudaMallocManaged(&other, other_bytes, flags);
  }
  ~Cells() {
    cudaFree(used);
    cudaFree(other);
  }
};

struct Stream {
  cudaStream_t handle;

  Stream() { cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking); }
  ~Stream() { cudaStreamDestroy(handle); }
  operator cudaStream_t() const { return handle; }
};

void list_devices() {
  int driver = 0, count = 0;
  cudaDriverGetVersion(&driver);
  printf("%d\n", driver);
  cudaGetDeviceCount(&count);
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, device);
    char address[16];
    cudaDeviceGetPCIBusId(address, sizeof address, device);
    int found = -1;
    cudaDeviceGetByPCIBusId(&found, address);
    printf("%d %s %s %02x %d\n", found, properties.name, address, properties.uuid.bytes[0] & 255,
           properties.concurrentManagedAccess);
  }
}

void launch() {
  int* cell = nullptr;
  cudaMalloc(&cell, 4);
  store<<<1, 1>>>(cell);
  puts(cudaGetErrorName(cudaGetLastError()));
  cudaFree(cell);
}

void leak() {
  int* cell;
  cudaMalloc(&cell, 4);
}

void future_ptx() {
#if CUDART_VERSION >= 12080
  cudaLibrary_t library;
  const char* text = ".version 9.1\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }";
  puts(cudaGetErrorName(cudaLibraryLoadData(&library, text, nullptr, nullptr, 0, nullptr, nullptr, 0)));
#endif
}

void prefetch() {
  const Cells cells;
#if CUDART_VERSION >= 13000
  const cudaMemLocation place = {cudaMemLocationTypeDevice, 0};
  puts(cudaGetErrorName(cudaMemPrefetchAsync(cells.used, 4, place, 0)));
#else
  const int place = 0;
  puts(cudaGetErrorName(cudaMemPrefetchAsync(cells.used, 4, place)));
#endif
  puts(cudaGetErrorName(cudaMemAdvise(cells.used, 4, cudaMemAdviseSetReadMostly, place)));
  puts(cudaGetErrorName(cudaMemAdvise(cells.used, 4, cudaMemAdviseSetPreferredLocation, place)));
}

void cooperative() {
  Cells cells;
  void* arguments[] = {&cells.used};
  puts(cudaGetErrorName(cudaLaunchCooperativeKernel(store, 1, 1, arguments)));
}

void pool() {
  int* cell = nullptr;
  puts(cudaGetErrorName(cudaMallocAsync(&cell, 4, nullptr)));
  cudaFreeAsync(cell, nullptr);
}

// These need concurrent managed access.

void touches_other_buffer() {
  const Cells cells(8 << 20);
  for (int round = 0; round < 3; ++round) {
    store<<<1, 1>>>(cells.used);
    cells.other[1 << 20] = round;
  }
}

void touches_variable() {
  const Cells cells;
  store<<<1, 1>>>(cells.used);
  counter = 1;
}

void waits_for_one_stream() {
  const Cells cells;
  const Stream first, second;
  store<<<1, 1, 0, first>>>(cells.used);
  store<<<1, 1, 0, second>>>(cells.other);
  cudaStreamSynchronize(first);
  printf("%d\n", *cells.used);
}

void touches_own_streams_buffer() {
  const Cells cells;
  const Stream stream;
  cudaStreamAttachMemAsync(stream, cells.other);
  store<<<1, 1, 0, stream>>>(cells.used);
  *cells.other = 1;
}

void signals_a_waiting_kernel() {
  const Cells cells;
  *cells.used = 0;
  await<<<1, 1>>>(cells.used);
  *static_cast<volatile int*>(cells.used) = 1;
}

/// Launches `store` from a graph with two branches, the second of which writes to `spare`.
void launch_graph(cudaStream_t stream, int* cell, int* spare) {
  const Stream branch;
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(branch, event);
  store<<<1, 1, 0, stream>>>(cell);
  store<<<1, 1, 0, branch>>>(spare);
  cudaEventRecord(event, branch);
  cudaStreamWaitEvent(stream, event);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaEventDestroy(event);
}

void touches_during_graph() {
  const Cells cells, spare;
  const Stream stream;
  launch_graph(stream, cells.used, spare.used);
  *cells.other = 1;
}

// These do not.

void waits_in_every_way() {
  const Cells cells(8 << 20), spare;
  const Stream stream;
  cudaEvent_t done;
  cudaEventCreate(&done);
  int copy = 0;
  for (int way = 0; way < 7; ++way) {
    store<<<1, 1, 0, way == 3 ? nullptr : stream.handle>>>(cells.other + (1 << 20));
    cudaEventRecord(done, stream);
    if (way == 0) cudaDeviceSynchronize();
    if (way == 1) cudaStreamSynchronize(stream);
    if (way == 2) cudaEventSynchronize(done);
    if (way == 3) cudaMemcpy(&copy, cells.used, 4, cudaMemcpyDeviceToHost);
    while (way == 4 && cudaStreamQuery(stream) != cudaSuccess) {
    }
    if (way == 5) cudaLaunchHostFunc(stream, [](void* cell) { *static_cast<int*>(cell) = 2; }, cells.used);
    if (way == 6) launch_graph(stream, cells.used, spare.used);
    if (way >= 5) cudaStreamSynchronize(stream);
    counter += cells.other[1 << 20];
    *cells.used = way;
  }
  cudaEventDestroy(done);
  printf("%d\n", counter);
}

void attaches_elsewhere() {
  const Cells for_host(4, cudaMemAttachHost), for_idle_stream;
  const Stream busy, idle;
  int* pinned;
  cudaMallocHost(&pinned, 4);
  cudaStreamAttachMemAsync(idle, for_idle_stream.other);
  cudaStreamSynchronize(idle);
  store<<<1, 1, 0, busy>>>(for_host.used);
  *for_host.other = *for_idle_stream.other = *pinned = 7;
  printf("%d\n", *for_host.other);
  cudaFreeHost(pinned);
}

int main(int, char** argv) {
#define SCENE(name) \
  if (strcmp(argv[1], #name) == 0) return name(), 0
  SCENE(list_devices);
  SCENE(launch);
  SCENE(leak);
  SCENE(future_ptx);
  SCENE(prefetch);
  SCENE(cooperative);
  SCENE(pool);
  SCENE(touches_other_buffer);
  SCENE(touches_variable);
  SCENE(waits_for_one_stream);
  SCENE(touches_own_streams_buffer);
  SCENE(signals_a_waiting_kernel);
  SCENE(touches_during_graph);
  SCENE(waits_in_every_way);
  SCENE(attaches_elsewhere);
  return 1;
}
