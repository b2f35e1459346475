// A record names a kind, and places by regular expressions. What only a GPU has, such as a module or a program
// counter, is passed over.
#include "cli/commands/sanitizer/xml.h"

#include <algorithm>
#include <memory>
#include <pugixml.hpp>

#include "cli/commands/explain/lookup.h"
#include "cli/failure.h"
#include "cli/files.h"
#include "report/wording.h"
#include "support/driver_names.h"
#include "support/pattern.h"
#include "support/text.h"

namespace warpsan::cli {
namespace {

using report::Diagnostic;
using report::Frame;
using report::Kind;

/// It also fits its own text, since records are mostly pasted from a report.
class NamePattern {
 public:
  explicit NamePattern(const pugi::xml_node& node)
      : text_(trimmed(node.child_value())), whole_(fmt::format("^({})$", text_)) {}

  const std::string& text() const { return text_; }
  bool fits(const std::string& name) const { return text_.empty() || text_ == name || whole_.is_found_in(name); }

 private:
  std::string text_;
  Pattern whole_;
};

struct Where {
  explicit Where(const pugi::xml_node& node)
      : function(node.child("func")), file(node.child("path")), line(node.child("line").text().as_uint()) {}

  /// Reports leave out the frames of CUDA and of the C library.
  bool is_users() const {
    const std::string& name = function.text();
    const bool is_api = name.starts_with("cuda") || is_driver_function(name);
    return !is_api && !name.starts_with('_') && !name.starts_with("libcudart") &&
           !(name.empty() && file.text().empty());
  }

  bool fits(const Frame& frame, const std::string& kernel) const {
    const std::string name = function.text().substr(0, function.text().find('('));
    const bool is_function = function.fits(frame.function) || function.fits(frame.function + "()") ||
                             name.ends_with(" " + frame.function) || name == frame.function || function.fits(kernel);
    const bool is_file = file.fits(frame.file) || file.fits(std::filesystem::path(frame.file).filename());
    return is_function && is_file && (line == 0 || line == frame.line);
  }

  NamePattern function, file;
  unsigned line;
};

struct Record {
  std::vector<Kind> kinds;
  NamePattern call;
  std::vector<std::string> errors;
  std::vector<Where> on_device, on_host;

  bool fits(const Diagnostic& diagnostic) const {
    const auto is_failing_call = [&](const report::Label* label) {
      const auto is_error = [&](const std::string& error) { return label->text == "fails with " + error; };
      return call.fits(label->focus.name) || (label->role == "launch" && call.fits("cudaLaunchKernel"))
                 ? errors.empty() || std::ranges::any_of(errors, is_error)
                 : false;
    };
    const std::vector<const report::Label*> labels = diagnostic.all_labels();
    const auto is_somewhere = [&](const Where& where, bool in_kernel) {
      return std::ranges::any_of(labels, [&](const report::Label* label) {
        const auto is_it = [&](const Frame& frame) { return where.fits(frame, in_kernel ? diagnostic.kernel : "?"); };
        return label->place.on_device == in_kernel && std::ranges::any_of(label->place.frames, is_it);
      });
    };
    return std::ranges::count(kinds, diagnostic.kind) != 0 && std::ranges::any_of(labels, is_failing_call) &&
           std::ranges::all_of(on_device, [&](const Where& where) { return is_somewhere(where, true); }) &&
           std::ranges::all_of(on_host, [&](const Where& where) { return is_somewhere(where, false); });
  }
};

std::vector<Kind> kinds_of(std::string_view name) {
  if (name == "Api") {
    return {Kind::api_error,    Kind::bad_copy,        Kind::launch_config,
            Kind::invalid_free, Kind::no_kernel_image, Kind::lifecycle};
  }
  if (name == "Initcheck" || name == "InitcheckApiError") return {Kind::uninitialized_read};
  if (name == "Analysis" || name == "Hazard") return {Kind::data_race};
  if (name == "Precise")
    return {Kind::out_of_bounds, Kind::use_after_free, Kind::misaligned_access, Kind::invalid_address};
  if (name == "Synccheck") return {Kind::barrier_divergence, Kind::warp_mask};
  if (name == "Leak") return {Kind::leak};
  return {};
}

Record read_record(const pugi::xml_node& node) {
  const pugi::xml_node what = node.child("what");
  Record record{kinds_of(trimmed(node.child_value("kind"))), NamePattern(what.child("api"))};
  if (const std::string number(trimmed(what.child_value("result"))); !number.empty()) {
    record.errors = {number};
    for (const CudaError* error : look_up_exactly(number).errors)
      record.errors.insert(record.errors.end(), {std::string(error->name), std::string(error->driver_name)});
  }
  for (const pugi::xml_node& side : {node, what.child("source"), what.child("destination")}) {
    if (!side.child("where").empty()) record.on_device.emplace_back(side.child("where"));
  }
  for (const pugi::xml_node& frame : node.child("hostStack").children("frame")) {
    const Where where(frame);
    // The host's side of a kernel has its name, and is left out too.
    const auto is_kernel = [&](const Where& other) { return other.function.text() == where.function.text(); };
    if (where.is_users() && std::ranges::none_of(record.on_device, is_kernel)) record.on_host.push_back(where);
  }
  return record;
}

}  // namespace

std::vector<report::Suppression> read_xml_suppressions(const std::string& path) {
  const std::string text = read_settings_file(path);
  ptrdiff_t counted = 0, line = 1;
  const auto place_of = [&](ptrdiff_t offset) {
    offset = std::clamp(offset, counted, std::ssize(text));
    line += std::count(text.begin() + std::exchange(counted, offset), text.begin() + offset, '\n');
    return fmt::format("{}:{}", report::short_path(path), line);
  };
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size()); !parsed)
    throw Failure("{}: this is not XML: {}", place_of(parsed.offset), lower_case(parsed.description()));
  const pugi::xml_node root = document.child("ComputeSanitizerOutput");
  if (root.empty()) throw Failure("{}: suppressions start with <ComputeSanitizerOutput>", place_of(0));

  std::vector<report::Suppression> suppressions;
  for (const pugi::xml_node& node : root.children("record")) {
    const std::string origin = place_of(node.offset_debug());
    const Record record = read_record(node);
    if (record.kinds.empty()) {
      throw Failure(
          "{}: <kind> is Api, Initcheck, InitcheckApiError, Analysis, Hazard, Precise, Synccheck or Leak, "
          "not `{}`",
          origin, node.child_value("kind"));
    }
    suppressions.push_back(
        {.origin = origin, .test = [record](const Diagnostic& diagnostic) { return record.fits(diagnostic); }});
  }
  return suppressions;
}

}  // namespace warpsan::cli
