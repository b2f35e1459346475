#include "doctor/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "ptx/module.h"
#include "report/source/symbolizer.h"
#include "report/wording.h"

namespace warpsan::doctor {
namespace {

using fatbin::Image;
using Kind = ptx::Operand::Kind;

/// Their names are numbered in the order of the file.
bool is_literal(std::string_view name) { return name.starts_with("$str") || name.starts_with("__unnamed_"); }

std::string contents_of(const ptx::Variable& variable) {
  const std::string_view bytes(reinterpret_cast<const char*>(variable.initial.data()), variable.initial.size());
  if (is_literal(variable.name)) return fmt::format("{:?}", bytes.substr(0, bytes.find('\0')));
  if (bytes.empty()) return report::bytes(variable.size);
  return fmt::format("{} with checksum {:04x}", report::bytes(variable.size),
                     std::hash<std::string_view>{}(bytes) & 0xffff);
}

/// Turns the functions of one module into steps.
class Lister {
 public:
  Lister(const ptx::Module& module, report::Symbolizer& symbolizer) : module_(module), symbolizer_(symbolizer) {}

  std::vector<Step> list(const ptx::Function& function) {
    body_ = &module_.body(function);
    registers_.clear();
    lines_.clear();
    std::vector<Step> steps;
    if (function.max_threads) steps.push_back({fmt::format("__launch_bounds__({})", function.max_threads->volume())});
    for (const ptx::Variable& variable : body_->variables) {
      if (variable.space == ptx::Space::shared) steps.push_back({"__shared__ " + contents_of(variable)});
      if (variable.space == ptx::Space::local) steps.push_back({"local memory of " + contents_of(variable)});
    }
    for (const ptx::Instruction& instruction : body_->instructions) {
      Step& step = steps.emplace_back(Step{.what = std::string(instruction.opcode), .line = line_of(instruction)});
      for (const std::string_view modifier : instruction.modifiers) step.what += fmt::format(".{}", modifier);
      if (instruction.guard) add(*instruction.guard, step);
      for (const ptx::Operand& operand : instruction.operands) add(operand, step);
    }
    return steps;
  }

 private:
  SourceLine line_of(const ptx::Instruction& instruction) {
    if (!instruction.location) return {};
    const auto [known, is_new] = lines_.try_emplace(*instruction.location);
    if (!is_new) return known->second;
    findings::DeviceSite site;
    for (std::optional<uint32_t> next = instruction.location; next; next = body_->locations[*next].inlined_at) {
      const ptx::Location& location = body_->locations[*next];
      if (location.line != 0)
        site.frames.push_back({.file = std::string(module_.file_path(location.file)), .line = location.line});
    }
    const report::Place place = symbolizer_.place(site);
    if (place.has_line()) known->second = {place.frames.front().file, place.frames.front().line};
    return known->second;
  }

  std::string name_of(std::string_view symbol) const {
    if (const ptx::Variable* variable = module_.find_variable(symbol))
      return is_literal(symbol) ? contents_of(*variable) : variable_name(symbol);
    return module_.find_function(symbol) != nullptr ? function_name(symbol) : "";
  }

  void add(const ptx::Operand& operand, Step& step) {
    const auto out = std::back_inserter(step.what);
    uint32_t index = operand.index;
    if (operand.kind == Kind::reg) index = registers_.try_emplace(index, registers_.size()).first->second;
    fmt::format_to(std::back_inserter(step.wiring), "{}{}:{} ", operand.negated ? "!" : "",
                   static_cast<int>(operand.kind), index);
    for (const ptx::Operand& element : operand.elements) add(element, step);
    if (operand.kind == Kind::integer) {
      fmt::format_to(out, " {}", operand.value);
    } else if (operand.kind == Kind::f32) {
      fmt::format_to(out, " {}", std::bit_cast<float>(static_cast<uint32_t>(operand.value)));
    } else if (operand.kind == Kind::f64) {
      fmt::format_to(out, " {}", std::bit_cast<double>(operand.value));
    } else {
      const std::string name = operand.kind == Kind::symbol ? name_of(operand.name) : std::string(operand.name);
      if (!name.empty() && (operand.kind == Kind::symbol || operand.kind == Kind::special || operand.kind == Kind::reg))
        step.what += " " + name;
      if (operand.value != 0) fmt::format_to(out, " {:+}", operand.value);
    }
  }

