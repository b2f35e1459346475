// Operands, special registers and directives that few programs have. An argument chooses a launch that must not run.
#include <cstdio>
#include <string>

#define SPECIAL(name) [] { unsigned value; asm volatile("mov.u32 %0, %%" name ";" : "=r"(value)); return value; }()

__global__ void sizes() {
  printf("%u warps, %u bytes", SPECIAL("nwarpid"), SPECIAL("total_smem_size"));
#if __CUDA_ARCH__ >= 900
  printf(", %u with the reserved", SPECIAL("aggr_smem_size"));
#endif
  printf("\n");
}

__global__ void launch_number(const char* format) {
  unsigned long long number;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(number));
  printf(format, number);
}

__global__ void swap(int a, int b) {
  asm("mov.v2.b32 {%0, %1}, {%1, %0};" : "+r"(a), "+r"(b));
  printf("swapped %d %d\n", a, b);
}

__global__ void addresses() {
  int by_name, by_short, by_generic;
  asm volatile("{ .shared .u32 cells[2]; st.shared.u32 [cells + 4], 7; ld.u32 %0, [cells + 4]; }" : "=r"(by_name));
  asm volatile(
      "{ .local .u32 depot[2]; .reg .u32 low; .reg .u64 whole; mov.u32 low, depot; st.local.u32 [low + 4], 9;"
      "ld.local.u32 %0, [low + 4]; cvt.u64.u32 whole, low; cvta.local.u64 whole, whole; ld.u32 %1, [whole + 4]; }"
      : "=r"(by_short), "=r"(by_generic));
  printf("by name %d, short %d %d\n", by_name, by_short, by_generic);
}

__constant__ int constant = 1;

__global__ void short_constant() {
  int value;
  asm volatile("ld.const.u32 %0, [%1];" : "=r"(value) : "r"(static_cast<unsigned>(__cvta_generic_to_constant(&constant))));
  printf("%d\n", value);
}

#if __CUDA_ARCH_LIST__ >= 900
__global__ void __launch_bounds__(32, 1, 2) bounded() {}

void launch_bounded(unsigned blocks) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {blocks, 1, 1};
  const cudaLaunchConfig_t config{4, 32, 0, nullptr, &cluster, 1};
  printf("%u: %s\n", blocks, cudaGetErrorName(cudaLaunchKernelEx(&config, bounded)));
}
#else
void launch_bounded(unsigned) {}
#endif

#if __CUDA_ARCH_LIST__ >= 900 && CUDART_VERSION >= 13000
__block_size__((64, 1, 1), (2, 2, 1)) __global__ void sized() {
  if (threadIdx.x + blockIdx.x + blockIdx.y == 0) printf("%u x %u blocks of %u\n", gridDim.x, gridDim.y, blockDim.x);
}

// Once directly, and once from a node that has been given back its own parameters.
void launch_sized() {
  sized<<<dim3(3, 2)>>>();
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t ready;
  cudaKernelNodeParams parameters{reinterpret_cast<void*>(sized), dim3(3, 2), 1};
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
  cudaGraphKernelNodeGetParams(node, &parameters);
  cudaGraphKernelNodeSetParams(node, &parameters);
  cudaGraphInstantiate(&ready, graph);
  cudaGraphLaunch(ready, nullptr);
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
}
#else
void launch_sized() { puts("no __block_size__"); }
#endif

__device__ char formats[2][16] = {"launches %llu", " and %llu\n"};

int main(int count, char** arguments) {
  const std::string chosen = count > 1 ? arguments[1] : "";
  if (chosen == "short") {
    short_constant<<<1, 1>>>();
  } else if (chosen == "bounds") {
    for (const unsigned blocks : {2, 4}) launch_bounded(blocks);
  } else {
    char (*format)[16];
    cudaGetSymbolAddress(reinterpret_cast<void**>(&format), formats);
    sizes<<<1, 1, 20>>>();
    for (int i = 0; i < 2; ++i) launch_number<<<1, 1>>>(format[i]);
    swap<<<1, 1>>>(1, 2);
    addresses<<<1, 1>>>();
    cudaDeviceSynchronize();
    launch_sized();
  }
  cudaDeviceSynchronize();
}
