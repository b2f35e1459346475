#include "cli/debug/dap/breakpoints.h"

#include <utility>

#include "cli/debug/dap/arguments.h"
#include "support/text.h"

namespace warpsan::cli::debug::dap {
namespace {

uint64_t hits_to_ignore(const Json& wanted) {
  const std::string text = argument(wanted, "hitCondition", std::string());
  std::string_view count = trimmed(text);
  if (count.empty()) return 0;
  if (count.starts_with(">=")) count = trimmed(count.substr(2));
  const unsigned first = whole_number(count).value_or(0);
  if (first == 0) throw Failure("a hit count is the number of the first hit to stop at, such as 3");
  return first - 1;
}

remote::Watched access_of(const Json& wanted) {
  const auto access = argument<std::string>(wanted, "accessType", "write");
  if (access == "read") return remote::Watched::reads;
  return access == "readWrite" ? remote::Watched::accesses : remote::Watched::writes;
}

}  // namespace

Json Breakpoints::describe(const Breakpoint& breakpoint) const {
  Json described = breakpoint.place && breakpoint.place->line != 0 ? positions_.of(*breakpoint.place) : Json::object();
  described.erase("column");
  described["id"] = breakpoint.number;
  described["verified"] = breakpoint.place || breakpoint.watched;
  if (!breakpoint.remark.empty()) described["message"] = breakpoint.remark;
  return described;
}

/// Those that are wanted again keep their numbers and their counts.
Json Breakpoints::replace(const std::string& group, const Json& arguments,
                          const std::function<unsigned(const Json&)>& add) {
  const auto all_wanted = argument(arguments, "breakpoints", std::vector<Json>());
  std::vector<Entry> old = std::exchange(groups_[group], {});
  std::erase_if(old, [&](const Entry& entry) { return session_.find_breakpoint(entry.number) == nullptr; });
  Json answers = Json::array();
  for (const Json& wanted : all_wanted) {
    try {
      const auto kept = std::ranges::find(old, wanted, &Entry::wanted);
      const unsigned number = kept != old.end() ? kept->number : add(wanted);
      if (kept != old.end()) old.erase(kept);
      answers.push_back(
          groups_[group].emplace_back(Entry{wanted, describe(*session_.find_breakpoint(number)), number}).told);
    } catch (const Failure& failure) {
      answers.push_back({{"verified", false}, {"message", failure.what()}});
    }
  }
  for (const Entry& entry : old) session_.remove_breakpoint(entry.number);
  return {{"breakpoints", answers}};
}

unsigned Breakpoints::add_at(std::string location, const Json& wanted) {
  return session_
      .add_breakpoint({.location = std::move(location),
                       .condition = argument(wanted, "condition", std::string()),
                       .ignored = hits_to_ignore(wanted)})
      .number;
}

Json Breakpoints::set_in_source(const Json& arguments) {
  const auto path = argument<std::string>(argument<Json>(arguments, "source"), "path");
  return replace("file " + path, arguments, [&](const Json& wanted) {
    return add_at(fmt::format("{}:{}", path, argument<uint32_t>(wanted, "line") + 1 - positions_.first_line), wanted);
  });
}

Json Breakpoints::set_on_functions(const Json& arguments) {
  return replace("functions", arguments,
                 [&](const Json& wanted) { return add_at(argument<std::string>(wanted, "name"), wanted); });
}

Json Breakpoints::offer_watch(const std::string& expression, const Focus& focus) try {
  // Only the session knows what can be watched.
  session_.remove_breakpoint(session_.add_watch(expression, remote::Watched::writes, focus).number);
  watchable_[expression] = focus;
  return {{"dataId", expression}, {"description", expression}, {"accessTypes", {"read", "write", "readWrite"}}};
} catch (const Failure& failure) {
  return {{"dataId", nullptr}, {"description", failure.what()}};
}

Json Breakpoints::set_on_data(const Json& arguments) {
  return replace("data", arguments, [&](const Json& wanted) {
    const auto expression = argument<std::string>(wanted, "dataId");
    if (!watchable_.contains(expression)) throw Failure("`{}` has not been offered for watching", expression);
    const uint64_t ignored = hits_to_ignore(wanted);
    Breakpoint added = session_.add_watch(expression, access_of(wanted), watchable_.at(expression),
                                          argument(wanted, "condition", std::string()));
    added.ignored = ignored;
    session_.change_breakpoint(added);
    return added.number;
  });
}

std::vector<Json> Breakpoints::take_news() {
  std::vector<Json> news;
  for (auto& [group, entries] : groups_) {
    for (Entry& entry : entries) {
      const Breakpoint* now = session_.find_breakpoint(entry.number);
      if (now != nullptr && describe(*now) == entry.told) continue;
      if (now != nullptr) entry.told = describe(*now);
      news.push_back({{"reason", now != nullptr ? "changed" : "removed"}, {"breakpoint", entry.told}});
    }
    std::erase_if(entries, [&](const Entry& entry) { return session_.find_breakpoint(entry.number) == nullptr; });
  }
  return news;
}

}  // namespace warpsan::cli::debug::dap
