// Runs instruction forms on a real GPU (sm_90 or later), and prints each with its results:
//
//     nvcc -std=c++20 -O1 record.cpp -lcuda -o record && python3 forms.py | ./record > h100.txt
//
// With an argument, it also writes every result to that file, as 64-bit words, for finding where a hash went wrong.
#include <cuda.h>

#include <fstream>
#include <iostream>

#include "probe.h"

namespace warpsan::hardware {
namespace {

constexpr size_t kColumnBytes = kCases * sizeof(uint64_t);
constexpr size_t kMostColumns = 6;

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  const char* name = "an unknown error";
  cuGetErrorName(status, &name);
  throw std::runtime_error(std::string("CUDA gave ") + name);
}

std::string kernel_name(size_t index) { return "form" + std::to_string(index); }

CUmodule load(const std::vector<std::string>& forms) {
  std::string text(kModuleHeader);
  for (size_t i = 0; i < forms.size(); ++i) text += Probe(forms[i]).kernel(kernel_name(i));
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, text.c_str()));
  return module;
}

std::vector<Column> run(const Probe& probe, CUfunction kernel, CUdeviceptr columns) {
  check(cuMemsetD8(columns, 0, kMostColumns * kColumnBytes));
  size_t position = probe.results.size();
  for (const Column& source : source_columns(probe.sources)) {
    check(cuMemcpyHtoD(columns + position++ * kColumnBytes, source.data(), kColumnBytes));
  }
  void* parameter = &columns;
  check(cuLaunchKernel(kernel, kCases / 32, 1, 1, 32, 1, 1, 0, nullptr, &parameter, nullptr));
  std::vector<Column> results(probe.results.size(), Column(kCases));
  for (size_t i = 0; i < results.size(); ++i) {
    check(cuMemcpyDtoH(results[i].data(), columns + i * kColumnBytes, kColumnBytes));
  }
  return results;
}

void record(const std::vector<std::string>& forms, std::ofstream& everything) {
  CUcontext context = nullptr;
  CUdeviceptr columns = 0;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  check(cuMemAlloc(&columns, kMostColumns * kColumnBytes));
  CUmodule module = load(forms);
  for (size_t i = 0; i < forms.size(); ++i) {
    const Probe probe(forms[i]);
    CUfunction kernel = nullptr;
    check(cuModuleGetFunction(&kernel, module, kernel_name(i).c_str()));
    const std::vector<Column> results = run(probe, kernel, columns);
    std::cout << forms[i] << " =" << std::hex;
    for (const uint64_t word : probe.summarise(results)) std::cout << ' ' << word;
    std::cout << '\n';
    for (const Column& column : results) everything.write(reinterpret_cast<const char*>(column.data()), kColumnBytes);
  }
}

}  // namespace
}  // namespace warpsan::hardware

int main(int argc, char** argv) {
  std::vector<std::string> forms;
  for (std::string form; std::getline(std::cin, form);) forms.push_back(form);
  std::ofstream everything;
  if (argc > 1) everything.open(argv[1], std::ios::binary);
  try {
    warpsan::hardware::record(forms, everything);
  } catch (const std::exception& error) {
    std::cerr << "record: " << error.what() << '\n';
    return 1;
  }
}
