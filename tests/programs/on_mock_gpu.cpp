// A job for parts/mock_gpu.cpp: on_mock_gpu MODULE [calls|count]. It reads from its input the step at which an index
// goes wrong, and that index.
#include <cuda.h>

#include <cstdio>
#include <string>

int main(int count, char** words) {
  const std::string scene = count > 2 ? words[2] : "";
  CUmodule module;
  CUfunction gather, tally;
  cuModuleLoad(&module, words[1]);
  cuModuleGetFunction(&gather, module, "gather");
  cuModuleGetFunction(&tally, module, "count");
  int values[128] = {}, bad_step = 0, bad_index = 0;
  CUdeviceptr table, index, out;
  cuMemAlloc(&table, sizeof values);
  cuMemAlloc(&index, sizeof values);
  cuMemAlloc(&out, sizeof values);
  cuMemcpyAsync(table, CUdeviceptr(values), sizeof values, nullptr);
  if (scanf("%d %d", &bad_step, &bad_index) == 2) puts("the job has begun");
  void* arguments[] = {&table, &index, &out};
  for (int step = 1; step <= 50; ++step) {
    values[100] = step == bad_step ? bad_index : 0;
    if (scene != "unwritten") cuMemcpyAsync(index, CUdeviceptr(values), sizeof values, nullptr);
    cuLaunchKernel(gather, 4, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
  }
  if (scene == "count") cuLaunchKernel(tally, 4, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
  if (scene == "calls") cuLaunchKernel(gather, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr);
  if (scene == "calls") cuMemcpyAsync(out, table, 5000, nullptr);
  cuMemFree(table);
  cuMemFree(index);
  cuMemFree(scene == "calls" ? index : out);
}
