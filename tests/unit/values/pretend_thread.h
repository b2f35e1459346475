// A thread that stands at a line of variables.cu and has run nothing: it holds only what is assigned to it.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "../../nvcc.h"
#include "support/files.h"
#include "values/scope.h"
#include "values/stopped_thread.h"

namespace warpsan::values {

inline const ptx::Module& module_with_dwarf() {
  static const ptx::Module kModule(compile_with_nvcc("values/variables.cu", "-w -ptx -G"));
  return kModule;
}

inline const ptx::Module& module_with_lines() {
  static const ptx::Module kModule(compile_with_nvcc("values/variables.cu", "-w -ptx -lineinfo"));
  return kModule;
}

/// The line that ends in `// MARK`.
inline uint32_t line_marked(const std::string& mark) {
  static const std::string kSource = contents_of_file(WARPSAN_SOURCE_DIR "/tests/unit/values/variables.cu");
  return 1 + std::ranges::count(kSource.substr(0, kSource.find("// " + mark + "\n")), '\n');
}

/// At that line's first instruction.
inline Scope scope_at(const ptx::Module& module, const std::string& mark, unsigned depth = 0) {
  const uint32_t line = line_marked(mark);
  for (const ptx::Function& function : module.functions()) {
    const ptx::Body& body = module.body(function);
    for (uint32_t i = 0; i < body.instructions.size(); ++i) {
      const auto location = body.instructions[i].location;
      if (location && body.locations[*location].line == line) return {module, function, i, depth};
    }
  }
  throw std::logic_error("no code is marked " + mark);
}

class PretendThread : public StoppedThread {
 public:
  explicit PretendThread(const Scope& scope) : scope_(&scope) {}

  void move_to(const Scope& scope) { scope_ = &scope; }

  const Scope& scope() const override { return *scope_; }

  std::optional<Word> read_register(uint32_t index) const override {
    const auto found = registers_.find(&scope_->body().registers.at(index));
    return found == registers_.end() ? Word{0, ~uint64_t{0}} : Word{found->second};
  }
  void write_register(uint32_t index, uint64_t bits) override {
    registers_[&scope_->body().registers.at(index)] = bits;
  }

  /// Every x is 7, and every y and z is 1.
  std::optional<uint64_t> read_special(std::string_view name) const override {
    if (name.find("id.") == std::string_view::npos) return std::nullopt;
    return name.ends_with(".x") ? 7 : 1;
  }

  /// The first byte of each is 9, and the others are 0.
  std::optional<Bytes> read_parameter(uint32_t index) const override {
    Bytes bytes{std::string(scope_->function().parameters.at(index).size, '\0')};
    bytes.data[0] = 9;
    return bytes;
  }

  std::optional<Extent> find_symbol(std::string_view symbol, uint64_t offset) const override {
    const auto& own = scope_->body().variables;
    const auto local = std::ranges::find(own, symbol, &ptx::Variable::name);
    const ptx::Variable* variable = local != own.end() ? &*local : scope_->module().find_variable(symbol);
    if (variable == nullptr) return std::nullopt;
    const size_t index = std::ranges::find(objects_, variable, &Object::variable) - objects_.begin();
    if (index == objects_.size()) objects_.push_back({variable, initial_bytes(*variable)});
    return Extent{((index + 1) << kObjectShift) + offset, objects_[index].bytes.data.size() - offset};
  }

  Bytes read_memory(uint64_t address, uint64_t size) const override {
    const Bytes& bytes = object_at(address, size).bytes;
    return {bytes.data.substr(offset_of(address), size), bytes.undefined.substr(offset_of(address), size)};
  }
  void write_memory(uint64_t address, std::string_view data) override {
    Bytes& bytes = object_at(address, data.size()).bytes;
    bytes.data.replace(offset_of(address), data.size(), data);
    bytes.undefined.replace(offset_of(address), data.size(), data.size(), '\0');
  }

  /// A shared address is one in the first object that was asked for.
  uint64_t generic_address(ptx::Space space, uint64_t address) const override {
    return space == ptx::Space::shared ? address + (uint64_t{1} << kObjectShift) : address;
  }
  std::string describe_address(uint64_t /*address*/) const override { return ""; }

 private:
  static constexpr unsigned kObjectShift = 32;
  static constexpr uint64_t kDynamicSharedBytes = 20;

  struct Object {
    const ptx::Variable* variable;
    Bytes bytes;
  };

  static uint64_t offset_of(uint64_t address) { return static_cast<uint32_t>(address); }

  static Bytes initial_bytes(const ptx::Variable& variable) {
    Bytes bytes{{variable.initial.begin(), variable.initial.end()}};
    bytes.data.resize(variable.size == 0 ? kDynamicSharedBytes : variable.size);
    bytes.undefined.resize(bytes.data.size(), variable.initial.empty() ? '\xff' : '\0');
    return bytes;
  }

  Object& object_at(uint64_t address, uint64_t size) const {
    const uint64_t index = (address >> kObjectShift) - 1;
    if (index >= objects_.size() || offset_of(address) + size > objects_[index].bytes.data.size())
      throw Error("Out of bounds.");
    return objects_[index];
  }

  const Scope* scope_;
  std::map<const ptx::Register*, uint64_t> registers_;
  mutable std::vector<Object> objects_;
};

}  // namespace warpsan::values
