// Runs the instruction forms of tests/hardware through `decode` and its handlers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "../../hardware/probe.h"
#include "isa/operation.h"

namespace warpsan::isa {

using hardware::Column;

/// A form, parsed from the very kernel that the GPU ran.
class ParsedForm {
 public:
  explicit ParsedForm(const std::string& form);

  const hardware::Probe& probe() const { return probe_; }
  const ptx::Instruction& instruction() const { return *instruction_; }
  std::vector<Column> sources() const { return hardware::source_columns(probe_.sources); }

 private:
  hardware::Probe probe_;
  std::unique_ptr<ptx::Module> module_;
  const ptx::Instruction* instruction_ = nullptr;
};

struct Recording {
  std::string text;
  ParsedForm form;
  std::vector<uint64_t> summary;
};

const std::vector<Recording>& h100_recordings();

enum class Layout : uint8_t {
  whole_warp,    ///< All lanes at once, with results in the block's file.
  divergent,     ///< Some lanes and then the others, with each result on top of a source of its size.
  single_lanes,  ///< As `divergent`, but one lane at a time.
};

/// The results' columns. The undefined bits above narrow sources are filled with noise.
std::vector<Column> replay(const ParsedForm& form, const Operation& operation, std::vector<Column> sources,
                           Layout layout);

}  // namespace warpsan::isa
