// Types as C writes them.
#include <fmt/format.h>

#include <array>

#include "values/printing.h"
#include "values/types.h"

namespace warpsan::values {
namespace {

std::string joined(std::string_view first, std::string_view second) {
  return fmt::format("{}{}{}", first, second.empty() ? "" : " ", second);
}

std::string_view keyword_of(const SourceType& type) {
  if (type.kind == TypeKind::enumeration) return "enum";
  return type.kind == TypeKind::overlay ? "union" : "struct";
}

std::string_view space_of(const SourceType& pointer) {
  constexpr std::array<std::string_view, 6> kPrefixes{"", "@global ", "@shared ", "@local ", "@constant ", "@param "};
  return kPrefixes.at(static_cast<size_t>(pointer.space));
}

std::string declaration(const SourceType& type, const std::string& declarator, bool expands);

std::string body_of(const SourceType& type) {
  std::vector<std::string> bases, lines;
  for (const ptx::Enumerator& enumerator : type.enumerators)
    lines.push_back(fmt::format("{} = {}", enumerator.name, enumerator.value));
  if (type.kind == TypeKind::enumeration) return fmt::format("{{{}}}", fmt::join(lines, ", "));
  for (const ptx::SourceMember& member : type.members) {
    const std::string text = declaration(*member.type, member.name, false);
    if (member.is_base) {
      bases.push_back(text);
    } else {
      lines.push_back(fmt::format("    {}{};\n", text, member.bits == 0 ? "" : fmt::format(" : {}", member.bits)));
    }
  }
  return fmt::format("{}{{\n{}}}", bases.empty() ? "" : fmt::format(": {} ", fmt::join(bases, ", ")),
                     fmt::join(lines, ""));
}

std::string innermost_name(const SourceType& type, bool expands) {
  if (!has_members(type) && type.kind != TypeKind::enumeration) return type.name;
  if (expands) return joined(joined(keyword_of(type), type.name), body_of(type));
  return type.name.empty() ? joined(keyword_of(type), "{...}") : type.name;
}

std::string declaration(const SourceType& type, const std::string& declarator, bool expands) {
  const auto of_target = [&](const std::string& inner) { return declaration(*type.target, inner, expands); };
  const auto with_suffix = [&](const std::string& suffix) {
    const bool binds_loosely = declarator.starts_with('*') || declarator.starts_with('&');
    return of_target((binds_loosely ? "(" + declarator + ")" : declarator) + suffix);
  };
  switch (type.kind) {
    case TypeKind::pointer:
      return fmt::format("{}{}", space_of(type), of_target("*" + declarator));
    case TypeKind::reference:
      return of_target("&" + declarator);
    case TypeKind::array:
      return with_suffix(type.count == 0 ? "[]" : fmt::format("[{}]", type.count));
    case TypeKind::function:
      return with_suffix("()");
    case TypeKind::qualified:
      if (type.target->kind == TypeKind::pointer) return of_target(joined(type.name, declarator));
      return joined(type.name, of_target(declarator));
    default:
      if (type.kind == TypeKind::alias && expands) return of_target(declarator);
      return joined(innermost_name(type, expands), declarator);
  }
}

}  // namespace

std::string type_name(const SourceType& type) { return declaration(type, "", false); }

std::string type_definition(const SourceType& type) { return declaration(type, "", true); }

}  // namespace warpsan::values
