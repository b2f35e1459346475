// Runs one workload on the back end that this program was linked with. run.py is its only user.
//
//   PROGRAM                                   lists the workloads
//   PROGRAM WORKLOAD SCALE RUNS RESULT_FILE   prints the result's element type, then the seconds of each run
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "workloads.h"

namespace warpsan::bench {
namespace {

double time_run(Device& device, const Job& job) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < job.repeats; ++i) job.launch();
  device.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void save(Device& device, Buffer buffer, const std::string& path) {
  std::string bytes(buffer.bytes, '\0');
  device.read(buffer, bytes.data());
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) throw std::runtime_error("cannot write " + path);
}

void run(const std::string& name, double scale, int runs, const std::string& result_path) {
  const auto workload = std::ranges::find(workloads(), name, &Workload::name);
  if (workload == workloads().end()) throw std::runtime_error("there is no workload called " + name);
  const std::unique_ptr<Device> device = open_device(name);
  const Job job = workload->prepare(*device, scale);
  std::cout << static_cast<char>(job.element) << '\n';
  for (int i = 0; i < runs; ++i) std::cout << time_run(*device, job) << '\n';
  save(*device, job.result, result_path);
}

}  // namespace
}  // namespace warpsan::bench

int main(int argc, char** argv) try {
  if (argc == 1) {
    for (const auto& workload : warpsan::bench::workloads()) std::cout << workload.name << '\n';
    return 0;
  }
  if (argc != 5) throw std::runtime_error("expected WORKLOAD SCALE RUNS RESULT_FILE");
  warpsan::bench::run(argv[1], std::stod(argv[2]), std::stoi(argv[3]), argv[4]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << argv[0] << ": " << error.what() << '\n';
  return 1;
}
