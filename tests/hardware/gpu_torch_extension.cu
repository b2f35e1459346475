#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

__global__ void embed_rows(const float* table, const int64_t* ids, float* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = table[ids[blockIdx.x] * blockDim.x + threadIdx.x];  // embed_rows
}

at::Tensor embed(const at::Tensor& table, const at::Tensor& ids) {
  at::Tensor out = at::empty({ids.size(0), table.size(1)}, table.options());
  embed_rows<<<ids.size(0), table.size(1), 0, c10::cuda::getCurrentCUDAStream()>>>(
      table.data_ptr<float>(), ids.data_ptr<int64_t>(), out.data_ptr<float>());
  return out;
}

TORCH_LIBRARY(probe, module) { module.def("embed", embed); }
