// Brightens a row of pixels. The answer comes out right, and the program still has two mistakes.
#include <cstdio>
#include <vector>

__global__ void brighten(float* pixels, int count, float gain) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > count) return;
  pixels[i] = fminf(pixels[i] * gain, 1.0f);
}

int main() {
  const int count = 1000;
  std::vector<float> image(count, 0.25f);

  float* pixels;
  cudaMalloc(&pixels, count * sizeof(float));
  cudaMemcpy(pixels, image.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  brighten<<<(count + 255) / 256, 256>>>(pixels, count, 2.0f);
  cudaMemcpy(image.data(), pixels, count * sizeof(float), cudaMemcpyDeviceToHost);

  std::printf("first pixel %.2f, last pixel %.2f\n", image.front(), image.back());
}