  const ptx::Module& module_;
  report::Symbolizer& symbolizer_;
  const ptx::Body* body_ = nullptr;
  std::unordered_map<uint32_t, uint32_t> registers_;
  std::unordered_map<uint32_t, SourceLine> lines_;  ///< By location.
};

const Image* choose(const std::vector<Image>& images, Image::Kind kind, const std::vector<std::string>& preferred) {
  const Image* best = nullptr;
  const auto rank = [&](const Image& image) {
    return std::tuple(std::ranges::count(preferred, image.target_name()), image.target, image.suffix);
  };
  for (const Image& image : images) {
    if (image.kind == kind && (best == nullptr || rank(image) > rank(*best))) best = &image;
  }
  return best;
}

/// The routines of one part, by their mangled names.
using Routines = std::map<std::string, Routine, std::less<>>;

void add_ptx(const Image& image, report::Symbolizer& symbolizer, Routines& routines, Listing& listing) {
  std::optional<std::string> text = fatbin::extract_ptx(image);
  if (!text) return;
  const ptx::Module module(std::move(*text));
  listing.ptx_targets.insert(
      Image{.kind = Image::Kind::ptx, .target = image.target, .suffix = image.suffix}.target_name());
  Lister lister(module, symbolizer);
  for (const ptx::Function& function : module.functions()) {
    if (!function.is_defined) continue;
    routines[std::string(function.name)] = {function.is_kernel ? Routine::Kind::kernel : Routine::Kind::function,
                                            lister.list(function)};
  }
  for (const ptx::Variable& variable : module.variables()) {
    if (is_literal(variable.name) || variable.linkage == ptx::Linkage::external) continue;
    routines[std::string(variable.name)] = {Routine::Kind::variable, {{contents_of(variable)}}};
  }
}

void add_machine_code(const Image& cubin, Routines& routines, Listing& listing) {
  listing.machine_targets.insert(cubin.target_name());
  const fatbin::RegisterCounts registers = fatbin::register_counts(cubin);
  const bool has_ptx = !routines.empty();
  for (const auto& [name, hash] : fatbin::read_cubin(cubin).code_hashes) {
    // What PTX does not have is the assembler's own, such as the slow path of a division.
    if (has_ptx && !routines.contains(name)) continue;
    routines[name].machine_code = hash;
    if (const auto count = registers.find(name); count != registers.end()) routines[name].registers = count->second;
  }
}

/// Files may each have a template's instance, which is one routine, or static functions of one name, which are several.
void add_routine(const std::string& symbol, Routine routine, Listing& listing) {
  const std::string name = routine.kind == Routine::Kind::variable ? variable_name(symbol) : demangle(symbol);
  for (int copy = 1;; ++copy) {
    const std::string unique = copy == 1 ? name : fmt::format("{} #{}", name, copy);
    const auto other = listing.routines.find(unique);
    if (other == listing.routines.end()) {
      listing.routines.emplace(unique, std::move(routine));
      return;
    }
    if (!routine.steps.empty() && std::ranges::equal(routine.steps, other->second.steps, {}, &Step::what, &Step::what))
      return;
  }
}

}  // namespace

Listing list_code(const Binary& binary, const std::vector<std::string>& preferred) {
  Listing listing;
  const std::map<findings::StackId, findings::HostStack> no_stacks;
  report::Symbolizer symbolizer(no_stacks);
  try {
    for (const fatbin::Fatbin& part : binary.parts) {
      Routines routines;
      for (const std::vector<Image>& images :
           part.objects.empty() ? std::span(&part.images, 1) : std::span(part.objects)) {
        const Image* ptx = choose(images, Image::Kind::ptx, preferred);
        if (ptx == nullptr) ptx = choose(images, Image::Kind::cubin, preferred);
        if (ptx != nullptr) add_ptx(*ptx, symbolizer, routines, listing);
      }
      if (const Image* cubin = choose(part.images, Image::Kind::cubin, preferred))
        add_machine_code(*cubin, routines, listing);
      for (auto& [symbol, routine] : routines) add_routine(symbol, std::move(routine), listing);
    }
  } catch (const fatbin::DamagedFatbin& error) {
    throw BadBinary(fmt::format("the device code in `{}` is damaged: {}", binary.path, error.what()));
  } catch (const ptx::ParseError& error) {
    throw BadBinary(fmt::format("cannot read the PTX in `{}`: line {}: {}", binary.path, error.line, error.what()));
  }
  return listing;
}

}  // namespace warpsan::doctor
