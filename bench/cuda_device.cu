#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "device.h"
#include "kernels/binary_search.cu"
#include "kernels/bitonic.cu"
#include "kernels/column_sums.cu"
#include "kernels/convolve.cu"
#include "kernels/histogram.cu"
#include "kernels/jacobi.cu"
#include "kernels/mandelbrot.cu"
#include "kernels/matmul.cu"
#include "kernels/nbody.cu"
#include "kernels/reduce.cu"
#include "kernels/scan.cu"
#include "kernels/spmv.cu"
#include "kernels/tiny_launches.cu"
#include "kernels/transpose.cu"
#include "kernels/triad.cu"

namespace warpsan::bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <typename Kernel>
const void* address_of(Kernel* kernel) {
  return reinterpret_cast<const void*>(kernel);
}

class CudaDevice : public Device {
 public:
  ~CudaDevice() override {
    for (void* pointer : pointers_) cudaFree(pointer);
  }

  Buffer allocate(size_t bytes) override {
    check(cudaMalloc(&pointers_.emplace_back(), bytes));
    return {pointers_.size() - 1, bytes};
  }

  void write(Buffer buffer, const void* from) override {
    check(cudaMemcpy(pointers_[buffer.index], from, buffer.bytes, cudaMemcpyHostToDevice));
  }

  void read(Buffer buffer, void* to) override {
    check(cudaMemcpy(to, pointers_[buffer.index], buffer.bytes, cudaMemcpyDeviceToHost));
  }

  void launch(const std::string& kernel, Shape grid, Shape block, std::vector<Argument> arguments) override {
    std::vector<void*> addresses;
    for (Argument& argument : arguments) {
      const auto* buffer = std::get_if<Buffer>(&argument);
      const auto locate = [](auto& value) -> void* { return &value; };
      addresses.push_back(buffer != nullptr ? &pointers_[buffer->index] : std::visit(locate, argument));
    }
    check(cudaLaunchKernel(kernels_.at(kernel), dim3(grid.x, grid.y), dim3(block.x, block.y), addresses.data()));
  }

  void finish() override { check(cudaDeviceSynchronize()); }

 private:
  std::vector<void*> pointers_;
  const std::map<std::string, const void*> kernels_ = {
      {"add_earlier_blocks", address_of(add_earlier_blocks)},
      {"binary_search", address_of(binary_search)},
      {"bitonic_finish", address_of(bitonic_finish)},
      {"bitonic_step", address_of(bitonic_step)},
      {"column_sums", address_of(column_sums)},
      {"convolve", address_of(convolve)},
      {"copy_keys", address_of(copy_keys)},
      {"histogram", address_of(histogram)},
      {"jacobi", address_of(jacobi)},
      {"mandelbrot", address_of(mandelbrot)},
      {"matmul", address_of(matmul)},
      {"mix_in", address_of(mix_in)},
      {"nbody", address_of(nbody)},
      {"reduce", address_of(reduce)},
      {"scan_blocks", address_of(scan_blocks)},
      {"spmv", address_of(spmv)},
      {"transpose", address_of(transpose)},
      {"triad", address_of(triad)},
  };
};

}  // namespace

std::unique_ptr<Device> open_device(const std::string& /*workload*/) { return std::make_unique<CudaDevice>(); }

}  // namespace warpsan::bench
