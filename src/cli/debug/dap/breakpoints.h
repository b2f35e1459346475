// An editor sends all the breakpoints of a file, or of a kind, whenever one of them changes.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/debug/dap/positions.h"
#include "cli/debug/session.h"

namespace warpsan::cli::debug::dap {

class Breakpoints {
 public:
  Breakpoints(Session& session, Positions positions) : session_(session), positions_(positions) {}

  // Each answers the request of the like name.
  Json set_in_source(const Json& arguments);
  Json set_on_functions(const Json& arguments);
  Json set_on_data(const Json& arguments);
  /// `dataBreakpointInfo`
  Json offer_watch(const std::string& expression, const Focus& focus);

  /// The bodies of `breakpoint` events, for those that have found their place or gone since the editor last heard.
  std::vector<Json> take_news();

 private:
  struct Entry {
    Json wanted, told;
    unsigned number = 0;
  };

  Json replace(const std::string& group, const Json& arguments, const std::function<unsigned(const Json&)>& add);
  unsigned add_at(std::string location, const Json& wanted);
  Json describe(const Breakpoint& breakpoint) const;

  Session& session_;
  Positions positions_;
  std::map<std::string, std::vector<Entry>> groups_;
  std::map<std::string, Focus> watchable_;  ///< Where each expression was offered.
};

}  // namespace warpsan::cli::debug::dap
