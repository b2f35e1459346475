// growth SCENE N: does one thing N times over, to show how time and memory grow with N.
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kWarp = 32;
constexpr int kStreams = 8;

__global__ void count(int* counts) { ++counts[threadIdx.x]; }
__global__ void copy_first(int* to, const int* from) { *to = *from; }
__global__ void number_blocks(int* numbers) { numbers[blockIdx.x] = blockIdx.x; }
__global__ void store_at(int* cells, int index) { cells[index] = 1; }
__global__ void use_heap() { free(malloc(16)); }

struct Cells {
  explicit Cells(size_t count = kWarp) {
    cudaMalloc(&data, count * sizeof(int));
    cudaMemset(data, 0, count * sizeof(int));
  }
  Cells(const Cells&) = delete;
  ~Cells() { cudaFree(data); }
  operator int*() const { return data; }
  int* data = nullptr;
};

struct Stream {
  Stream() { cudaStreamCreate(&handle); }
  Stream(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(handle); }
  operator cudaStream_t() const { return handle; }
  cudaStream_t handle = nullptr;
};

struct Event {
  Event() { cudaEventCreate(&handle); }
  Event(const Event&) = delete;
  ~Event() { cudaEventDestroy(handle); }
  operator cudaEvent_t() const { return handle; }
  cudaEvent_t handle = nullptr;
};

void blocks(int n) {
  Cells numbers(n);
  number_blocks<<<n, 1>>>(numbers);
}

void launches(int n) {
  Cells counts;
  for (int i = 0; i < n; ++i) count<<<1, kWarp>>>(counts);
}

void launches_with_waits(int n) {
  Cells counts;
  for (int i = 0; i < n; ++i) {
    count<<<1, kWarp>>>(counts);
    cudaDeviceSynchronize();
  }
}

void launches_on_streams(int n) {
  Stream streams[kStreams];
  Cells counts(kStreams * kWarp);
  for (int i = 0; i < n; ++i) count<<<1, kWarp, 0, streams[i % kStreams]>>>(counts + i % kStreams * kWarp);
}

/// Neighbouring elements belong to different streams, and each launch has an element of its own.
void launches_on_new_bytes(int n) {
  Stream streams[kStreams];
  Cells to(n), from;
  for (int i = 0; i < n; ++i) copy_first<<<1, 1, 0, streams[i % kStreams]>>>(to + i, from);
}

void launches_with_events(int n) {
  Stream streams[2];
  Cells counts;
  for (int i = 0; i < n; ++i) {
    Event done;
    count<<<1, kWarp, 0, streams[i % 2]>>>(counts);
    cudaEventRecord(done, streams[i % 2]);
    cudaStreamWaitEvent(streams[1 - i % 2], done);
  }
}

void launches_out_of_bounds(int n) {
  Cells cells;
  for (int i = 0; i < n; ++i) store_at<<<1, 1>>>(cells, kWarp + i % 64);
}

void launches_that_race(int n) {
  Stream streams[2];
  Cells counts;
  for (int i = 0; i < n; ++i) count<<<1, kWarp, 0, streams[i % 2]>>>(counts);
}

