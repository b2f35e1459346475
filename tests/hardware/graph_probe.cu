// Prints what stream capture and graphs return in many situations, most of them mistakes. graph_probe.h200.txt is its
// output on a real GPU.
#include <cstdio>
#include <functional>
#include <thread>

#define TRY(...) printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName((__VA_ARGS__)))
#define VALUE(...) printf("  %s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define IN_EACH_MODE(...) in_each_mode(#__VA_ARGS__, [&] { return __VA_ARGS__; })

constexpr auto kGlobal = cudaStreamCaptureModeGlobal, kRelaxed = cudaStreamCaptureModeRelaxed;
constexpr auto H2D = cudaMemcpyHostToDevice, D2H = cudaMemcpyDeviceToHost;

static cudaStream_t s, other, apart;
static cudaEvent_t event, done;
static cudaGraph_t graph, second;
static cudaGraphExec_t exec;
static cudaGraphNode_t a, b, c, nodes[8];
static int *cell, *pinned, host[4];
static size_t count;

__global__ void add(int* to, int amount) { *to += amount; }
__global__ void multiply(int* to, int factor) { *to *= factor; }
static void nothing(void*) {}

static cudaError_t launch(cudaStream_t stream, int amount = 1) {
  cudaGetLastError();
  add<<<1, 1, 0, stream>>>(cell, amount);
  return cudaGetLastError();
}

static int status(cudaStream_t stream) {
  cudaStreamCaptureStatus found = cudaStreamCaptureStatusNone;
  cudaStreamIsCapturing(stream, &found);
  return found;
}

static int result_of(cudaGraphExec_t runnable) {
  cudaMemset(cell, 0, 4);
  cudaGraphLaunch(runnable, s);
  cudaMemcpy(host, cell, 4, D2H);
  return host[0];
}

static void in_each_mode(const char* text, const std::function<cudaError_t()>& call) {
  printf("%s:", text);
  for (int mode : {0, 1, 2}) {
    for (bool elsewhere : {false, true}) {
      cudaStreamBeginCapture(s, cudaStreamCaptureMode(mode));
      cudaEventRecord(event, s);
      cudaError_t error;
      elsewhere ? std::thread([&] { error = call(); }).join() : void(error = call());
      printf(" %d/%d", error, cudaStreamEndCapture(s, &graph));
    }
  }
  puts("");
}

