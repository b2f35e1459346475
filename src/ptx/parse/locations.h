// The `.loc` directives of one function (PTX ISA, "Debugging Directives: .loc").
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "ptx/module.h"
#include "ptx/parse/lexer.h"

namespace warpsan::ptx {

/// Gives the string at a label of `.debug_str`, plus an offset.
using StringFinder = std::function<std::string_view(std::string_view label, int64_t offset)>;

/// Code inlined under -G, which only the DWARF tells of.
struct InlinedCall {
  std::string_view function;  ///< Mangled.
  std::string_view begin_label, end_label;
  std::array<uint32_t, 3> site{};  ///< The file, line and column of the call.
  std::optional<size_t> parent;    ///< The call that this is inside, earlier in the same list.
};

/// The instruction that each label stands before.
using LabelIndices = std::unordered_map<std::string_view, uint32_t>;

/// Fills a list of locations, with no two alike.
class LocationReader {
 public:
  LocationReader(std::vector<Location>& locations, StringFinder find_string)
      : locations_(locations), find_string_(std::move(find_string)) {}

  /// Reads what follows `.loc`, and returns its index in the list.
  uint32_t parse(Lexer& lexer);
  /// Gives the instructions inside `calls` the locations that `inlined_at` would have given them.
  void add_calls(std::span<const InlinedCall> calls, const LabelIndices& labels, std::span<Instruction> instructions);

 private:
  using FileLineColumn = std::array<uint32_t, 3>;

  std::string_view parse_function_name(Lexer& lexer) const;
  uint32_t caller_at(const FileLineColumn& position);
  uint32_t intern(const FileLineColumn& position, std::string_view function, std::optional<uint32_t> inlined_at);

  std::vector<Location>& locations_;
  StringFinder find_string_;
  /// A name is known by its address, since mangled names are long and alike.
  std::map<std::tuple<FileLineColumn, const char*, std::optional<uint32_t>>, uint32_t> indices_;
  std::map<FileLineColumn, uint32_t> latest_;
};

}  // namespace warpsan::ptx
