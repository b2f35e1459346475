#include "cli/commands/report.h"

#include <algorithm>
#include <set>

#include "cli/config.h"
#include "cli/outputs.h"
#include "report/formats/json_reader.h"
#include "report/formats/text.h"
#include "report/merge.h"
#include "report/wording.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

namespace fs = std::filesystem;

bool has_json_name(const fs::path& path) { return lower_case(path.extension().string()) == ".json"; }

/// Each once, with a folder standing for the JSON files below it.
std::vector<fs::path> report_files(const std::vector<std::string>& words) {
  std::vector<fs::path> files;
  for (const std::string& word : words) {
    if (!fs::is_directory(word)) {
      files.emplace_back(word);
      continue;
    }
    std::set<fs::path> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(word)) {
      if (entry.is_regular_file() && has_json_name(entry)) found.insert(entry);
    }
    if (found.empty()) throw Failure("the folder `{}` holds no report, so nothing was checked", word);
    files.insert(files.end(), found.begin(), found.end());
  }
  std::set<fs::path> seen;
  std::error_code unreachable;
  std::erase_if(files, [&](const fs::path& file) {
    const fs::path real = fs::canonical(file, unreachable);
    return !unreachable && !seen.insert(real).second;
  });
  return files;
}

report::Report merged(const CommandLine& line, report::Sources& sources) {
  report::Merger merger;
  for (const fs::path& file : report_files(line.words)) {
    for (const auto& output : {line.json_path, line.sarif_path, line.html_path}) {
      if (std::error_code missing; output && fs::equivalent(*output, file, missing))
        throw Failure("`{}` is both read and written; name another file for the result", *output);
    }
    merger.add(report::read_report(file));
  }
  report::Report report = merger.take();
  report::suppress(report, line.suppressions, sources);
  return report;
}

}  // namespace

int merge_reports(const CommandLine& line) {
  if (line.words.empty()) throw Failure("name the reports that `warpsan --json` wrote, or their folder");
  report::Sources sources;
  report::Report report = merged(line, sources);
  if (report.launches + report.gpu_launches == 0 && line.required.value_or(Required::launch) == Required::launch)
    report.failures.emplace_back("no run launched a kernel; have the tests skipped themselves?");
  const int status = Outputs(line).write(report, sources, status_for(report, 0));
  std::FILE* text = line.json_path == "-" || line.sarif_path == "-" || line.html_path == "-" ? stderr : stdout;
  std::fputs(render_text(report, sources, line.colors(text)).c_str(), text);
  return status;
}

int write_suppressions(const CommandLine& line) {
  report::Sources sources;
  const bool are_stored = has_json_name(line.words.front()) || fs::is_directory(line.words.front());
  const report::Report report =
      are_stored ? merged(line, sources) : run_once(Target(line), settings_of(line), sources).report;
  std::vector<report::Suppression> wanted;
  for (const report::Diagnostic& diagnostic : report.diagnostics) {
    if (diagnostic.kind == report::Kind::unsupported) continue;
    std::ranges::move(report::suppressions_for(diagnostic, sources), std::back_inserter(wanted));
  }
  const fs::path path = line.config.value_or(kConfigName);
  if (!wanted.empty()) add_suppressions(path, wanted);

  report::Page page(line.colors(stderr));
  write_remarks(page, report);
  if (report.unsupported() != 0) {
    page.paragraph("note", report::Style::strong,
                   "what warpsan cannot check is left unsuppressed, since a run would then look complete");
  }
  page.write("warpsan:", report::Style::strong)
      .write(wanted.empty()
                 ? " there is nothing new to suppress"
                 : fmt::format(" suppressed {} in {}", report::counted(report.errors() + report.warnings(), "finding"),
                               report::short_path(path)))
      .end_line();
  std::fputs(page.text().c_str(), stderr);
  return report.is_complete() ? 0 : findings::kFailureStatus;
}

}  // namespace warpsan::cli
