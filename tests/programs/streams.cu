// Correct programs that use streams, graphs and flags. `streams NAME` runs one, and prints how many waits it has.
// `streams NAME N` leaves out its Nth wait, from 0: every one of them is needed.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cuda/atomic>
#include <map>
#include <string>
#include <thread>
#include <vector>

static int left_out = -1;
static std::map<int, int> waits;  // The number of each, by its line.
#define WAIT(...) \
  if (waits.try_emplace(__LINE__, waits.size()).first->second != left_out) __VA_ARGS__

#define REQUIRE(...) \
  if (!(__VA_ARGS__)) printf("wrong at line %d\n", __LINE__)

constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);
constexpr auto kAny = cudaMemcpyDefault;

__global__ void fill(int* to, int value, int stride = 1) { to[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = value; }
__global__ void add(int* to, const int* a, const int* b) { to[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }
__global__ void count(int* counter) { atomicAdd(counter, 1); }
__global__ void set_bytes(char* to, int stride) { to[threadIdx.x * stride] = 1; }
__constant__ int factor;
__global__ void scale(int* cells) { cells[threadIdx.x] *= factor; }

__global__ void relax(int* changed, int round) {
  if (round < 3) *changed = 1;
}

/// Reads the first `bytes` of 16.
__global__ void copy_some(int* to, const int* from, int bytes) {
  __shared__ __align__(16) int tile[4];
  const unsigned address = __cvta_generic_to_shared(tile);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(address), "l"(from), "r"(bytes)
               : "memory");
  *to = tile[0];
}

__global__ void publish(int* data, int value, volatile int* flag) {
  *data = value;
  __threadfence_system();
  *flag = 1;
}

__global__ void consume(volatile int* flag, const volatile int* data, int* result) {
  while (*flag == 0) {
  }
  __threadfence_system();
  *result = *data;
}

__global__ void consume_in_time(volatile int* flag, int* result) {
  const long long start = clock64();
  while (*flag == 0 && clock64() - start < 600'000'000'000) {
  }
  *result = *flag;
}

/// Takes every other turn.
__global__ void play(int* turn, int* score, int first, int turns) {
  cuda::atomic_ref<int> now(*turn);
  for (int mine = first; mine < turns; mine += 2) {
    while (now.load(cuda::memory_order_acquire) != mine) {
    }
    ++*score;
    now.store(mine + 1, cuda::memory_order_release);
  }
}

static int* device_cells(size_t bytes = kBytes) {
  int* cells;
  cudaMalloc(&cells, bytes);
  cudaMemset(cells, 0, bytes);
  cudaDeviceSynchronize();
  return cells;
}

static int* host_cells(size_t bytes = kBytes, bool is_managed = false) {
  int* cells;
  is_managed ? cudaMallocManaged(&cells, bytes) : cudaMallocHost(&cells, bytes);
  memset(cells, 0, bytes);
  return cells;
}

static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

static cudaEvent_t record(cudaStream_t stream) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, stream);
  return event;
}

static int fetch(const int* cell) {
  int value;
  cudaMemcpy(&value, cell, sizeof value, kAny);
  return value;
}

static int peek(const volatile int* cell) { return *cell; }

static void pipeline() {
  const cudaStream_t up = new_stream(), compute = new_stream(), down = new_stream();
  int *input = host_cells(), *output = host_cells(), *a = device_cells(), *b = device_cells();
  cudaEvent_t uploaded = record(up), computed = record(compute), downloaded = record(down);
  for (int round = 1; round <= 3; ++round) {
    WAIT(cudaEventSynchronize(uploaded));
    input[5] = round;
    WAIT(cudaStreamWaitEvent(up, computed));
    cudaMemcpyAsync(a, input, kBytes, kAny, up);
    uploaded = record(up);
    WAIT(cudaStreamWaitEvent(compute, uploaded));
    WAIT(cudaStreamWaitEvent(compute, downloaded));
    add<<<1, kCount, 0, compute>>>(b, a, a);
    computed = record(compute);
    WAIT(cudaStreamWaitEvent(down, computed));
    cudaMemcpyAsync(output, b, kBytes, kAny, down);
    downloaded = record(down);
  }
  WAIT(cudaStreamSynchronize(down));
  REQUIRE(output[5] == 6);
}

