// Prints what the driver API returns for right and wrong calls. Each line has the result that the API's reference leads
// one to expect, and is marked if the result differs. To record it:
//     nvcc -std=c++17 -arch=sm_90 driver_probe.cu -lcuda -o /tmp/probe && /tmp/probe > driver_probe.h100.txt
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#define OK(...) show(#__VA_ARGS__, (__VA_ARGS__), CUDA_SUCCESS)
#define FAILS(error, ...) show(#__VA_ARGS__, (__VA_ARGS__), CUDA_ERROR_##error)
#define HOLDS(...) printf("  %s: %s\n", #__VA_ARGS__, (__VA_ARGS__) ? "true" : "false UNEXPECTED")

static void show(const char* call, CUresult result, CUresult expected) {
  const char* name = "?";
  cuGetErrorName(result, &name);
  printf("%s: %s%s\n", call, name, result == expected ? "" : " UNEXPECTED");
}

const std::string kHeader = ".version 7.8\n.target sm_75\n.address_size 64\n";
const std::string kAdd = kHeader + R"(
.visible .global .align 4 .u32 counter = 7;
.visible .entry add(.param .u32 amount, .param .u64 cells) {
  .reg .b32 t, v; .reg .b64 p;
  ld.param.u64 p, [cells]; mov.u32 t, %tid.x; mad.wide.u32 p, t, 4, p;
  ld.param.u32 v, [amount]; red.global.add.u32 [p], v;
})";
const std::string kCaller = kHeader + R"(
.extern .func (.param .u32 result) answer();
.visible .entry ask(.param .u64 cell) {
  .reg .b32 v; .reg .b64 p; .param .u32 result;
  call (result), answer, (); ld.param.u32 v, [result]; ld.param.u64 p, [cell]; st.global.u32 [p], v;
})";
const std::string kCallee =
    kHeader + ".visible .func (.param .u32 result) answer() { st.param.u32 [result], 42; ret; }";
const std::string kFetch = kHeader + R"(
.visible .entry fetch(.param .u64 texture, .param .u64 cell) {
  .reg .b64 t, p; .reg .f32 r, g, b, a;
  ld.param.u64 t, [texture]; tex.2d.v4.f32.f32 {r, g, b, a}, [t, {0f3FC00000, 0f3FC00000}];
  ld.param.u64 p, [cell]; st.global.f32 [p], r;
})";

CUcontext primary, context;
CUmodule module;
CUfunction add;
CUdeviceptr cells, pointer;
CUstream stream;
int number;
size_t size;
unsigned amount = 5;
void* arguments[] = {&amount, &cells};

CUresult create_context(CUcontext* created) {
#if CUDA_VERSION >= 13000
  return cuCtxCreate(created, nullptr, 0, 0);
#else
  return cuCtxCreate(created, 0, 0);
#endif
}

void start() {
  cuInit(0);
  cuDevicePrimaryCtxRetain(&primary, 0);
  cuCtxSetCurrent(primary);
  cuModuleLoadData(&module, kAdd.c_str());
  cuModuleGetFunction(&add, module, "add");
  cuMemAlloc(&cells, 256);
  cuMemsetD8(cells, 0, 256);
  cuStreamCreate(&stream, 0);
}

unsigned word_at(CUdeviceptr address) {
  unsigned word = 0;
  cuMemcpyDtoH(&word, address, 4);
  return word;
}

CUcontext current() {
  CUcontext found = nullptr;
  cuCtxGetCurrent(&found);
  return found;
}

