// Kernels that give textures, surfaces and the device runtime the wildest arguments. Prints "ok" if all stayed in place.
#include <sys/mman.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int kCount = 12, kSide = 8;
__constant__ float reals[kCount] = {0, -1, 0.5f, 1e9f, -1e9f, 2147483648.f, -4294967296.f, FLT_MAX, -FLT_MAX, INFINITY, -INFINITY, NAN};
__constant__ int wholes[kCount] = {0, -1, 8, -8, 1 << 16, 1 << 24, 1 << 28, 1 << 30, -(1 << 30), INT_MAX - 3, INT_MIN, INT_MAX};

void require(bool holds, const char* what) {
  if (holds) return;
  printf("failed: %s\n", what);
  exit(1);
}

enum Shape { kFlat, kVolume, kLayers, kCube, kShapes };

/// Every texel is 1 and the border is 0, so anything else was read from elsewhere.
__global__ void fetch(cudaTextureObject_t texture, Shape shape, int* strays) {
  const float x = reals[threadIdx.x], y = reals[threadIdx.y], z = reals[blockIdx.x];
  float texel = 0;
  if (shape == kFlat) texel = tex2DLod<float>(texture, x, y, z) * tex2DGrad<float>(texture, x, y, {z, x}, {y, z});
  if (shape == kVolume) texel = tex3D<float>(texture, x, y, z);
  if (shape == kLayers) texel = tex2DLayered<float>(texture, x, y, wholes[blockIdx.x]);
  if (shape == kCube) texel = texCubemap<float>(texture, x, y, z);
  if (!(texel >= 0 && texel <= 1)) atomicAdd(strays, 1);
}

__global__ void readSurface(cudaSurfaceObject_t surface, Shape shape, int* strays) {
  const int x = wholes[threadIdx.x] & ~3, y = wholes[threadIdx.y], z = wholes[blockIdx.x];
  float texel = 0;
  if (shape == kVolume) texel = surf3Dread<float>(surface, x, y, z, cudaBoundaryModeClamp);
  if (shape == kLayers) texel = surf2DLayeredread<float>(surface, x, y, z, cudaBoundaryModeZero);
  if (texel != 0 && texel != 1) atomicAdd(strays, 1);
}

void sample(Shape shape, int* strays) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  const size_t depth = shape == kFlat ? 0 : 6;
  const unsigned flags = shape == kLayers ? cudaArrayLayered : shape == kCube ? cudaArrayCubemap : 0;
  cudaMipmappedArray_t levels;
  cudaMallocMipmappedArray(&levels, &format, {kSide, kSide, depth}, shape == kFlat ? 3 : 1, flags | cudaArraySurfaceLoadStore);
  std::vector<float> ones(kSide * kSide * 6, 1);
  cudaResourceDesc top{cudaResourceTypeArray}, all{cudaResourceTypeMipmappedArray};
  for (int level = shape == kFlat ? 2 : 0; level >= 0; --level) {
    const size_t side = kSide >> level;
    cudaMemcpy3DParms copy{};
    cudaGetMipmappedArrayLevel(&copy.dstArray, levels, level);
    copy.srcPtr = {ones.data(), side * sizeof(float), side, side};
    copy.extent = {side, side, depth == 0 ? 1 : depth};
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    top.res.array.array = copy.dstArray;
  }
  all.res.mipmap.mipmap = levels;
  for (int options = 0; options < 16; ++options) {
    cudaTextureDesc how{};
    for (auto& mode : how.addressMode) mode = cudaTextureAddressMode(options % 4);
    how.filterMode = how.mipmapFilterMode = cudaTextureFilterMode(options / 4 % 2);
    how.normalizedCoords = options / 8;
    how.maxMipmapLevelClamp = 2;
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, how.normalizedCoords ? &all : &top, &how, nullptr);
    fetch<<<kCount, dim3(kCount, kCount)>>>(texture, shape, strays);
    cudaDeviceSynchronize();
    cudaDestroyTextureObject(texture);
  }
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &top);
  readSurface<<<kCount, dim3(kCount, kCount)>>>(surface, shape, strays);
  require(cudaDeviceSynchronize() == cudaSuccess && *strays == 0, "only texels are read");
  cudaDestroySurfaceObject(surface);
  cudaFreeMipmappedArray(levels);
}

__global__ void child(char* bytes) { *bytes = 1; }

__global__ void callTheRuntime(char* host, char* device, int call) {
  const size_t huge = size_t{1} << 63;
  if (call == 0) cudaMemsetAsync(host, 1, 64);
  if (call == 1) cudaMemcpyAsync(host, device, 64, cudaMemcpyDefault);
  if (call == 2) cudaMemsetAsync(device, 1, ~size_t{0});
  if (call == 3) cudaMemset2DAsync(device, host - device, 1, 8, 2);
  if (call == 4) cudaMemset2DAsync(device, huge, 1, 8, 3);
  if (call == 5) cudaMemcpy2DAsync(device, host - device, device + 16, 8, 8, 2, cudaMemcpyDeviceToDevice);
  if (call == 6) cudaMemset3DAsync({device, 8, 8, huge / 8}, 1, {8, 1, 3});
  if (call == 7) cudaMemcpy3DAsync((cudaMemcpy3DParms*)host);
  if (call == 8) cudaGetDevice((int*)host);
  if (call == 9) child<<<1, 1>>>(host);
  if (call == 10) child<<<1, 1, 0, (cudaStream_t)host>>>(device);
  if (call == 11) child<<<1, 1, huge - 1>>>(device);
  if (call == 12) ((void (*)(char*))host)<<<1, 1>>>(device);
  if (call == 13) cudaEventRecord((cudaEvent_t)host, 0);
  if (call == 14) cudaLaunchDeviceV2(host, 0);
  if (call == 15) cudaFree(host);
}

int main(int, char** argv) {
  if (argv[1] == std::string("textures")) {
    int* strays;
    cudaMallocManaged(&strays, sizeof *strays);
    *strays = 0;
    for (int shape = 0; shape < kShapes; ++shape) sample(Shape(shape), strays);
    cudaFree(strays);
  } else if (argv[1] == std::string("read-only")) {
    char* page = (char*)mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cudaHostRegister(page, 4096, cudaHostRegisterReadOnly | cudaHostRegisterMapped);
    child<<<1, 1>>>(page);
    require(cudaMemset(page, 1, 1) == cudaErrorInvalidValue, "a memset is refused");
    cudaDeviceSynchronize();
  } else {
    std::vector<char> host(256);
    char* device;
    cudaMalloc(&device, 64);
    cudaMemset(device, 1, 64);
    callTheRuntime<<<1, 1>>>(host.data(), device, atoi(argv[1]));
    cudaDeviceSynchronize();
    require(host == std::vector<char>(256), "host memory is untouched");
    cudaFree(device);
  }
  puts("ok");
}