static void diamond(cudaStream_t trunk, cudaStream_t branch, int* a, int* b, int* c) {
  fill<<<1, kCount, 0, trunk>>>(a, 1);
  cudaStreamWaitEvent(branch, record(trunk));
  add<<<1, kCount, 0, branch>>>(b, a, a);
  add<<<1, kCount, 0, trunk>>>(c, a, a);
  WAIT(cudaStreamWaitEvent(trunk, record(branch)));
  add<<<1, kCount, 0, trunk>>>(c, b, c);
  WAIT(cudaStreamWaitEvent(branch, record(trunk)));
  cudaMemsetAsync(b, 0, kBytes, branch);
  cudaStreamWaitEvent(trunk, record(branch));
}

static void captured() {
  const cudaStream_t trunk = new_stream(), branch = new_stream();
  int *a = device_cells(), *b = device_cells(), *c = device_cells();
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal);
  diamond(trunk, branch, a, b, c);
  cudaStreamEndCapture(trunk, &graph);
  cudaGraphInstantiate(&exec, graph, 0);
  REQUIRE(fetch(c) == 0);
  cudaGraphLaunch(exec, trunk);
  cudaGraphLaunch(exec, branch);  // The launches of one executable take turns.
  WAIT(cudaStreamSynchronize(branch));
  REQUIRE(fetch(c) == 4);
}

static void built_graph() {
  int *a = device_cells(), *b = device_cells(), *result = host_cells();
  cudaGraph_t graph, inner;
  cudaGraphCreate(&graph, 0);
  cudaGraphCreate(&inner, 0);
  cudaGraphNode_t set, sum, child, copy, report;
  const cudaMemsetParams threes = {a, 0, 3, 4, kCount, 1};
  void* arguments[] = {&b, &a, &a};
  const cudaKernelNodeParams kernel = {(void*)add, 1, kCount, 0, arguments};
  const cudaHostNodeParams host = {[](void* cells) { ++*(int*)cells; }, result};
  cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &threes);
  cudaGraphAddKernelNode(&sum, inner, nullptr, 0, &kernel);
  cudaGraphAddChildGraphNode(&child, graph, nullptr, 0, inner);
  cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, result, b, kBytes, kAny);
  cudaGraphAddHostNode(&report, graph, nullptr, 0, &host);
  const auto depend = [&](cudaGraphNode_t from, cudaGraphNode_t to) {
#if CUDART_VERSION >= 13000
    cudaGraphAddDependencies(graph, &from, &to, nullptr, 1);
#else
    cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
  };
  WAIT(depend(set, child));
  WAIT(depend(child, copy));
  WAIT(depend(copy, report));
  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph, 0);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(exec, 0);
  cudaDeviceSynchronize();
  REQUIRE(result[0] == 7 && result[1] == 6);
}

static void default_stream() {
  int *large = device_cells(1 << 22), *a = device_cells(), values[kCount] = {7};
  fill<<<4096, 256>>>(large, 2);
  WAIT(cudaDeviceSynchronize());
  const cudaStream_t late = new_stream(), blocking = new_stream(cudaStreamDefault);
  cudaMemsetAsync(large + (1 << 19), 0, 1 << 17, late);
  cudaMemset(a, 0, kBytes);
  WAIT(cudaStreamSynchronize(0));
  fill<<<1, kCount, 0, late>>>(a, 1);
  WAIT(while (cudaStreamQuery(late) != cudaSuccess){});
  cudaMemcpy(a, values, kBytes, kAny);
  add<<<1, kCount, 0, blocking>>>(a, a, a);
  cudaMemcpyToSymbol(factor, values, sizeof(int));
  WAIT(cudaFree(large));
  scale<<<1, kCount, 0, late>>>(a);
  WAIT(cudaStreamWaitEvent(0, record(late)));
  REQUIRE(fetch(a) == 98);
}

static void pool() {
  const cudaStream_t first = new_stream(), second = new_stream();
  int *a, *b;
  cudaMallocAsync(&a, kBytes, first);
  WAIT(cudaStreamWaitEvent(second, record(first)));
  fill<<<1, kCount, 0, second>>>(a, 1);
  WAIT(cudaStreamWaitEvent(first, record(second)));
  cudaFreeAsync(a, first);
  cudaMallocAsync(&b, kBytes, first);
  fill<<<1, kCount, 0, first>>>(b, 1);
  WAIT(cudaStreamSynchronize(first));
  cudaFree(b);
}

