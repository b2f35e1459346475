#include "replay.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

namespace warpsan::isa {
namespace {

constexpr Slot kFileBytes = Op::kMaxSlots * kWideRegisterBytes;

/// Where an operand lives, and what the form says of it.
struct Place {
  Slot slot = 0;
  unsigned lane_bytes = 4;
  unsigned width = 32;
};

class Warp {
 public:
  void write(const Place& place, const uint64_t* values) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t bits =
          place.width == 1 ? 0 - values[lane] : values[lane] | (noise_ & ~hardware::ones(place.width));
      noise_ = noise_ * 0x5851f42d4c957f2d + 1;
      if (place.lane_bytes == 8) lanes_.at<uint64_t>(place.slot)[lane] = bits;
      if (place.lane_bytes == 4) lanes_.at<uint32_t>(place.slot)[lane] = bits;
    }
  }

  void read(const Place& place, uint64_t* values) const {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t bits =
          place.lane_bytes == 8 ? lanes_.at<uint64_t>(place.slot)[lane] : lanes_.at<uint32_t>(place.slot)[lane];
      if (place.width == 1 && bits != 0 && bits != ~0U) throw std::logic_error("a predicate is neither 0 nor ~0");
      values[lane] = bits & hardware::ones(place.width);
    }
  }

  void run(const Op& op, LaneMask active) {
    const std::array<Op, 2> block = {op, Op{.handler = [](const Op*, Lanes& lanes) { lanes.active = 0; }}};
    lanes_.active = active;
    lanes_.waiting = ~active;
    op.handler(block.data(), lanes_);
    if (lanes_.active != 0) throw std::logic_error("the next op did not run");
  }

 private:
  alignas(64) std::array<std::byte, kFileBytes> warp_file_{};
  alignas(64) std::array<std::byte, kFileBytes> block_file_{};
  Lanes lanes_{.warp_file = warp_file_.data(), .block_file_end = block_file_.data() + kFileBytes};
  uint64_t noise_ = 1;
};

std::vector<Place> places_of(const std::vector<ptx::Type>& types, const std::vector<const hardware::Kind*>& kinds,
                             Slot first) {
  std::vector<Place> places;
  places.reserve(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    places.push_back({.slot = first + static_cast<Slot>(i * kWideRegisterBytes),
                      .lane_bytes = std::max(ptx::size_of(types[i]), 4U),
                      .width = i < kinds.size() ? kinds[i]->register_width() : 32});
  }
  return places;
}

void move_onto_sources(std::vector<Place>& results, std::vector<Place> sources) {
  for (Place& result : results) {
    const auto source = std::ranges::find(sources, result.lane_bytes, &Place::lane_bytes);
    if (source == sources.end()) continue;
    result.slot = source->slot;
    sources.erase(source);
  }
}

Op op_for(const Operation& operation, const std::vector<Place>& results, const std::vector<Place>& sources) {
  Op op{.handler = operation.handler, .options = operation.options};
  size_t position = 0;
  for (const Place& place : results) op.slots.at(position++) = place.slot;
  for (const Place& place : sources) op.slots.at(position++) = place.slot;
  return op;
}

/// Masks that cover each lane once.
std::vector<LaneMask> turns_of(Layout layout, hardware::Random& random) {
  if (layout == Layout::whole_warp) return {kAllLanes};
  const auto some = static_cast<LaneMask>(random.next());
  if (layout == Layout::divergent) return {some, ~some};
  std::vector<LaneMask> turns;
  for (const unsigned lane : EachLane{kAllLanes}) turns.push_back(lane_bit(lane));
  return turns;
}

}  // namespace

ParsedForm::ParsedForm(const std::string& form)
    : probe_(form),
      module_(std::make_unique<ptx::Module>(std::string(hardware::kModuleHeader) + probe_.kernel("probe"))) {
  for (const ptx::Instruction& instruction : module_->body(module_->functions().front()).instructions) {
    if (instruction.text.starts_with(probe_.instruction)) instruction_ = &instruction;
  }
  if (instruction_ == nullptr) throw std::logic_error("not found in its kernel: " + probe_.instruction);
}

const std::vector<Recording>& h100_recordings() {
  static const std::vector<Recording> recordings = [] {
    std::vector<Recording> all;
    std::ifstream file(WARPSAN_SOURCE_DIR "/tests/hardware/h100.txt");
    for (std::string line; std::getline(file, line);) {
      const std::string text = line.substr(0, line.find(" = "));
      std::istringstream words(line.substr(text.size() + 3));
      all.push_back({.text = text, .form = ParsedForm(text)});
      for (uint64_t word = 0; words >> std::hex >> word;) all.back().summary.push_back(word);
    }
    if (all.empty()) throw std::runtime_error("the recording is missing");
    return all;
  }();
  return recordings;
}

std::vector<Column> replay(const ParsedForm& form, const Operation& operation, std::vector<Column> sources,
                           Layout layout) {
  const ptx::Operand& last = form.instruction().operands.back();
  if (last.kind == ptx::Operand::Kind::integer) sources.emplace_back(hardware::kCases, last.value);
  const std::vector<Place> inputs = places_of(operation.sources, form.probe().sources, 0);
  const Slot first_result =
      layout == Layout::whole_warp ? -kFileBytes : static_cast<Slot>(inputs.size() * kWideRegisterBytes);
  std::vector<Place> outputs = places_of(operation.results, form.probe().results, first_result);
  if (layout != Layout::whole_warp) move_onto_sources(outputs, inputs);
  const Op op = op_for(operation, outputs, inputs);

  Warp warp;
  hardware::Random random(1);
  std::vector<Column> results(outputs.size(), Column(hardware::kCases));
  for (unsigned first = 0; first < hardware::kCases; first += kWarpSize) {
    for (size_t i = 0; i < inputs.size(); ++i) warp.write(inputs[i], &sources.at(i)[first]);
    for (const LaneMask active : turns_of(layout, random)) warp.run(op, active);
    for (size_t i = 0; i < outputs.size(); ++i) warp.read(outputs[i], &results[i][first]);
  }
  return results;
}

}  // namespace warpsan::isa
