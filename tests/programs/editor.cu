// For an editor to step through. With an argument, it reads out of bounds or never ends.
#include <cstdio>
#include <cstring>

struct Sample {
  int id;
  float2 at;
};

__device__ int squared(int n) {
  int result = n * n;  // squared
  return result;
}

__global__ void fill(Sample* samples, int n) {
  __shared__ int squares[64];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Sample sample;
  sample.id = i;
  squares[threadIdx.x] = squared(i);  // call
  __syncthreads();                    // barrier
  sample.at = {float(squares[0]), 0.5f};
  if (i < n) samples[i] = sample;  // store
}

__global__ void count(unsigned long long* counter) {
  for (unsigned long long i = 1; i != 0; ++i) {
    *counter = i;  // loop
  }
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  // What a program prints, or reads, must not be taken for the protocol.
  std::printf("Content-Length: 2\r\n\r\n\xff caf\xc3\xa9 %d\n", std::getchar());
  Sample* samples = nullptr;
  cudaMalloc(&samples, 100 * sizeof(Sample));
  if (std::strcmp(scene, "endless") == 0) count<<<1, 1>>>(reinterpret_cast<unsigned long long*>(samples));
  fill<<<2, 64>>>(samples, std::strcmp(scene, "overflow") == 0 ? 101 : 100);  // launch
  Sample last;
  cudaMemcpy(&last, samples + 99, sizeof last, cudaMemcpyDeviceToHost);
  std::fprintf(stderr, "last %d\n", last.id);
  cudaFree(samples);
}