static void threads_and_devices() {
  int *shared = host_cells(kBytes, true), *a = device_cells();
  std::thread([&] {
    fill<<<1, kCount, 0, cudaStreamPerThread>>>(a, 3);
    WAIT(cudaStreamSynchronize(cudaStreamPerThread));
  }).join();
  add<<<1, kCount, 0, cudaStreamPerThread>>>(shared, a, a);
  const cudaEvent_t added = record(cudaStreamPerThread);
  cudaSetDevice(1);
  WAIT(cudaStreamWaitEvent(0, added));
  add<<<1, kCount>>>(shared, shared, shared);
  WAIT(cudaDeviceSynchronize());
  REQUIRE(shared[0] == 12);
  cudaDeviceReset();
  cudaSetDevice(0);
}

/// A copy between devices takes turns with all the work of both, unless it is Async.
static void copy_between_devices() {
  int *a = device_cells(), *result = host_cells();
  const cudaStream_t here = new_stream();
  cudaSetDevice(1);
  int* b = device_cells();
  const cudaStream_t there = new_stream();
  cudaSetDevice(0);
  fill<<<1, kCount, 0, here>>>(a, 4);
  cudaMemcpyPeer(b, 1, a, 0, kBytes);
  cudaSetDevice(1);
  add<<<1, kCount, 0, there>>>(b, b, b);
  WAIT(cudaStreamSynchronize(there));
  cudaMemcpyPeerAsync(a, 0, b, 1, kBytes, 0);
  cudaMemcpy(result, a, kBytes, kAny);
  REQUIRE(result[5] == 8);
  cudaDeviceReset();
  cudaSetDevice(0);
}

static void synchronous_memory_operations() {
  int *a = device_cells(), *b = device_cells();
  const cudaStream_t stream = new_stream();
  constexpr unsigned kSyncMemops = 0x80;
  WAIT(cudaSetDeviceFlags(kSyncMemops));
  cudaMemset(a, 1, kBytes);
  cudaMemcpyAsync(b, a, kBytes, kAny, stream);
  cudaDeviceSynchronize();
}

static void prefetch_in_default_stream() {
  int* cells = host_cells(kBytes, true);
  const cudaStream_t first = new_stream(cudaStreamDefault), second = new_stream(cudaStreamDefault);
  fill<<<1, kCount, 0, first>>>(cells, 1);
#if CUDART_VERSION >= 13000
  WAIT(cudaMemPrefetchAsync(cells, kBytes, {cudaMemLocationTypeDevice, 0}, 0));
#else
  WAIT(cudaMemPrefetchAsync(cells, kBytes, 0));
#endif
  fill<<<1, kCount, 0, second>>>(cells, 2);
}

static void halves_of_a_page() {
  const cudaStream_t first = new_stream(), second = new_stream();
  int* cells = host_cells(2 * kBytes, true);
  fill<<<1, kCount, 0, first>>>(cells, 1, 2);
  fill<<<1, kCount, 0, second>>>(cells + 1, 2, 2);
  WAIT(cudaStreamSynchronize(first));
  for (int i = 0; i < kCount; ++i) REQUIRE(peek(cells + 2 * i) == 1);
  WAIT(cudaStreamSynchronize(second));
  REQUIRE(peek(cells + 1) == 2);
  add<<<1, kCount, 0, first>>>(device_cells(), cells, cells);
  REQUIRE(peek(cells) == 1);
  WAIT(cudaStreamSynchronize(first));
  cells[0] = 0;
  // This must not crawl.
  fill<<<1, kCount, 0, first>>>(cells, 1);
  for (int i = 0; i < 10'000'000; ++i) ++*(volatile int*)(cells + kCount);
}

