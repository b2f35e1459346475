#include "ptx/debug_info/debug_sections.h"

#include <cstring>

#include "ptx/parse/constant.h"

namespace warpsan::ptx {
namespace {

/// An address is a symbol's number, counted from 1, above this many bits of offset.
constexpr unsigned kOffsetBits = 32;

size_t parse_value_size(Lexer& lexer) {
  if (lexer.accept(".b8")) return 1;
  if (lexer.accept(".b16")) return 2;
  if (lexer.accept(".b32")) return 4;
  if (lexer.accept(".b64")) return 8;
  lexer.fail_expected("a label, `.b8`, `.b16`, `.b32` or `.b64`");
}

bool at_subtracted_label(Lexer ahead) { return ahead.accept("-") && ahead.at(Token::Kind::word); }

}  // namespace

DebugSections::DebugSections(std::span<const SectionText> texts) {
  std::vector<Reference> references;
  for (const SectionText& text : texts) assemble(text, references);
  for (const Reference& reference : references) {
    uint64_t value = value_of(reference.label) + static_cast<uint64_t>(reference.addend);
    if (!reference.subtracted.empty()) value -= value_of(reference.subtracted);
    std::memcpy(reference.place.section->data() + reference.place.offset, &value, reference.size);
  }
}

std::string_view DebugSections::string_at(std::string_view label, int64_t offset) const {
  const auto entry = labels_.find(label);
  if (entry == labels_.end()) return {};
  const std::string& section = *entry->second.section;
  const uint64_t start = entry->second.offset + static_cast<uint64_t>(offset);
  return start < section.size() ? section.c_str() + start : "";
}

DebugSections::Symbol DebugSections::symbol_at(uint64_t address) const {
  const uint64_t number = address >> kOffsetBits;
  if (number == 0 || number > symbols_.size()) return {};
  return {symbols_[number - 1], address - (number << kOffsetBits)};
}

void DebugSections::assemble(const SectionText& text, std::vector<Reference>& references) {
  std::string& section = contents_[text.name];
  labels_[text.name] = {&section, 0};
  Lexer lexer(text.contents);
  lexer.expect("{");
  while (!lexer.at("}")) {
    if (lexer.at(Token::Kind::word)) {
      labels_[lexer.take().text] = {&section, section.size()};
      lexer.expect(":");
      continue;
    }
    const size_t size = parse_value_size(lexer);
    do {
      append_value(lexer, size, section, references);
    } while (lexer.accept(","));
  }
}

void DebugSections::append_value(Lexer& lexer, size_t size, std::string& section, std::vector<Reference>& references) {
  if (!lexer.at(Token::Kind::word) && !lexer.at(Token::Kind::dotted)) {
    const auto value = static_cast<uint64_t>(parse_integer(lexer));
    for (size_t byte = 0; byte < size; ++byte) section += static_cast<char>(value >> (8 * byte));
    return;
  }
  Reference reference{.place = {&section, section.size()}, .size = size, .label = lexer.take().text};
  if (at_subtracted_label(lexer)) {
    lexer.take();
    reference.subtracted = lexer.take().text;
  }
  reference.addend = parse_offset(lexer);
  references.push_back(reference);
  section.append(size, '\0');
}

uint64_t DebugSections::value_of(std::string_view name) {
  if (const auto label = labels_.find(name); label != labels_.end()) return label->second.offset;
  if (name.starts_with('.')) return 0;  // `.debug_line`, which only ptxas writes.
  const auto [entry, is_new] = addresses_.try_emplace(name, (symbols_.size() + 1) << kOffsetBits);
  if (is_new) symbols_.push_back(name);
  return entry->second;
}

}  // namespace warpsan::ptx
