#include "compile/lower/fusion.h"

#include <algorithm>
#include <array>
#include <deque>
#include <string>

#include "compile/lower/lowering.h"
#include "compile/lower/modifiers.h"

namespace warpsan::compile {
namespace {

using ptx::Instruction;
using ptx::Operand;
using Kind = Operand::Kind;

bool is_rounded(const Instruction& instruction) {
  return instruction.has("rn") || instruction.has("rz") || instruction.has("rm") || instruction.has("rp");
}

bool may_contract(const Instruction& instruction) {
  const std::vector<ptx::Type> types = instruction.types();
  return instruction.operands.size() == 3 && types.size() == 1 && ptx::is_float(types[0]) && !is_rounded(instruction);
}

bool is_sum(const Instruction& instruction) {
  return (instruction.opcode == "add" || instruction.opcode == "sub") && may_contract(instruction);
}

/// Division and square roots become code with branches before anything is fused.
bool ends_straight_code(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (opcode == "div" || opcode == "rem" || opcode == "sqrt" || opcode == "rcp")
    return is_rounded(instruction) || instruction.has("s64") || instruction.has("u64");
  return opcode == "bra" || opcode == "brx" || opcode == "call" || (instruction.guard && !is_sum(instruction));
}

/// A product is fused only if all its uses are sums in the same straight run of code.
class Finder {
 public:
  explicit Finder(const ptx::Body& body) : body_(body), mentions_(body.registers.size()) {
    for (const Instruction& instruction : body.instructions) {
      for (const Operand& operand : instruction.operands) count(operand);
    }
  }

  Fusions run() {
    for (uint32_t position = 0; position < body_.instructions.size(); ++position) {
      const Instruction& instruction = body_.instructions[position];
      if (labels_.contains(position) || ends_straight_code(instruction)) choose();
      if (is_sum(instruction)) {
        note_sum(position);
      } else if (!instruction.guard) {
        note_carrier(position);
      }
    }
    choose();
    return std::move(found_);
  }

 private:
  struct Product {
    uint32_t position = 0;
    uint32_t sums = 0, other_uses = 0;
  };

  /// A register that holds a product, or its negation.
  struct Carrier {
    Product* product = nullptr;
    bool is_negated = false;
  };

  struct Sum {
    uint32_t position = 0;
    std::array<Carrier, 2> terms;
  };

  void count(const Operand& operand) {
    if (operand.kind == Kind::reg) ++mentions_[operand.index];
    if (operand.kind == Kind::label) labels_.insert(operand.index);
    for (const Operand& element : operand.elements) count(element);
  }

  Carrier carrier_in(const Operand& operand) const {
    const auto found = operand.kind == Kind::reg ? carriers_.find(operand.index) : carriers_.end();
    return found != carriers_.end() ? found->second : Carrier{};
  }

  void note_carrier(uint32_t position) {
    const Instruction& instruction = body_.instructions[position];
    if (instruction.operands.size() < 2 || instruction.operands[0].kind != Kind::reg) return;
    Carrier carrier;
    if (instruction.opcode == "mul" && may_contract(instruction) && !instruction.has("sat")) {
      carrier.product = &products_.emplace_back(Product{position});
    } else if (instruction.opcode == "mov" ||
               (instruction.opcode == "neg" && std::ranges::any_of(instruction.types(), ptx::is_float))) {
      carrier = carrier_in(instruction.operands[1]);
      if (instruction.opcode == "neg") carrier.is_negated = !carrier.is_negated;
      if (carrier.product != nullptr) --carrier.product->other_uses;
    }
    if (carrier.product == nullptr) return;
    carrier.product->other_uses += mentions_[instruction.operands[0].index] - 1;
    carriers_[instruction.operands[0].index] = carrier;
  }

  void note_sum(uint32_t position) {
    const Instruction& instruction = body_.instructions[position];
    Sum sum{position, {carrier_in(instruction.operands[1]), carrier_in(instruction.operands[2])}};
    if (sum.terms[0].product == sum.terms[1].product) return;
    for (Carrier& term : sum.terms) {
      if (term.product == nullptr) continue;
      const Instruction& mul = body_.instructions[term.product->position];
      if (mul.types() != instruction.types() || mul.has("ftz") != instruction.has("ftz")) continue;
      ++term.product->sums;
      --term.product->other_uses;
    }
    sums_.push_back(sum);
  }

  /// Takes the product with fewer uses, or the first. The other must then be computed, and is fused nowhere else.
  void fuse(const Sum& sum, uint32_t most_uses) {
    const auto uses = [](const Carrier& term) {
      return term.product != nullptr && term.product->other_uses == 0 ? term.product->sums : kNone;
    };
    const unsigned chosen = uses(sum.terms[1]) < uses(sum.terms[0]) ? 1 : 0;
    const Carrier& term = sum.terms[chosen];
    if (uses(term) > most_uses || found_.sums.contains(sum.position)) return;
    found_.sums[sum.position] = {term.product->position, static_cast<uint8_t>(chosen + 1), term.is_negated};
    found_.products.insert(term.product->position);
    if (Product* other = sum.terms[1 - chosen].product) ++other->other_uses;
  }

  void choose() {
    for (const uint32_t most_uses : {1U, kNone - 1}) {
      for (const Sum& sum : sums_) fuse(sum, most_uses);
    }
    sums_.clear();
    carriers_.clear();
    products_.clear();
  }

  const ptx::Body& body_;
  std::vector<uint32_t> mentions_;  ///< By register.
  std::set<uint32_t> labels_;
  std::deque<Product> products_;
  std::map<uint32_t, Carrier> carriers_;
  std::vector<Sum> sums_;
  Fusions found_;
};

}  // namespace

Fusions find_fusions(const ptx::Body& body) { return Finder(body).run(); }

bool FunctionLowering::lower_fused_sum() {
  const auto position = static_cast<uint32_t>(instruction_ - body_.instructions.data());
  if (fusions_.products.contains(position)) {
    // Their registers may be set again before the sum.
    const std::vector<Reg>& factors = factors_[position] = new_registers(2, width_of(last_type()));
    for (size_t i = 0; i < factors.size(); ++i) build().copy(factors[i], read(operand(1 + i), last_type()));
  }
  const auto found = fusions_.sums.find(position);
  if (found == fusions_.sums.end()) return false;
  const Fusions::Sum& sum = found->second;
  const bool subtracts = instruction_->opcode == "sub";
  const auto negated_if = [&](bool negates, Reg value) {
    return negates ? build().compute("neg." + std::string(instruction_->modifiers.back()), {value}) : value;
  };
  const std::vector<Reg>& factors = factors_.at(sum.product);
  const Reg factor = negated_if(sum.is_negated != (subtracts && sum.operand == 2), factors.at(1));
  const Reg addend = negated_if(subtracts && sum.operand == 1, read(operand(3 - sum.operand), last_type()));
  write(operand(0), build().compute(with_modifiers("fma.rn", *instruction_), {factors[0], factor, addend}),
        last_type());
  return true;
}

}  // namespace warpsan::compile
