// The source lines of one diagnostic, with their underlines and suggested edits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/diagnostic.h"
#include "report/page.h"
#include "report/source/sources.h"

namespace warpsan::report {

/// Cuts a name that templates have made too long to read: "reduce<...>".
std::string abbreviated(const std::string& name);

class Excerpts {
 public:
  Excerpts(Page& page, Sources& sources, const Diagnostic& diagnostic);

  /// The `-->` line and the diagnostic's own labels.
  void write_primary();
  void write(const std::vector<Label>& labels);
  void write(const Edit& edit);

 private:
  using Labels = std::span<const Label* const>;

  void write_heading(const Label& label, const std::string& suffix);
  void write_labels(std::span<const Label> labels);
  void end_labels(size_t left_out);
  void write_file(Labels labels);
  void write_line(const Frame& at, Labels labels);
  void write_without_source(const Label& label);
  void write_callers(Labels labels);
  void write_underline(const Label& label, size_t column, size_t width);
  Page& margin(std::string_view text = "", Style bar_style = Style::margin, std::string_view bar = " |");
  Page& remark();
  bool has_source(const Label& label) const;

  Page& page_;
  Sources& sources_;
  const Diagnostic& diagnostic_;
  size_t margin_width_ = 2;
  std::set<std::string> callers_written_;
};

}  // namespace warpsan::report
