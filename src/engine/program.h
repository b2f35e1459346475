#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memory/address_space.h"
#include "ptx/module.h"

namespace warpsan::engine {

struct KernelInfo {
  struct Parameter {
    uint32_t offset, size;
  };

  std::string name;
  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;
  uint64_t static_shared_bytes = 0;
  uint64_t local_bytes = 0;
  std::optional<Dim3> max_threads, required_threads, required_cluster;
  bool needs_cluster = false;
  std::optional<uint32_t> max_cluster_blocks;
  bool grid_counts_clusters = false;
  unsigned ptx_target = 0;
};

class Kernel;
const KernelInfo& info(const Kernel& kernel);

/// Modules linked together and loaded on one device. Not safe to call from several threads at once.
class Program {
 public:
  /// Allocates and initialises the modules' variables. Whoever resets the device releases them with its other memory.
  Program(std::vector<std::shared_ptr<const ptx::Module>> modules, memory::AddressSpace& memory, int device);
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Compiles the kernel on first use. Null if there is none of that name. Throws ptx::ParseError.
  Kernel* find_kernel(std::string_view name);
  /// The name of the kernel that device code knows by this address; empty if there is none.
  std::string_view kernel_at(uint64_t address) const;
  std::shared_ptr<memory::Allocation> find_variable(std::string_view name) const;
  /// For a __managed__ variable that another device has already. Before any kernel is compiled.
  void share_variable(std::string_view name, std::shared_ptr<memory::Allocation> storage);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsan::engine