static void threads_share_pages() {
  int* all = host_cells(4 * kBytes, true);
  std::vector<std::thread> threads;
  for (int* cells = all; cells < all + 4 * kCount; cells += kCount) {
    threads.emplace_back([cells] {
      const cudaStream_t stream = new_stream();
      for (int round = 0; round < 300; ++round) {
        cells[round % kCount] = round;
        add<<<1, kCount, 0, stream>>>(cells, cells, cells);
        std::this_thread::yield();
        cudaStreamSynchronize(stream);
        REQUIRE(peek(cells + round % kCount) == 2 * round);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

static void files() {
  const cudaStream_t stream = new_stream();
  int *staging = host_cells(2 * kBytes), *a = device_cells();
  const int zeros = open("/dev/zero", O_RDONLY);
  FILE* sink = fopen("/dev/null", "w");
  setbuf(sink, nullptr);
  cudaMemcpyAsync(a, staging, kBytes, kAny, stream);
  REQUIRE(read(zeros, staging + kCount, kBytes) == kBytes);
  WAIT(cudaStreamSynchronize(stream));
  REQUIRE(read(zeros, staging, kBytes) == kBytes);
  cudaMemcpyAsync(staging, a, kBytes, kAny, stream);
  REQUIRE(fwrite(staging + kCount, 1, kBytes, sink) == kBytes);
  WAIT(cudaStreamSynchronize(stream));
  REQUIRE(fwrite(staging, 1, kBytes, sink) == kBytes);

  std::vector<int> registered(4096);
  cudaHostRegister(registered.data(), 4096 * sizeof(int), 0);
  fill<<<16, 256, 0, stream>>>(registered.data(), 5);
  WAIT(cudaStreamSynchronize(stream));
  REQUIRE(peek(&registered[2048]) == 5);
  cudaHostUnregister(registered.data());
}

static void sharing() {
  int *counter = device_cells(), *input = device_cells(), *output = device_cells(1000 * kBytes);
  char* bytes = (char*)device_cells(1000 * 32);
  for (int i = 0; i < 1000; ++i) {
    const cudaStream_t stream = new_stream();
    count<<<1, 1, 0, stream>>>(counter);
    add<<<1, kCount, 0, stream>>>(output + i * kCount, input, input);
    set_bytes<<<1, 32, 0, stream>>>(bytes + i, 1000);
    cudaStreamDestroy(stream);
  }
  WAIT(cudaDeviceSynchronize());
  REQUIRE(fetch(counter) == 1000);
}

static void partial_read() {
  const cudaStream_t first = new_stream(), second = new_stream();
  int *from = device_cells(), *to = device_cells();
  copy_some<<<1, 1, 0, first>>>(to, from, 6);
  cudaMemsetAsync((char*)from + 6, 1, 10, second);
  WAIT(cudaStreamSynchronize(first));
  cudaMemsetAsync((char*)from + 5, 1, 1, second);
}

static void graph_memory() {
  const cudaStream_t stream = new_stream();
  int *scratch, *total = device_cells();
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&scratch, kBytes, stream);
  fill<<<1, kCount, 0, stream>>>(scratch, 2);
  add<<<1, kCount, 0, stream>>>(total, total, scratch);
  cudaFreeAsync(scratch, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&exec, graph, 0);
  for (int i = 0; i < 3; ++i) cudaGraphLaunch(exec, stream);
  WAIT(cudaStreamSynchronize(stream));
  REQUIRE(fetch(total) == 6);
}

static void host_polls() {
  int *flag = host_cells(), *data = host_cells();
  publish<<<1, 1>>>(data, 42, flag);
  WAIT(while (peek(flag) == 0){});
  REQUIRE(peek(data) == 42);
}

/// As a search does. This loop is no poll.
static void until_nothing_changes() {
  int *changed = host_cells(kBytes, true), round = 0;
  *changed = 1;
  while (*changed) {
    *changed = 0;
    relax<<<1, 1>>>(changed, ++round);
    WAIT(cudaDeviceSynchronize());
  }
  REQUIRE(round == 3);
}

static void polls_a_copy() {
  int *flag = host_cells(), *cell = device_cells();
  fill<<<1, 1>>>(cell, 1);
  cudaMemcpyAsync(flag, cell, sizeof(int), kAny);
  while (*(volatile int*)flag == 0) {
  }
}

static void callback_signals() {
  static std::atomic<bool> is_done;
  int* data = host_cells();
  fill<<<1, kCount>>>(data, 4);
  cudaLaunchHostFunc(0, [](void*) { is_done = true; }, nullptr);
  while (!is_done) {
  }
  REQUIRE(peek(data) == 4);
}

static void released_by_kernel() {
  const cudaStream_t first = new_stream(), second = new_stream(), third = new_stream();
  int *flag = device_cells(), *data = device_cells(), *result = device_cells(), values[kCount] = {1};
  consume<<<1, 1, 0, first>>>(flag, data, result);
  cudaMemcpyAsync(flag + 1, values, sizeof(int), kAny, first);
  values[0] = 2;
  const cudaEvent_t consumed = record(first);
  cudaStreamWaitEvent(third, consumed);
  add<<<1, 1, 0, third>>>(result, result, flag + 1);
  REQUIRE(cudaStreamQuery(third) == cudaErrorNotReady && cudaEventQuery(consumed) == cudaErrorNotReady);
  REQUIRE(cudaGetLastError() == cudaSuccess);
  publish<<<1, 1, 0, second>>>(data, 42, flag);
  cudaStreamSynchronize(third);
  REQUIRE(fetch(result) == 43);
}

static void released_by_copy() {
  const cudaStream_t first = new_stream(), second = new_stream();
  int *flag = device_cells(), *data = device_cells(), *result = device_cells(), one = 1;
  consume<<<1, 1, 0, first>>>(flag, data, result);
  cudaMemcpyAsync(data, &one, sizeof one, kAny, second);
  cudaMemcpyAsync(flag, &one, sizeof one, kAny, second);
  cudaStreamSynchronize(first);
  REQUIRE(fetch(result) == 1);
}

static void released_by_host() {
  int *flag = host_cells(), *data = host_cells(kBytes, true), *result = device_cells();
  consume_in_time<<<1, 1>>>(flag, result);
  consume<<<1, 1>>>(flag + 1, data, result + 1);
  *(volatile int*)flag = 1;
  std::thread late([&] {
    usleep(400'000);
    *data = 9;
    *(volatile int*)(flag + 1) = 1;
  });
  REQUIRE(fetch(result) == 1 && fetch(result + 1) == 9);
  late.join();
}

static void kernels_take_turns() {
  int *turn = device_cells(), *score = device_cells();
  const cudaStream_t first = new_stream(), second = new_stream();
  play<<<1, 1, 0, first>>>(turn, score, 0, 2000);
  play<<<1, 1, 0, second>>>(turn, score, 1, 2000);
  cudaDeviceSynchronize();
  REQUIRE(fetch(score) == 2000);
}

static void host_takes_turns() {
  int *turn = host_cells(), *score = host_cells();
  play<<<1, 1>>>(turn, score, 1, 200);
  for (int mine = 0; mine <= 200; mine += 2) {
    while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != mine) {
    }
    ++*score;
    __atomic_store_n(turn, mine + 1, __ATOMIC_RELEASE);
  }
  REQUIRE(*score == 201);
}

// Not correct: the flag is set too late, or never.

static void stuck_behind_itself() {
  int *flag = device_cells(), *data = device_cells();
  consume<<<1, 1>>>(flag, data, data + 1);
  publish<<<1, 1, 0, new_stream(cudaStreamDefault)>>>(data, 1, flag);
}

static void stuck_while_threads_block() {
  int *flag = host_cells(), *data = device_cells();
  consume<<<1, 1>>>(flag, data, data + 1);
  std::thread(cudaDeviceSynchronize).join();
  *flag = 1;
}

static void stuck_at_exit() {
  int *flag = host_cells(), *data = device_cells();
  consume<<<1, 1>>>(flag, data, data + 1);
  exit(0);
}

int main(int argc, char** argv) {
#define PROGRAM(name) {#name, name}
  const std::map<std::string, void (*)()> programs = {
      PROGRAM(pipeline),           PROGRAM(captured),         PROGRAM(built_graph),
      PROGRAM(default_stream),     PROGRAM(pool),             PROGRAM(threads_and_devices),
      PROGRAM(halves_of_a_page),   PROGRAM(files),            PROGRAM(sharing),
      PROGRAM(graph_memory),       PROGRAM(host_polls),       PROGRAM(callback_signals),
      PROGRAM(released_by_kernel), PROGRAM(released_by_copy), PROGRAM(released_by_host),
      PROGRAM(kernels_take_turns), PROGRAM(host_takes_turns), PROGRAM(stuck_behind_itself),
      PROGRAM(stuck_at_exit),      PROGRAM(stuck_while_threads_block),
      PROGRAM(partial_read),       PROGRAM(polls_a_copy),     PROGRAM(until_nothing_changes),
      PROGRAM(threads_share_pages), PROGRAM(copy_between_devices),
      PROGRAM(synchronous_memory_operations), PROGRAM(prefetch_in_default_stream),
  };
  if (argc > 2) left_out = atoi(argv[2]);
  programs.at(argv[1])();
  cudaDeviceReset();
  printf("%zu waits\n", waits.size());
}
