#include "report/formats/sarif.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "report/source/underline.h"
#include "report/wording.h"

namespace warpsan::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kRoot = "SRCROOT";

std::string percent_encoded(std::string_view path) {
  std::string encoded;
  for (const unsigned char byte : path) {
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(static_cast<char>(byte)) != std::string::npos;
    encoded += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

/// SARIF 3.11.5 and 3.11.6: braces would be placeholders, and brackets links.
Json message(std::string_view text) {
  std::string literal;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') literal += letter;
    const bool starts_address = letter == '(' && literal.ends_with(']');
    literal += starts_address ? " (" : std::string(1, letter);
  }
  return {{"text", literal}};
}

Json artifact(const std::string& file) {
  const std::string path = short_path(file);
  if (path.starts_with('/')) return {{"uri", "file://" + percent_encoded(path)}};
  return {{"uri", percent_encoded(path)}, {"uriBaseId", kRoot}};
}

/// From 1, in code points.
size_t column_at(std::string_view line, size_t byte) {
  return 1 + std::ranges::count_if(line.substr(0, byte), [](unsigned char each) { return (each & 0xC0) != 0x80; });
}

Json location(const Frame& frame) {
  Json json = Json::object();
  if (frame.line != 0)
    json["physicalLocation"] = {{"artifactLocation", artifact(frame.file)}, {"region", {{"startLine", frame.line}}}};
  if (!frame.function.empty())
    json["logicalLocations"] = {{{"fullyQualifiedName", frame.function}, {"kind", "function"}}};
  return json;
}

Json location(const Label& label, Sources& sources) {
  const Frame& frame = label.place.frames.front();
  Json json = location(frame);
  if (const std::string_view line = sources.file(frame.file).text(frame.line); !line.empty()) {
    const Span span = find_underline(sources.code(frame), label.focus);
    Json& region = json["physicalLocation"]["region"];
    region["startColumn"] = column_at(line, span.begin);
    region["endColumn"] = column_at(line, span.end);
  }
  json["message"] = message(label.text.empty() ? label.role : label.text);
  return json;
}

Json stack(const Label& label) {
  Json frames = Json::array();
  for (const Frame& frame : label.place.frames) frames.push_back({{"location", location(frame)}});
  return {{"message", message(label.text.empty() ? label.role : label.text)}, {"frames", frames}};
}

Json fix(const Help& help, const Edit& edit, Sources& sources) {
  const std::string_view line = sources.file(edit.at.file).text(edit.at.line);
  const std::string text = fmt::format("{}{}\n", line.substr(0, line.find_first_not_of(" \t")), edit.text);
  const Json region = {{"startLine", edit.at.line + (edit.action == Edit::Action::insert_after ? 1 : 0)},
                       {"startColumn", 1},
                       {"endLine", edit.at.line + (edit.action == Edit::Action::insert_before ? 0 : 1)},
                       {"endColumn", 1}};
  const Json replacement = {{"deletedRegion", region}, {"insertedContent", {{"text", text}}}};
  return {{"description", message(help.text)},
          {"artifactChanges", {{{"artifactLocation", artifact(edit.at.file)}, {"replacements", {replacement}}}}}};
}

std::string full_text(const Diagnostic& diagnostic) {
  std::string text = diagnostic.headline + ".";
  for (const Section& section : diagnostic.sections) text += fmt::format("\n{}: {}", section.title, section.text);
  if (!diagnostic.on_a_gpu.empty()) text += "\non a GPU: " + diagnostic.on_a_gpu;
  for (const Help& help : diagnostic.help) text += "\nhelp: " + help.text;
  return text;
}

Json result(const Diagnostic& diagnostic, Sources& sources) {
  Json json = {{"ruleId", name_of(diagnostic.kind)},
               {"level", diagnostic.kind == Kind::unsupported ? "warning" : name_of(diagnostic.severity)},
               {"message", message(full_text(diagnostic))},
               {"occurrenceCount", std::max<uint64_t>(diagnostic.count, 1)}};
  const auto add_once = [&](const char* list, Json item) {
    if (std::ranges::count(json[list], item) == 0) json[list].push_back(std::move(item));
  };
  for (const Label* label : diagnostic.all_labels()) {
    if (label->place.frames.empty()) continue;
    add_once(json.contains("locations") ? "relatedLocations" : "locations", location(*label, sources));
    if (label->place.frames.size() > 1) add_once("stacks", stack(*label));
  }
  for (const Help& help : diagnostic.help) {
    if (help.edit && help.edit->at.line != 0) add_once("fixes", fix(help, *help.edit, sources));
  }
  if (!diagnostic.suppressed_by.empty())
    json["suppressions"] = {{{"kind", "external"}, {"justification", diagnostic.suppressed_by}}};
  return json;
}

}  // namespace

std::string render_sarif(const Report& report, Sources& sources) {
  Json results = Json::array(), rules = Json::array(), notifications = Json::array();
  std::set<Kind> kinds;
  for (const auto* diagnostics : {&report.diagnostics, &report.suppressed}) {
    for (const Diagnostic& diagnostic : *diagnostics) {
      results.push_back(result(diagnostic, sources));
      kinds.insert(diagnostic.kind);
    }
  }
  for (const Kind kind : kinds) {
    rules.push_back({{"id", name_of(kind)},
                     {"help", message(fmt::format("`warpsan explain {}` describes this check.", name_of(kind)))}});
  }
  for (const std::string& failure : report.failures)
    notifications.push_back({{"level", "error"}, {"message", message(failure)}});

  const std::string root = (std::filesystem::current_path() / "").string();
  const Json run = {
      {"tool", {{"driver", {{"name", "warpsan"}, {"version", WARPSAN_VERSION}, {"rules", rules}}}}},
      {"invocations", {{{"executionSuccessful", report.is_complete()}, {"toolExecutionNotifications", notifications}}}},
      {"originalUriBaseIds", {{kRoot, {{"uri", "file://" + percent_encoded(root)}}}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", results}};
  const Json log = {
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpsan::report
