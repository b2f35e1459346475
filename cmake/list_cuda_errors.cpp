// Prints the toolkit's name and message for each error code, as the rows of a C++ table. It needs no GPU.
#include <cuda_runtime_api.h>

#include <iomanip>
#include <iostream>
#include <string_view>

int main() {
  for (int code = 0; code <= cudaErrorApiFailureBase; ++code) {
    const auto error = static_cast<cudaError_t>(code);
    const std::string_view name = cudaGetErrorName(error);
    if (!name.starts_with("cuda")) continue;
    std::cout << '{' << code << ", " << std::quoted(name) << ", " << std::quoted(cudaGetErrorString(error)) << "},\n";
  }
}