void initialization() {
  const char* text;
  OK(cuDriverGetVersion(&number));
  HOLDS(number >= 12000);
  FAILS(NOT_INITIALIZED, cuDeviceGetCount(&number));
  FAILS(INVALID_VALUE, cuInit(1));
  OK(cuInit(0));
  FAILS(INVALID_DEVICE, cuDeviceGet(&number, 99));
  FAILS(INVALID_VALUE, cuDeviceGetAttribute(&number, CUdevice_attribute(9999), 0));
  OK(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
  HOLDS(number == 32);
  FAILS(INVALID_VALUE, cuGetErrorName(CUresult(12345), &text));
  OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  HOLDS(strcmp(text, "out of memory") == 0);
}

void addresses() {
  void *legacy, *per_thread;
  CUdriverProcAddressQueryResult status;
  OK(cuGetProcAddress("cuMemAlloc", &legacy, 12000, 0, &status));
  start();
  OK(reinterpret_cast<decltype(&cuMemAlloc)>(legacy)(&pointer, 4));
  OK(cuGetProcAddress("cuStreamGetId", &legacy, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &status));
  OK(cuGetProcAddress("cuStreamGetId", &per_thread, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, &status));
  const auto id = [](void* function, CUstream of) {
    unsigned long long result = 0;
    reinterpret_cast<decltype(&cuStreamGetId)>(function)(of, &result);
    return result;
  };
  HOLDS(id(per_thread, nullptr) == id(legacy, CU_STREAM_PER_THREAD));
  HOLDS(id(per_thread, nullptr) != id(legacy, nullptr));
  OK(cuGetProcAddress("cuMemAllocAsync", &legacy, 11000, 0, &status));
  HOLDS(legacy == nullptr && status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  OK(cuGetProcAddress("cuNoSuchThing", &legacy, 12000, 0, &status));
  HOLDS(legacy == nullptr && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

void contexts() {
  unsigned flags;
  cuInit(0);
  HOLDS(current() == nullptr);
  FAILS(INVALID_CONTEXT, cuMemAlloc(&pointer, 4));
  FAILS(INVALID_CONTEXT, cuCtxGetDevice(&number));
  FAILS(INVALID_CONTEXT, cuCtxPopCurrent(&context));
  FAILS(INVALID_CONTEXT, cuStreamSynchronize(nullptr));
  FAILS(INVALID_CONTEXT, cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxGetState(0, &flags, &number));
  HOLDS(number == 0);
  start();
  OK(cuDevicePrimaryCtxGetState(0, &flags, &number));
  HOLDS(number == 1);
  OK(create_context(&context));
  HOLDS(current() == context);
  CUstream own;
  CUcontext owner;
  OK(cuMemAlloc(&pointer, 4));
  OK(cuStreamCreate(&own, 0));
  OK(cuStreamGetCtx(own, &owner));
  HOLDS(owner == context);
  OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, cells));
  HOLDS(owner == primary);
  FAILS(INVALID_HANDLE, cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  std::thread([] { HOLDS(current() == nullptr); }).join();
  OK(cuCtxPushCurrent(context));
  OK(cuCtxDestroy(context));
  FAILS(CONTEXT_IS_DESTROYED, cuMemAlloc(&pointer, 4));
  OK(cuCtxPopCurrent(&owner));
  HOLDS(current() == primary);
  FAILS(INVALID_VALUE, cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer));
  HOLDS(word_at(cells) == 0);
  FAILS(INVALID_CONTEXT, cuCtxDestroy(primary));
  OK(cuDevicePrimaryCtxRelease(0));
  FAILS(CONTEXT_IS_DESTROYED, cuCtxSynchronize());
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuCtxSynchronize());
}

void with_the_runtime() {
  void* memory;
  HOLDS(cudaMalloc(&memory, 4) == cudaSuccess);
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  HOLDS(current() == primary);
  OK(cuMemsetD32(CUdeviceptr(memory), 9, 1));
  OK(cuDevicePrimaryCtxRelease(0));
  HOLDS(word_at(CUdeviceptr(memory)) == 9);
  FAILS(INVALID_VALUE, cuMemAlloc(&pointer, 0));
  HOLDS(cudaGetLastError() == cudaSuccess);
  OK(create_context(&context));
  HOLDS(cudaMalloc(&memory, 4) == cudaSuccess && current() == context);
}

void modules() {
  start();
  CUfunction function;
  CUmodule other;
  FAILS(NOT_FOUND, cuModuleGetFunction(&function, module, "missing"));
  FAILS(FILE_NOT_FOUND, cuModuleLoad(&other, "/no/such/file.ptx"));
  OK(cuModuleGetGlobal(&pointer, &size, module, "counter"));
  HOLDS(size == 4 && word_at(pointer) == 7);
  OK(cuFuncGetModule(&other, add));
  HOLDS(other == module);
  OK(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, add));
  HOLDS(number == 1024);
  OK(cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
  OK(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, add));
  HOLDS(number == 60000);
  int blocks, multiprocessors;
  cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
  OK(cuOccupancyMaxPotentialBlockSize(&blocks, &number, add, nullptr, 0, 0));
  HOLDS(number == 1024 && blocks == 2 * multiprocessors);

  CUlibrary library;
  CUkernel kernel;
  OK(cuLibraryLoadData(&library, kAdd.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "add"));
  OK(cuKernelGetFunction(&function, kernel));
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(cuLaunchKernel(CUfunction(kernel), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  HOLDS(word_at(cells) == 10);
  OK(cuLibraryUnload(library));
}

void links() {
  start();
  CUlinkState link;
  CUfunction ask;
  void* image;
  char log[16] = "stale";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  OK(cuLinkCreate(2, options, values, &link));
  for (std::string text : {kCaller, kCallee})
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "part", 0, nullptr, nullptr));
  OK(cuLinkComplete(link, &image, &size));
  const std::string kept(static_cast<char*>(image), size);
  OK(cuLinkDestroy(link));
  HOLDS(log[0] == 0);
  OK(cuModuleLoadData(&module, kept.data()));
  OK(cuModuleGetFunction(&ask, module, "ask"));
  OK(cuLaunchKernel(ask, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments + 1, nullptr));
  HOLDS(word_at(cells) == 42);
}

