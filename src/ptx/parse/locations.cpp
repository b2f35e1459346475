#include "ptx/parse/locations.h"

#include "ptx/parse/constant.h"

namespace warpsan::ptx {
namespace {

std::array<uint32_t, 3> parse_position(Lexer& lexer) {
  return {parse_count(lexer), parse_count(lexer), parse_count(lexer)};
}

}  // namespace

uint32_t LocationReader::parse(Lexer& lexer) {
  const FileLineColumn position = parse_position(lexer);
  std::string_view function;
  std::optional<uint32_t> caller;
  if (lexer.accept(",")) {
    function = parse_function_name(lexer);
    lexer.expect(",");
    lexer.expect("inlined_at");
    const FileLineColumn call = parse_position(lexer);
    caller = caller_at(call);
    // Within a macro, a call and its callee share one position: a repeated `.loc` must not become its own caller.
    const Location& found = locations_[*caller];
    if (call == position && found.inlined_at && found.function == function) return *caller;
  }
  return latest_[position] = intern(position, function, caller);
}

void LocationReader::add_calls(std::span<const InlinedCall> calls, const LabelIndices& labels,
                               std::span<Instruction> instructions) {
  struct Frame {
    std::string_view function;
    std::optional<uint32_t> caller;
  };
  std::vector<Frame> frames;
  std::vector<Frame> innermost(instructions.size());
  for (const InlinedCall& call : calls) {
    const Frame outer = call.parent ? frames[*call.parent] : Frame{};
    frames.push_back({call.function, intern(call.site, outer.function, outer.caller)});
    const auto begin = labels.find(call.begin_label);
    const auto end = labels.find(call.end_label);
    if (begin == labels.end() || end == labels.end()) continue;
    for (uint32_t i = begin->second; i < end->second; ++i) innermost[i] = frames.back();
  }
  for (size_t i = 0; i < instructions.size(); ++i) {
    std::optional<uint32_t>& index = instructions[i].location;
    if (!index || !innermost[i].caller || locations_[*index].inlined_at) continue;
    const Location plain = locations_[*index];
    index = intern({plain.file, plain.line, plain.column}, innermost[i].function, innermost[i].caller);
  }
}

std::string_view LocationReader::parse_function_name(Lexer& lexer) const {
  lexer.expect("function_name");
  const std::string_view label =
      lexer.at(Token::Kind::dotted) ? lexer.take().text : lexer.expect(Token::Kind::word, "a label");
  return find_string_(label, parse_offset(lexer));
}

/// `inlined_at` means the latest `.loc` with that position, which may be inlined in its turn.
uint32_t LocationReader::caller_at(const FileLineColumn& position) {
  const auto entry = latest_.find(position);
  return entry != latest_.end() ? entry->second : intern(position, {}, std::nullopt);
}

uint32_t LocationReader::intern(const FileLineColumn& position, std::string_view function,
                                std::optional<uint32_t> inlined_at) {
  const auto next = static_cast<uint32_t>(locations_.size());
  const auto [entry, is_new] = indices_.try_emplace({position, function.data(), inlined_at}, next);
  if (is_new) locations_.push_back({position[0], position[1], position[2], function, inlined_at});
  return entry->second;
}

}  // namespace warpsan::ptx
