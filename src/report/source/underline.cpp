#include "report/source/underline.h"

#include <algorithm>
#include <vector>

#include "support/text.h"

namespace warpsan::report {
namespace {

using syntax::kNowhere;

Span whole_statement(std::string_view code) {
  const size_t begin = std::min(code.find_first_not_of(" \t"), code.size());
  return {begin, std::max(begin, code.find_last_not_of(" \t;{\\") + 1)};
}

std::optional<Span> find_name(std::string_view code, std::string_view name) {
  const size_t at = syntax::find_word(code, name);
  if (at == kNowhere) return std::nullopt;
  return Span{at, at + name.size()};
}

std::optional<Span> find_call(std::string_view code, std::string_view function) {
  const std::optional<Span> name = find_name(code, function);
  if (!name || syntax::find_word(code, function, name->end) != kNowhere) return std::nullopt;
  const size_t launch_end =
      code.substr(name->end).starts_with('[') ? syntax::after_brackets(code, name->end) : code.find(">>>", name->end);
  const size_t open = code.find('(', launch_end == kNowhere ? name->end : launch_end);
  if (open == kNowhere) return name;
  return Span{name->begin, std::min(syntax::after_brackets(code, open), code.size())};
}

/// `*p` and `p->x` are accesses too, so beside one a lone subscript proves nothing.
bool dereferences(std::string_view code) {
  for (size_t star = code.find('*'); star != kNowhere; star = code.find('*', star + 1)) {
    const std::string_view before = trimmed(code.substr(0, star));
    if (before.empty() || before.ends_with("return") ||
        std::string_view("=(,+-/?:;{").find(before.back()) != kNowhere) {
      return true;
    }
  }
  return code.find("->") != kNowhere;
}

/// Of `a[i]`, `a[i + 1]` and `a[i - 1]`, keeps those whose offset has this sign.
void keep_offsets(std::vector<syntax::Subscript>& found, char sign) {
  const auto offset_at = [](const syntax::Subscript& subscript) { return subscript.index.find_first_of("+-"); };
  const auto base = [&](const syntax::Subscript& subscript) {
    return subscript.array + std::string(trimmed(subscript.index.substr(0, offset_at(subscript))));
  };
  if (!std::ranges::all_of(found, [&](const auto& subscript) { return base(subscript) == base(found.front()); }))
    return;
  std::erase_if(found, [&](const syntax::Subscript& subscript) {
    return offset_at(subscript) == kNowhere || subscript.index[offset_at(subscript)] != sign;
  });
}

}  // namespace

std::optional<syntax::Subscript> find_subscript(std::string_view code, const Focus& focus) {
  const bool store = focus.on == Focus::On::store;
  const auto is_named = [&](const syntax::Subscript& subscript) {
    return subscript.array == syntax::last_word(focus.name);
  };
  std::vector<syntax::Subscript> found = syntax::subscripts(code);
  std::erase_if(found,
                [&](const syntax::Subscript& subscript) { return store ? !subscript.stored : !subscript.loaded; });
  if (std::ranges::any_of(found, is_named)) {
    std::erase_if(found, [&](const syntax::Subscript& subscript) { return !is_named(subscript); });
  } else if (!store && dereferences(code)) {
    return std::nullopt;
  }
  if (found.size() > 1) keep_offsets(found, focus.offset_sign);
  if (found.size() != 1) return std::nullopt;
  return found.front();
}

Span find_underline(std::string_view code, const Focus& focus) {
  switch (focus.on) {
    case Focus::On::load:
    case Focus::On::store:
      if (const auto subscript = find_subscript(code, focus)) return {subscript->begin, subscript->end};
      break;
    case Focus::On::call:
      return find_call(code, focus.name).value_or(whole_statement(code));
    case Focus::On::name:
      return find_name(code, focus.name).value_or(whole_statement(code));
    case Focus::On::span:
      if (focus.span.begin < focus.span.end && focus.span.end <= code.size()) return focus.span;
      break;
    case Focus::On::statement:
      break;
  }
  return whole_statement(code);
}

}  // namespace warpsan::report
