#include "report/formats/json_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "report/formats/json_format.h"

namespace warpsan::report {
namespace {

using Json = nlohmann::json;

/// A value, with the way to it for messages.
class Node {
 public:
  Node(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  [[noreturn]] void reject(std::string_view complaint) const {
    throw std::runtime_error(fmt::format("`{}` {}", path_, complaint));
  }

  Node operator[](const char* key) const {
    static const Json kAbsent;
    if (!json_.is_null() && !json_.is_object()) reject("is not an object");
    return {json_.contains(key) ? json_.at(key) : kAbsent, path_.empty() ? key : path_ + "." + key};
  }

  bool exists() const { return !json_.is_null(); }
  const Node& required() const {
    if (!exists()) reject("is missing");
    return *this;
  }

  std::string text() const { return as<std::string>(json_.is_string(), "a string"); }
  bool flag() const { return as<bool>(json_.is_boolean(), "true or false"); }
  uint64_t count() const { return as<uint64_t>(json_.is_number_unsigned(), "a whole number"); }
  int64_t offset() const { return as<int64_t>(json_.is_number_integer(), "an integer"); }

  std::vector<Node> items() const {
    if (exists() && !json_.is_array()) reject("is not a list");
    std::vector<Node> nodes;
    for (const Json& item : json_) nodes.emplace_back(item, fmt::format("{}[{}]", path_, nodes.size()));
    return nodes;
  }

  template <class Read>
  auto list(Read read) const {
    std::vector<std::invoke_result_t<Read, const Node&>> values;
    for (const Node& item : items()) values.push_back(std::invoke(read, item));
    return values;
  }
  std::vector<std::string> texts() const { return list(&Node::text); }

 private:
  template <class T>
  T as(bool fits, std::string_view expected) const {
    if (exists() && !fits) reject(fmt::format("is not {}", expected));
    return exists() ? json_.get<T>() : T{};
  }

  const Json& json_;
  std::string path_;
};

Frame read_frame(const Node& location) {
  return {.function = location["function"].text(),
          .file = location["file"].text(),
          .line = static_cast<uint32_t>(location["line"].count()),
          .is_launched = location["launched"].flag()};
}

Label read_label(const Node& location) {
  Label label{
      .place = {.frames = {read_frame(location)}, .ptx = location["ptx"].text()},
      .role = location["role"].text(),
      .text = location["label"].text(),
      .focus = {.on = Focus::On::span, .span = {location["column"].count() - 1, location["end_column"].count() - 1}}};
  label.place.on_device = !label.place.ptx.empty();
  return label;
}

void read_locations(const Node& finding, Diagnostic& diagnostic) {
  Label* last = nullptr;
  for (const Node& location : finding["locations"].items()) {
    if (location["role"].text() == kCallerRole && last != nullptr) {
      last->place.frames.push_back(read_frame(location));
      continue;
    }
    const Node detail = location["detail"];
    if (detail.exists() && detail.count() >= diagnostic.sections.size()) detail.reject("names no entry of `details`");
    std::vector<Label>& labels = detail.exists() ? diagnostic.sections[detail.count()].labels : diagnostic.labels;
    last = &labels.emplace_back(read_label(location));
  }
}

void read_details(const Node& finding, Diagnostic& diagnostic) {
  for (const Node& detail : finding["details"].items()) {
    const std::string title = detail["title"].text();
    if (title == kOnGpuTitle) {
      diagnostic.on_a_gpu = detail["text"].text();
    } else if (title == kNoteTitle) {
      diagnostic.notes.push_back(detail["text"].text());
    } else {
      diagnostic.sections.push_back({title, detail["text"].text()});
    }
  }
}

Help read_help(const Node& help) {
  const Node edit = help["edit"];
  if (!edit.exists()) return {help["message"].text()};
  const auto* action = std::ranges::find(kEditActions, edit["action"].text());
  if (action == kEditActions.end()) edit["action"].reject("is not an action");
  return {help["message"].text(),
          Edit{static_cast<Edit::Action>(action - kEditActions.begin()), read_frame(edit), edit["text"].text()}};
}

FailedCalls read_consequence(const Node& calls) {
  return {
      calls["call"].text(), calls["error"].text(), {.frames = {read_frame(calls["location"])}}, calls["count"].count()};
}

Picture read_picture(const Node& picture) {
  return {picture["object"].text(), picture["size"].count(),
          std::max(static_cast<uint32_t>(picture["element_bytes"].count()), 1U),
          picture["marks"].list([](const Node& mark) {
            return Picture::Mark{mark["text"].text(), mark["begin"].offset(), mark["end"].offset(),
                                 mark["example"].flag()};
          }),
          picture["turns"].list(
              [](const Node& turn) { return Picture::Turn{turn["stream"].text(), turn["work"].text()}; })};
}

Diagnostic read_finding(const Node& finding) {
  const std::optional<Kind> kind = kind_named(finding["kind"].required().text());
  if (!kind) finding["kind"].reject("is no kind of finding that this release knows");
  Diagnostic diagnostic{
      .kind = *kind,
      .severity = finding["severity"].text() == name_of(Severity::warning) ? Severity::warning : Severity::error,
      .headline = finding["message"].required().text(),
      .setting = finding["setting"].text(),
      .help = finding["help"].list(read_help),
      .count = finding["count"].count(),
      .merge_key = finding["cause"].text(),
      .kernel = finding["kernel"].text(),
      .algorithm = finding["algorithm"].text(),
      .consequences = finding["consequences"].list(read_consequence),
      .suppressed_by = finding["suppressed_by"].text(),
      .tests = finding["tests"].texts(),
      .programs = finding["programs"].texts()};
  if (finding["unit"].exists()) diagnostic.unit = finding["unit"].text();
  if (finding["picture"].exists()) diagnostic.picture = read_picture(finding["picture"]);
  read_details(finding, diagnostic);
  read_locations(finding, diagnostic);
  if (diagnostic.merge_key.empty()) diagnostic.merge_key = diagnostic.key_of_place();
  return diagnostic;
}

Report read(const Node& root) {
  if (root["version"].required().count() > kJsonVersion)
    root["version"].reject("is that of a later release of warpsan");
  Report report{.diagnostics = root["findings"].required().list(read_finding),
                .notes = root["notes"].texts(),
                .failures = root["failures"].texts(),
                .launches = root["launches"].count(),
                .gpu_launches = root["gpu_launches"].count(),
                .programs = root["programs"].texts(),
                .suppressed = root["suppressed"].list(read_finding),
                .unused_suppressions = root["unused_suppressions"].texts()};
  report.platform.devices = root["devices"].texts();
  report.platform.code_targets = root["code_targets"].texts();
  report.platform.cannot_run_on = root["cannot_run_on"].texts();
  return report;
}

}  // namespace

Report read_report(const std::string& path) {
  const auto failure = [&](std::string_view cause) {
    return std::runtime_error(fmt::format("cannot read the report `{}`: {}", path, cause));
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) throw failure(std::strerror(errno));
  if (std::filesystem::is_directory(path)) throw failure("it is a folder; name the reports in it");
  if (file.peek() == EOF) throw failure("it is empty, so its run has not ended, or was killed");
  try {
    const Json json = Json::parse(file);
    if (!json.is_object()) throw std::runtime_error("it is not one that `warpsan --json` wrote");
    Report report = read({json, ""});
    if (report.programs.empty()) report.programs = {path};
    return report;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw failure(message.substr(message.find("] ") + 2));
  } catch (const std::runtime_error& error) {
    throw failure(error.what());
  }
}

}  // namespace warpsan::report