void launches() {
  start();
  struct {
    unsigned amount;
    CUdeviceptr cells;
  } packed{100, cells};
  size = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  CUlaunchConfig config{2, 1, 1, 4, 1, 1, 0, stream};
  OK(cuLaunchKernel(add, 1, 1, 1, 4, 1, 1, 0, nullptr, nullptr, extra));
  OK(cuLaunchKernelEx(&config, add, arguments, nullptr));
  OK(cuLaunchCooperativeKernel(add, 1, 1, 1, 4, 1, 1, 0, stream, arguments));
  HOLDS(word_at(cells + 12) == 115 && word_at(cells + 16) == 0);
  FAILS(INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, extra));
  FAILS(INVALID_VALUE, cuLaunchKernel(add, 0, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
  FAILS(INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));
  FAILS(INVALID_HANDLE, cuLaunchKernel(nullptr, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
  FAILS(COOPERATIVE_LAUNCH_TOO_LARGE, cuLaunchCooperativeKernel(add, 100000, 1, 1, 4, 1, 1, 0, stream, arguments));
  cells = 0;
  OK(cuLaunchKernel(add, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
  FAILS(ILLEGAL_ADDRESS, cuCtxSynchronize());
  FAILS(ILLEGAL_ADDRESS, cuMemAlloc(&pointer, 4));
}

void memory() {
  start();
  FAILS(OUT_OF_MEMORY, cuMemAlloc(&pointer, size_t{1} << 41));
  FAILS(INVALID_VALUE, cuMemFree(cells + 4));
  FAILS(INVALID_VALUE, cuMemsetD32(cells, 1, 65));
  FAILS(INVALID_VALUE, cuMemsetD32(cells + 2, 1, 1));
  OK(cuMemsetD16(cells, 0xABCD, 3));
  HOLDS(word_at(cells) == 0xABCDABCD && word_at(cells + 4) == 0xABCD);
  OK(cuMemGetAddressRange(&pointer, &size, cells + 100));
  HOLDS(pointer == cells && size == 256);
  FAILS(NOT_FOUND, cuMemGetAddressRange(&pointer, &size, CUdeviceptr(&size)));

  size_t pitch;
  unsigned rows[2][2] = {};
  OK(cuMemAllocPitch(&pointer, &pitch, 16, 3, 4));
  OK(cuMemsetD2D32(pointer, pitch, 1, 4, 3));
  OK(cuMemsetD32Async(pointer + 2 * pitch + 8, 2, 1, stream));
  CUDA_MEMCPY2D copy{4, 1, CU_MEMORYTYPE_DEVICE, nullptr, pointer, nullptr, pitch, 0, 0, CU_MEMORYTYPE_HOST, rows};
  copy.dstPitch = copy.WidthInBytes = 8;
  copy.Height = 2;
  OK(cuMemcpy2D(&copy));
  HOLDS(rows[0][1] == 1 && rows[1][0] == 1 && rows[1][1] == 2);

  void* pinned;
  int type, managed;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void* answers[] = {&type, &managed};
  OK(cuMemAllocHost(&pinned, 4));
  OK(cuPointerGetAttributes(2, asked, answers, CUdeviceptr(pinned)));
  HOLDS(type == CU_MEMORYTYPE_HOST && managed == 0);
  OK(cuPointerGetAttributes(2, asked, answers, cells));
  HOLDS(type == CU_MEMORYTYPE_DEVICE && managed == 0);
  OK(cuPointerGetAttributes(2, asked, answers, CUdeviceptr(&type)));
  HOLDS(type == 0 && managed == 0);
  OK(cuMemAllocAsync(&pointer, 4, stream));
  OK(cuMemFreeAsync(pointer, stream));
}

void virtual_memory() {
  start();
  const CUmemLocation device{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, device};
  const CUmemAccessDesc access{device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle first, second;
  OK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  FAILS(INVALID_VALUE, cuMemCreate(&first, 1000, &properties, 0));
  OK(cuMemCreate(&first, size, &properties, 0));
  OK(cuMemCreate(&second, size, &properties, 0));
  OK(cuMemAddressReserve(&pointer, 4 * size, 0, 0, 0));
  HOLDS(pointer % size == 0);
  FAILS(INVALID_VALUE, cuMemSetAccess(pointer, size, &access, 1));
  OK(cuMemMap(pointer, size, 0, first, 0));
  FAILS(INVALID_VALUE, cuMemMap(pointer, size, 0, second, 0));
  OK(cuMemSetAccess(pointer, size, &access, 1));
  OK(cuMemsetD32(pointer + size - 4, 1, 1));
  OK(cuMemMap(pointer + size, size, 0, second, 0));
  OK(cuMemRelease(second));
  OK(cuMemSetAccess(pointer + size, size, &access, 1));
  OK(cuMemsetD32(pointer + size, 2, 1));
  cells = pointer + size - 4;
  OK(cuLaunchKernel(add, 1, 1, 1, 2, 1, 1, 0, nullptr, arguments, nullptr));
  HOLDS(word_at(cells) == 6 && word_at(cells + 4) == 7);
  FAILS(INVALID_VALUE, cuMemAddressFree(pointer, 4 * size));
  OK(cuMemUnmap(pointer, 2 * size));
  OK(cuMemMap(pointer + 3 * size, size, 0, first, 0));
  OK(cuMemSetAccess(pointer + 3 * size, size, &access, 1));
  HOLDS(word_at(pointer + 4 * size - 4) == 6);
  OK(cuMemUnmap(pointer + 3 * size, size));
  OK(cuMemRelease(first));
  OK(cuMemAddressFree(pointer, 4 * size));
}

void streams_and_graphs() {
  start();
  CUevent before, after;
  float milliseconds;
  OK(cuEventCreate(&before, 0));
  OK(cuEventCreate(&after, 0));
  OK(cuEventRecord(before, stream));
  FAILS(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, before, after));
  OK(cuLaunchHostFunc(stream, [](void* flag) { *static_cast<int*>(flag) = 3; }, &number));
  OK(cuStreamSynchronize(stream));
  HOLDS(number == 3);

  CUgraph graph;
  CUgraphExec executable;
  CUgraphNode launched, added, copied;
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  OK(cuStreamEndCapture(stream, &graph));
  size = 1;
  OK(cuGraphGetNodes(graph, &launched, &size));
  CUDA_KERNEL_NODE_PARAMS kernel;
  OK(cuGraphKernelNodeGetParams(launched, &kernel));
  HOLDS(kernel.func == add);
  OK(cuGraphAddKernelNode(&added, graph, &launched, 1, &kernel));
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = copy.dstDevice = cells;
  copy.dstXInBytes = copy.WidthInBytes = 4;
  copy.Height = copy.Depth = 1;
  OK(cuGraphAddMemcpyNode(&copied, graph, &added, 1, &copy, primary));
  OK(cuGraphInstantiate(&executable, graph, 0));
  OK(cuGraphLaunch(executable, stream));
  HOLDS(word_at(cells + 4) == 10);
}

void textures() {
  start();
  const CUDA_ARRAY_DESCRIPTOR shape{2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  const unsigned char texels[] = {0, 0, 0, 255};
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  CUarray& array = resource.res.array.hArray;
  OK(cuArrayCreate(&array, &shape));
  CUDA_MEMCPY2D copy{0, 0, CU_MEMORYTYPE_HOST, texels, 0, nullptr, 2, 0, 0, CU_MEMORYTYPE_ARRAY, nullptr, 0, array, 0,
                     2, 2};
  OK(cuMemcpy2D(&copy));
  CUDA_ARRAY_DESCRIPTOR described;
  OK(cuArrayGetDescriptor(&described, array));
  HOLDS(memcmp(&described, &shape, sizeof shape) == 0);
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture;
  CUfunction fetch;
  void* fetch_arguments[] = {&texture, &cells};
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  OK(cuModuleLoadData(&module, kFetch.c_str()));
  OK(cuModuleGetFunction(&fetch, module, "fetch"));
  OK(cuLaunchKernel(fetch, 1, 1, 1, 1, 1, 1, 0, nullptr, fetch_arguments, nullptr));
  HOLDS(word_at(cells) == 0x3F800000);
  OK(cuTexObjectDestroy(texture));
  OK(cuArrayDestroy(array));
}

// Each scenario runs in a process of its own, since some errors stick.
int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  for (void (*scenario)() : {initialization, addresses, contexts, with_the_runtime, modules, links, launches, memory,
                             virtual_memory, streams_and_graphs, textures}) {
    if (fork() == 0) {
      scenario();
      _exit(0);
    }
    int status = 0;
    wait(&status);
    puts(status == 0 ? "" : "the scenario crashed UNEXPECTED\n");
  }
}
