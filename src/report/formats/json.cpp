#include "report/formats/json.h"

#include <nlohmann/json.hpp>

#include "report/formats/json_format.h"
#include "report/source/underline.h"
#include "report/variation.h"

namespace warpsan::report {
namespace {

using Json = nlohmann::ordered_json;

Json location(const Frame& frame, std::string_view role) {
  Json json = {{"file", nullptr}, {"line", nullptr}, {"function", frame.function}, {"role", role}};
  if (frame.line != 0) {
    json["file"] = frame.file;
    json["line"] = frame.line;
  }
  if (frame.is_launched) json["launched"] = true;
  return json;
}

void add_locations(Json& locations, const std::vector<Label>& labels, std::optional<size_t> detail, Sources& sources) {
  for (const Label& label : labels) {
    if (label.place.frames.empty()) continue;
    const Frame& frame = label.place.frames.front();
    Json& json = locations.emplace_back(location(frame, label.role));
    if (const std::string_view code = sources.code(frame); !code.empty()) {
      const Span span = find_underline(code, label.focus);
      json.update({{"column", span.begin + 1}, {"end_column", span.end + 1}});
    }
    if (!label.text.empty()) json["label"] = label.text;
    if (!label.place.ptx.empty()) json["ptx"] = label.place.ptx;
    if (detail) json["detail"] = *detail;
    for (const Frame& caller : std::span(label.place.frames).subspan(1))
      locations.push_back(location(caller, kCallerRole));
  }
}

Json picture_json(const Picture& picture) {
  Json marks = Json::array(), turns = Json::array();
  for (const auto& [text, begin, end, is_example] : picture.marks)
    marks.push_back({{"text", text}, {"begin", begin}, {"end", end}, {"example", is_example}});
  for (const auto& [stream, work] : picture.turns) turns.push_back({{"stream", stream}, {"work", work}});
  return {{"object", picture.object},
          {"size", picture.size},
          {"element_bytes", picture.element_bytes},
          {"marks", marks},
          {"turns", turns}};
}

Json help_json(const Help& help) {
  Json json = {{"message", help.text}};
  if (const auto& edit = help.edit) {
    json["edit"] = {{"file", edit->at.file},
                    {"line", edit->at.line},
                    {"action", kEditActions.at(static_cast<size_t>(edit->action))},
                    {"text", edit->text}};
  }
  return json;
}

Json finding_json(const Diagnostic& diagnostic, Sources& sources) {
  Json locations = Json::array(), details = Json::array(), help = Json::array(), consequences = Json::array();
  add_locations(locations, diagnostic.labels, std::nullopt, sources);
  for (const Section& section : diagnostic.sections) {
    add_locations(locations, section.labels, details.size(), sources);
    details.push_back({{"title", section.title}, {"text", section.text}});
  }
  if (!diagnostic.on_a_gpu.empty()) details.push_back({{"title", kOnGpuTitle}, {"text", diagnostic.on_a_gpu}});
  for (const std::string& note : diagnostic.notes) details.push_back({{"title", kNoteTitle}, {"text", note}});
  for (const Help& item : diagnostic.help) help.push_back(help_json(item));
  for (const FailedCalls& calls : diagnostic.consequences) {
    const Frame frame = calls.place.frames.empty() ? Frame{} : calls.place.frames.front();
    consequences.push_back(
        {{"call", calls.call}, {"error", calls.error}, {"count", calls.count}, {"location", location(frame, "call")}});
  }
  Json json = {{"kind", name_of(diagnostic.kind)},
               {"severity", name_of(diagnostic.severity)},
               {"message", diagnostic.headline},
               {"count", diagnostic.count},
               {"kernel", diagnostic.kernel.empty() ? Json() : Json(diagnostic.kernel)},
               {"locations", locations},
               {"details", details},
               {"help", help},
               {"consequences", consequences},
               {"unit", diagnostic.unit},
               {"cause", diagnostic.merge_key}};
  if (!diagnostic.setting.empty()) json["setting"] = diagnostic.setting;
  if (!diagnostic.algorithm.empty()) json["algorithm"] = diagnostic.algorithm;
  if (diagnostic.picture) json["picture"] = picture_json(*diagnostic.picture);
  if (!diagnostic.suppressed_by.empty()) json["suppressed_by"] = diagnostic.suppressed_by;
  if (!diagnostic.tests.empty()) json["tests"] = diagnostic.tests;
  if (!diagnostic.programs.empty()) json["programs"] = diagnostic.programs;
  return json;
}

Json findings_json(const std::vector<Diagnostic>& diagnostics, Sources& sources) {
  Json findings = Json::array();
  for (const Diagnostic& diagnostic : diagnostics) findings.push_back(finding_json(diagnostic, sources));
  return findings;
}

Json report_json(const Report& report, Sources& sources, int exit_status) {
  return {{"version", kJsonVersion},
          {"exit_status", exit_status},
          {"complete", report.is_complete()},
          {"launches", report.launches},
          {"gpu_launches", report.gpu_launches},
          {"devices", report.platform.devices},
          {"code_targets", report.platform.code_targets},
          {"cannot_run_on", report.platform.cannot_run_on},
          {"failures", report.failures},
          {"notes", report.notes},
          {"programs", report.programs},
          {"findings", findings_json(report.diagnostics, sources)},
          {"suppressed", findings_json(report.suppressed, sources)},
          {"unused_suppressions", report.unused_suppressions}};
}

Json change_json(const Change& change) {
  return {{"what", change.what},
          {"first", change.first ? Json(*change.first) : Json()},
          {"varied", change.varied ? Json(*change.varied) : Json()}};
}

Json changes_json(const std::vector<Change>& changes) {
  Json json = Json::array();
  for (const Change& change : changes) json.push_back(change_json(change));
  return json;
}

Json first_difference_json(const FirstDifference& first, Sources& sources) {
  constexpr std::array kNatures = {"rounding", "permutation", "values"};
  return {{"launch", first.launch != 0 ? Json(first.launch) : Json()},
          {"work", first.work},
          {"buffer", first.buffer},
          {"locations", finding_json(first.where, sources)["locations"]},
          {"nature", kNatures.at(static_cast<size_t>(first.nature))},
          {"differing", first.differing},
          {"compared", first.compared},
          {"elements", changes_json(first.elements)}};
}

Json variation_json(const Variation& variation, Sources& sources) {
  return {{"factor", name_of(variation.factor)},
          {"outcome", name_of(variation.outcome)},
          {"tried", variation.tried},
          {"command", variation.command.empty() ? Json() : Json(variation.command)},
          {"exit", variation.ending ? change_json(*variation.ending) : Json()},
          {"lines", changes_json(variation.lines)},
          {"first_difference", variation.first ? first_difference_json(*variation.first, sources) : Json()},
          {"causes", findings_json(variation.causes, sources)},
          {"new_errors", findings_json(variation.new_errors, sources)}};
}

std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace

std::string render_json(const Report& report, Sources& sources, int exit_status) {
  return text_of(report_json(report, sources, exit_status));
}

std::string render_json(const VaryReport& report, Sources& sources, int exit_status) {
  Report whole = report.first_run;
  whole.failures.insert(whole.failures.end(), report.failures.begin(), report.failures.end());
  whole.notes.insert(whole.notes.end(), report.notes.begin(), report.notes.end());
  Json json = report_json(whole, sources, exit_status);
  json["varies"] = report.varies();
  json["runs"] = report.runs;
  Json& variations = json["variations"] = Json::array();
  for (const Variation& variation : report.variations) variations.push_back(variation_json(variation, sources));
  return text_of(json);
}

}  // namespace warpsan::report
