// A driver and a CUPTI in one, for `warpsan gpu` without a GPU. Device memory is the host's, and each kernel of
// mock_kernels.cu has a twin here that does what a GPU would.
#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "mock_driver.cpp"

namespace {

struct CallbackData {
  uint32_t is_exit;
  const char* function;
  const void* arguments;
  int* result;
  const char* symbol;
  void* context;
};

void (*callback)(void*, uint32_t, uint32_t, const CallbackData*);
std::map<uintptr_t, size_t> allocations;
int sticky_error;

int traced(uint32_t id, const char* function, const auto& arguments, const auto& body) {
  int result = 0;
  CallbackData data{0, function, &arguments, &result, nullptr, &allocations};
  if (callback != nullptr) callback(nullptr, 1, id, &data);
  result = sticky_error != 0 ? sticky_error : body();
  data.is_exit = 1;
  if (callback != nullptr) callback(nullptr, 1, id, &data);
  return result;
}

/// A small overflow goes unnoticed.
bool is_mapped(const void* pointer) {
  const auto above = allocations.upper_bound(reinterpret_cast<uintptr_t>(pointer));
  return above != allocations.begin() &&
         reinterpret_cast<uintptr_t>(pointer) < std::prev(above)->first + std::prev(above)->second + 1024;
}

void run(const std::string& kernel, unsigned threads, int** const* arguments) {
  if (kernel == "count") ++**arguments[0];  // Every thread reads the same value.
  for (unsigned i = 0; i < threads && kernel == "gather" && sticky_error == 0; ++i) {
    const int* element = *arguments[0] + (*arguments[1])[i];
    if (!is_mapped(element)) sticky_error = 700;
    if (sticky_error == 0) (*arguments[2])[i] = *element + (getenv("MOCK_MISCOMPILES") != nullptr && i == 5);
  }
}

}  // namespace

extern "C" {

int cuptiSubscribe(void**, decltype(callback) function, void*) { return callback = function, 0; }
int cuptiEnableDomain(uint32_t, void*, uint32_t) { return 0; }

int cuGetErrorName(int error, const char** name) {
  return *name = error == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_INVALID_VALUE", 0;
}
int cuGetErrorString(int, const char** text) { return *text = "invalid argument", 0; }
int cuStreamQuery(void*) { return sticky_error; }
int cuStreamSynchronize(void*) {
  return traced(1, __func__, 0, [] { return 0; });
}

int cuMemAlloc_v2(uintptr_t* address, size_t bytes) {
  return traced(2, __func__, std::pair(address, bytes), [&] {
    allocations[*address = reinterpret_cast<uintptr_t>(calloc(bytes + 4096, 1))] = bytes;
    return 0;
  });
}

int cuMemFree_v2(uintptr_t address) {
  return traced(3, __func__, address, [&] { return allocations.erase(address) == 0; });
}

int cuMemcpyAsync(void* to, const void* from, size_t bytes, void*) {
  return traced(4, __func__, std::array{uintptr_t(to), uintptr_t(from), bytes},
                [&] { return bytes > 4096 ? 1 : (memcpy(to, from, bytes), 0); });
}

int cuMemsetD32Async(uint32_t* to, uint32_t word, size_t count, void*) {
  while (count-- > 0) *to++ = word;
  return 0;
}

int cuModuleLoad(void** module, const char* path) {
  return traced(5, __func__, std::pair(module, path), [&] { return *module = new int, 0; });
}

int cuModuleGetFunction(std::string** function, void* module, const char* name) {
  const void* arguments[] = {function, module, name};
  return traced(6, __func__, arguments, [&] { return *function = new std::string(name), 0; });
}

int cuLaunchKernel(std::string* function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned height,
                   unsigned depth, unsigned shared, void* stream, int*** parameters, void** extra) {
  const struct {
    void* function;
    unsigned shape[7];
    void *stream, *parameters, *extra;
  } arguments{function, {x, y, z, threads, height, depth, shared}, stream, parameters, extra};
  return traced(7, __func__, arguments,
                [&] { return threads > 1024 ? 1 : (run(*function, x * threads, parameters), 0); });
}
}