void pinned_copies(int n) {
  Stream stream;
  Cells cells;
  int* pinned = nullptr;
  cudaMallocHost(&pinned, kWarp * sizeof(int));
  for (int i = 0; i < n; ++i) cudaMemcpyAsync(pinned, cells, kWarp * sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaFreeHost(pinned);
}

void malloc_and_free(int n) {
  for (int i = 0; i < n; ++i) {
    void* memory = nullptr;
    cudaMalloc(&memory, 256 + i % 1000);
    cudaFree(memory);
  }
}

void malloc_launch_free(int n) {
  for (int i = 0; i < n; ++i) count<<<1, kWarp>>>(Cells());
}

void malloc_and_free_on_streams(int n) {
  Stream streams[kStreams];
  for (int i = 0; i < n; ++i) {
    int* cells = nullptr;
    cudaMallocAsync(&cells, sizeof(int), streams[i % kStreams]);
    store_at<<<1, 1, 0, streams[i % kStreams]>>>(cells, 0);
    cudaFreeAsync(cells, streams[i % kStreams]);
  }
}

void malloc_and_free_pinned(int n) {
  for (int i = 0; i < n; ++i) {
    void* memory = nullptr;
    cudaMallocHost(&memory, 256);
    cudaFreeHost(memory);
  }
}

void malloc_and_free_in_kernels(int n) { use_heap<<<n / kWarp, kWarp>>>(); }

void new_memory_out_of_bounds(int n) {
  for (int i = 0; i < n; ++i) store_at<<<1, 1>>>(Cells(), kWarp);
}

void double_frees(int n) {
  for (int i = 0; i < n; ++i) cudaFree(Cells());
}

void live_allocations(int n) {
  for (const Cells& cells : std::vector<Cells>(n)) count<<<1, kWarp>>>(cells);
}

void live_managed_allocations(int n) {
  std::vector<int*> all(n);
  for (int*& cells : all) {
    cudaMallocManaged(&cells, sizeof(int));
    store_at<<<1, 1>>>(cells, 0);
    cudaDeviceSynchronize();
  }
  for (int* cells : all) cudaFree(cells);
}

void live_streams(int n) {
  const Cells counts(n);
  const std::vector<Stream> streams(n);
  for (int i = 0; i < n; ++i) count<<<1, 1, 0, streams[i]>>>(counts + i);
  for (const Stream& stream : streams) cudaStreamSynchronize(stream);
}

void passing_streams(int n) {
  const Cells counts(n);
  for (int i = 0; i < n; ++i) count<<<1, 1, 0, Stream()>>>(counts + i);
}

void live_events(int n) {
  Stream stream;
  Cells counts;
  const std::vector<Event> events(n);
  for (const Event& event : events) {
    count<<<1, kWarp, 0, stream>>>(counts);
    cudaEventRecord(event, stream);
  }
  for (const Event& event : events) cudaEventSynchronize(event);
}

void passing_threads(int n) {
  Cells counts;
  const auto launch = [&] {
    count<<<1, kWarp, 0, cudaStreamPerThread>>>(counts);
    cudaStreamSynchronize(cudaStreamPerThread);
  };
  for (int i = 0; i < n; ++i) std::thread(launch).join();
}

/// Captures `width` branches of `length` launches each.
void play_graph(int width, int length, int plays) {
  Cells counts(width);
  Stream origin;
  Event fork, join;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, origin);
  const std::vector<Stream> branches(width);
  for (int branch = 0; branch < width; ++branch) {
    cudaStreamWaitEvent(branches[branch], fork);
    for (int i = 0; i < length; ++i) count<<<1, 1, 0, branches[branch]>>>(counts + branch);
    cudaEventRecord(join, branches[branch]);
    cudaStreamWaitEvent(origin, join);
  }
  cudaStreamEndCapture(origin, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < plays; ++i) cudaGraphLaunch(executable, origin);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

/// Loads a module of N kernels, each on a line of its own, and launches each. They store to `cells[index]`.
void kernels_in_a_module(int n, int index) {
  std::string ptx = ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"generated.cu\"\n";
  for (int i = 0; i < n; ++i) {
    ptx += ".entry k" + std::to_string(i) + "(.param .u64 p) {\n.reg .b64 a;\n.loc 1 " + std::to_string(i + 1) +
           " 1\nld.param.u64 a, [p];\nst.u32 [a+" + std::to_string(index * sizeof(int)) + "], 1;\n}\n";
  }
  cudaLibrary_t library = nullptr;
  cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  Cells cells;
  void* arguments[] = {&cells.data};
  for (int i = 0; i < n; ++i) {
    cudaKernel_t kernel = nullptr;
    cudaLibraryGetKernel(&kernel, library, ("k" + std::to_string(i)).c_str());
    cudaLaunchKernel(kernel, 1, 1, arguments);
  }
  cudaLibraryUnload(library);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void(int)>> scenes = {
      {"blocks", blocks},
      {"launches", launches},
      {"launches, each waited for", launches_with_waits},
      {"launches on 8 streams", launches_on_streams},
      {"launches on new bytes", launches_on_new_bytes},
      {"launches joined by events", launches_with_events},
      {"launches out of bounds", launches_out_of_bounds},
      {"launches that race", launches_that_race},
      {"copies to pinned memory", pinned_copies},
      {"malloc, free", malloc_and_free},
      {"malloc, launch, free", malloc_launch_free},
      {"the same on 8 streams", malloc_and_free_on_streams},
      {"the same out of bounds", new_memory_out_of_bounds},
      {"pinned malloc, free", malloc_and_free_pinned},
      {"malloc, free in a kernel", malloc_and_free_in_kernels},
      {"double frees", double_frees},
      {"live allocations", live_allocations},
      {"live managed allocations", live_managed_allocations},
      {"live streams", live_streams},
      {"short-lived streams", passing_streams},
      {"short-lived threads", passing_threads},
      {"live events", live_events},
      {"graph launches", [](int n) { play_graph(2, 1, n); }},
      {"graph nodes in a row", [](int n) { play_graph(1, n, 2); }},
      {"graph nodes side by side", [](int n) { play_graph(n, 1, 2); }},
      {"kernels", [](int n) { kernels_in_a_module(n, 0); }},
      {"kernels with a bug each", [](int n) { kernels_in_a_module(n, kWarp); }},
  };
  if (argc != 3) return 2;
  scenes.at(argv[1])(std::stoi(argv[2]));
  return cudaDeviceSynchronize();
}