static void calls_during_capture() {
  puts("the call's error / that of cudaStreamEndCapture: global, thread-local, relaxed; here, then on another thread");
  void *blocks[6], *pinned_blocks[6], *fresh;
  for (void*& block : blocks) cudaMalloc(&block, 4);
  for (void*& block : pinned_blocks) cudaMallocHost(&block, 4);
  int freed = 0, freed_pinned = 0;
  float milliseconds;
  IN_EACH_MODE(cudaStreamSynchronize(s));
  IN_EACH_MODE(cudaStreamQuery(s));
  IN_EACH_MODE(cudaStreamSynchronize(other));
  IN_EACH_MODE(cudaStreamSynchronize(apart));
  IN_EACH_MODE(cudaStreamQuery(apart));
  IN_EACH_MODE(cudaStreamSynchronize(0));
  IN_EACH_MODE(cudaDeviceSynchronize());
  IN_EACH_MODE(cudaEventSynchronize(event));
  IN_EACH_MODE(cudaEventQuery(event));
  IN_EACH_MODE(cudaEventSynchronize(done));
  IN_EACH_MODE(cudaEventQuery(done));
  IN_EACH_MODE(cudaEventElapsedTime(&milliseconds, done, done));
  IN_EACH_MODE(cudaEventElapsedTime(&milliseconds, done, event));
  IN_EACH_MODE(cudaMalloc(&fresh, 4));
  IN_EACH_MODE(cudaMallocHost(&fresh, 4));
  IN_EACH_MODE(cudaFree(blocks[freed++]));
  IN_EACH_MODE(cudaFree(nullptr));
  IN_EACH_MODE(cudaFreeHost(pinned_blocks[freed_pinned++]));
  IN_EACH_MODE(cudaMallocAsync(&fresh, 4, apart));
  IN_EACH_MODE(cudaMemcpy(cell, host, 4, H2D));
  IN_EACH_MODE(cudaMemset(cell, 0, 4));
  IN_EACH_MODE(cudaMemcpyAsync(cell, host, 4, H2D, s));
  IN_EACH_MODE(cudaMemcpyAsync(host, cell, 4, D2H, s));
  IN_EACH_MODE(cudaMemcpyAsync(host, cell, 4, D2H, apart));
  IN_EACH_MODE(launch(0));
  IN_EACH_MODE(launch(other));
  IN_EACH_MODE(cudaLaunchHostFunc(s, nothing, nullptr));
  IN_EACH_MODE(cudaStreamAddCallback(s, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  IN_EACH_MODE(cudaStreamWaitEvent(s, done));
  IN_EACH_MODE(cudaStreamWaitEvent(s, done, cudaEventWaitExternal));
  IN_EACH_MODE(cudaStreamWaitEvent(0, event));
  IN_EACH_MODE(cudaStreamWaitEvent(other, event));
  IN_EACH_MODE(cudaStreamBeginCapture(s, kGlobal));
  IN_EACH_MODE(cudaGraphLaunch(exec, s));
  IN_EACH_MODE(cudaGraphLaunch(exec, apart));
  cudaStreamCaptureStatus found;
  IN_EACH_MODE(cudaStreamIsCapturing(0, &found));
  puts("with a non-blocking stream capturing");
  std::swap(s, apart);
  IN_EACH_MODE(launch(0));
  IN_EACH_MODE(cudaMemcpy(host, cell, 4, D2H));
  IN_EACH_MODE(cudaMemset(cell, 0, 4));
  IN_EACH_MODE(cudaStreamSynchronize(0));
  IN_EACH_MODE(cudaDeviceSynchronize());
  std::swap(s, apart);
}

static void captures() {
  TRY(cudaStreamBeginCapture(0, kGlobal));
  TRY(cudaStreamBeginCapture(s, cudaStreamCaptureMode(3)));
  TRY(cudaStreamEndCapture(s, &graph));

  puts("invalidated");
  cudaStreamBeginCapture(s, kGlobal);
  cudaStreamSynchronize(s);
  VALUE(status(s));
  TRY(launch(s));
  TRY(cudaEventRecord(event, s));
  TRY(cudaStreamSynchronize(s));
  TRY(cudaStreamEndCapture(s, &graph));
  VALUE(graph == nullptr);
  VALUE(status(s));

  puts("unjoined");
  cudaStreamBeginCapture(s, kGlobal);
  cudaEventRecord(event, s);
  cudaStreamWaitEvent(other, event);
  VALUE(status(other));
  launch(other);
  TRY(cudaStreamEndCapture(s, &graph));
  VALUE(status(s));
  VALUE(status(other));
  TRY(cudaStreamWaitEvent(apart, event));
  TRY(cudaEventSynchronize(event));

  puts("ended in the wrong stream");
  cudaStreamBeginCapture(s, kGlobal);
  cudaEventRecord(event, s);
  cudaStreamWaitEvent(other, event);
  TRY(cudaStreamEndCapture(other, &graph));
  VALUE(status(s));
  TRY(cudaStreamEndCapture(s, &graph));

  puts("ended on the wrong thread");
  cudaStreamBeginCapture(s, kGlobal);
  std::thread([] { TRY(cudaStreamEndCapture(s, &graph)); }).join();
  VALUE(status(s));
  TRY(cudaStreamEndCapture(s, &graph));

  puts("merged");
  cudaStreamBeginCapture(s, kRelaxed);
  cudaStreamBeginCapture(other, kRelaxed);
  cudaEventRecord(event, s);
  TRY(cudaStreamWaitEvent(other, event));
  TRY(cudaStreamEndCapture(s, &graph));
  TRY(cudaStreamEndCapture(other, &graph));

  puts("events");
  cudaEvent_t unrecorded;
  cudaEventCreate(&unrecorded);
  cudaStreamBeginCapture(s, kGlobal);
  TRY(cudaStreamWaitEvent(s, unrecorded));
  TRY(cudaEventRecord(event, s));
  TRY(cudaEventRecordWithFlags(unrecorded, s, cudaEventRecordExternal));
  TRY(cudaStreamEndCapture(s, &graph));
  TRY(cudaGraphGetNodes(graph, nullptr, &count));
  VALUE(count);
  TRY(cudaEventSynchronize(event));
  TRY(cudaEventQuery(event));
  TRY(cudaStreamWaitEvent(apart, event));
  VALUE(status(apart));
  TRY(cudaEventRecordWithFlags(unrecorded, s, cudaEventRecordExternal));
  TRY(cudaStreamWaitEvent(s, done, cudaEventWaitExternal));

  puts("relaxed for this thread");
  cudaStreamCaptureMode mode = kRelaxed;
  void* fresh;
  cudaStreamBeginCapture(s, kGlobal);
  TRY(cudaThreadExchangeStreamCaptureMode(&mode));
  VALUE(mode);
  TRY(cudaMalloc(&fresh, 4));
  TRY(cudaThreadExchangeStreamCaptureMode(&mode));
  TRY(cudaStreamEndCapture(s, &graph));

  puts("freeing older memory");
  cudaMallocAsync(&fresh, 4, s);
  cudaStreamBeginCapture(s, kGlobal);
  TRY(cudaFreeAsync(fresh, s));
  TRY(cudaStreamEndCapture(s, &graph));
}

static void graphs() {
  int amount = 3;
  void* arguments[] = {&cell, &amount};
  cudaKernelNodeParams kernel = {(void*)add, 1, 1, 0, arguments};
  cudaMemsetParams fill = {cell, 0, 0x0102, 2, 2, 1};
  TRY(cudaGraphCreate(&graph, 1));
  TRY(cudaGraphCreate(&graph, 0));
  cudaGraphCreate(&second, 0);
  TRY(cudaGraphAddMemsetNode(&a, graph, nullptr, 0, &fill));
  TRY(cudaGraphAddKernelNode(&b, graph, &a, 1, &kernel));
  TRY(cudaGraphAddEmptyNode(&c, second, &a, 1));
  TRY(cudaGraphAddEmptyNode(&c, graph, nullptr, 1));
  nodes[0] = nodes[1] = a;
  TRY(cudaGraphAddEmptyNode(&c, graph, nodes, 2));
  kernel.blockDim = 2048;
  TRY(cudaGraphAddKernelNode(&c, graph, nullptr, 0, &kernel));
  kernel.blockDim = 1;
  fill.elementSize = 3;
  TRY(cudaGraphAddMemsetNode(&c, graph, nullptr, 0, &fill));
  TRY(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
  TRY(cudaGraphAddDependencies(graph, &a, &a, nullptr, 1));
  TRY(cudaGraphRemoveDependencies(graph, &b, &a, nullptr, 1));
  TRY(cudaGraphAddDependencies(graph, &b, &a, nullptr, 1));
  TRY(cudaGraphInstantiate(&exec, graph, 0));
  TRY(cudaGraphRemoveDependencies(graph, &b, &a, nullptr, 1));
  TRY(cudaGraphInstantiate(&exec, graph, 0));
  VALUE(result_of(exec));
  count = 4;
  TRY(cudaGraphGetNodes(graph, nodes, &count));
  VALUE(count);
  VALUE(nodes[0] == a && nodes[2] == nullptr);
  TRY(cudaGraphKernelNodeGetParams(a, &kernel));
  TRY(cudaGraphKernelNodeSetParams(a, &kernel));
  amount = 5;
  TRY(cudaGraphKernelNodeSetParams(b, &kernel));
  VALUE(result_of(exec));
  cudaGraphExecUpdateResultInfo info;
  TRY(cudaGraphExecUpdate(exec, graph, &info));
  VALUE(result_of(exec));
  kernel.func = (void*)multiply;
  TRY(cudaGraphExecKernelNodeSetParams(exec, b, &kernel));
  VALUE(result_of(exec));
  TRY(cudaGraphNodeSetEnabled(exec, b, 0));
  VALUE(result_of(exec));
  TRY(cudaGraphExecUpdate(exec, graph, &info));
  VALUE(result_of(exec));
  TRY(cudaGraphExecUpdate(exec, second, &info));
  VALUE(info.result);
  cudaGraphAddEmptyNode(&c, second, nullptr, 0);
  TRY(cudaGraphExecKernelNodeSetParams(exec, c, &kernel));
  cudaGraphAddKernelNode(&c, second, &c, 1, &kernel);
  TRY(cudaGraphExecUpdate(exec, second, &info));
  VALUE(info.result);
  TRY(cudaGraphNodeFindInClone(&c, a, second));
  TRY(cudaGraphClone(&second, graph));
  TRY(cudaGraphNodeFindInClone(&c, a, second));
  TRY(cudaGraphDestroy(graph));
  TRY(cudaGraphDestroy(nullptr));
  TRY(cudaGraphLaunch(nullptr, s));
  TRY(cudaGraphInstantiate(&exec, nullptr, 0));
  TRY(cudaGraphUpload(exec, s));
  TRY(cudaGraphExecDestroy(exec));
}

static void graph_memory() {
  void* block;
  cudaStreamBeginCapture(s, kGlobal);
  TRY(cudaMallocAsync(&block, 4, s));
  cudaStreamEndCapture(s, &graph);
  TRY(cudaGraphClone(&second, graph));
  TRY(cudaGraphInstantiate(&exec, graph, 0));
  TRY(cudaGraphLaunch(exec, s));
  TRY(cudaGraphLaunch(exec, s));
  TRY(cudaFreeAsync(block, s));
  TRY(cudaGraphLaunch(exec, s));
  TRY(cudaGraphExecDestroy(exec));
  TRY(cudaFreeAsync(block, s));
  TRY(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  TRY(cudaGraphLaunch(exec, s));
  TRY(cudaGraphLaunch(exec, s));
  TRY(cudaStreamSynchronize(s));
  TRY(cudaFree(block));
  TRY(cudaGraphAddMemFreeNode(&c, graph, nullptr, 0, cell));
}

int main() {
  setbuf(stdout, nullptr);
  cudaStreamCreate(&s);
  cudaStreamCreate(&other);
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  cudaEventCreate(&done);
  cudaMalloc(&cell, 4);
  cudaMemset(cell, 0, 4);
  cudaMallocHost(&pinned, 4);
  launch(s);
  cudaEventRecord(done, s);
  cudaDeviceSynchronize();
  graphs();
  graph_memory();
  cudaGraphCreate(&graph, 0);
  cudaGraphAddEmptyNode(&a, graph, nullptr, 0);
  cudaGraphInstantiate(&exec, graph, 0);
  calls_during_capture();
  captures();
}
