#include "capture/description.h"

#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "capture/file.h"

namespace warpsan::capture {
namespace {

using findings::ObjectKind;
using Json = nlohmann::json;

constexpr std::pair<ObjectKind, std::string_view> kKinds[] = {
    {ObjectKind::device, "device"},          {ObjectKind::managed, "managed"},
    {ObjectKind::pinned, "pinned"},          {ObjectKind::registered, "registered"},
    {ObjectKind::global_variable, "global"}, {ObjectKind::constant_variable, "constant"},
};

class Writer {
 public:
  Description describe(const Capture& capture) && {
    const Gpu& gpu = capture.gpu;
    Json root = {{"gpu",
                  {{"name", gpu.name},
                   {"multiprocessors", gpu.multiprocessors},
                   {"stack_limit", gpu.stack_limit},
                   {"heap_limit", gpu.heap_limit}}},
                 {"call", of(capture.call)},
                 {"number", capture.number},
                 {"error", capture.error},
                 {"shows_unwritten", capture.shows_unwritten}};
    root["codes"] = list(capture.codes, [&](const Code& code) {
      return list(*code, [&](const std::string& unit) { return blob(unit); });
    });
    root["sources"] = list(capture.sources, [&](const auto& source) {
      return Json{{"path", blob(source.first)}, {"text", blob(source.second)}};
    });
    root["steps"] = list(
        capture.steps, [&](const Step& step) { return std::visit([&](const auto& each) { return of(each); }, step); });
    root["buffers"] = list(capture.buffers, [&](const Buffer& buffer) { return of(buffer); });
    root["host_memory"] = list(capture.host_memory, [](AddressRange range) { return Json{range.begin, range.end}; });
    root["stacks"] = list(capture.stacks, [](const auto& stack) {
      return Json{{"id", stack.first}, {"frames", list(stack.second, of_frame)}};
    });
    root["bytes"] = bytes_;
    return {root.dump(-1, ' ', false, Json::error_handler_t::replace), std::move(blobs_)};
  }

 private:
  static Json list(const auto& items, const auto& describe_one) {
    Json all = Json::array();
    for (const auto& item : items) all.push_back(describe_one(item));
    return all;
  }

  Json blob(std::string_view bytes) {
    blobs_.push_back(bytes);
    bytes_ += bytes.size();
    return bytes.size();
  }

  static Json of(Dim3 size) { return {size.x, size.y, size.z}; }
  static Json of(const findings::Origin& origin) { return {{"name", origin.call}, {"stack", origin.stack}}; }
  static Json of(const Copy& copy) {
    return {{"kind", "copy"}, {"to", copy.to}, {"from", copy.from}, {"bytes", copy.bytes}};
  }
  static Json of(const Fill& fill) {
    return {{"kind", "fill"}, {"to", fill.to}, {"word", fill.word}, {"bytes", fill.bytes}};
  }
  static Json of_frame(const findings::DeviceFrame& frame) {
    return {{"function", frame.function}, {"file", frame.file}, {"line", frame.line}, {"column", frame.column}};
  }

  Json of(const Kernel& kernel) {
    const findings::LaunchInfo& launch = kernel.launch;
    return {{"kind", "kernel"},
            {"name", launch.kernel},
            {"code", kernel.code},
            {"grid", of(launch.grid)},
            {"block", of(launch.block)},
            {"cluster", of(kernel.cluster)},
            {"dynamic_shared_bytes", launch.dynamic_shared_bytes},
            {"cooperative", kernel.cooperative},
            {"resident_blocks", kernel.resident_blocks},
            {"stack", launch.stack},
            {"parameters", blob(kernel.parameters)}};
  }

  Json of(const Buffer& buffer) {
    const findings::Object& object = buffer.object;
    Json json = {
        {"address", buffer.address},
        {"size", object.size},
        {"kind", std::ranges::find(kKinds, object.kind, &std::pair<ObjectKind, std::string_view>::first)->second},
        {"name", object.name},
        {"code", buffer.code},
        {"before", blob(buffer.before)}};
    if (buffer.after) json["after"] = blob(*buffer.after);
    if (object.allocated) json["allocated"] = of(*object.allocated);
    if (object.freed) json["freed"] = of(*object.freed);
    return json;
  }

  std::vector<std::string_view> blobs_;
  uint64_t bytes_ = 0;
};

[[noreturn]] void damaged(const std::string& why) { throw BadCapture("is damaged: " + why); }

template <typename Number = uint64_t>
Number number(const Json& json) {
  if (!json.is_number_unsigned() || json.get<uint64_t>() > std::numeric_limits<Number>::max())
    damaged("a number in it is out of range");
  return json.get<Number>();
}

const Json::array_t& items(const Json& json) { return json.get_ref<const Json::array_t&>(); }

class Reader {
 public:
  Reader(uint64_t bytes, const std::function<std::string(uint64_t)>& take) : left_(bytes), take_(take) {}

  Capture read(const Json& root) {
    const Json& gpu = root.at("gpu");
    Capture capture{.gpu = {gpu.at("name"), number<uint16_t>(gpu.at("multiprocessors")), number(gpu.at("stack_limit")),
                            number(gpu.at("heap_limit"))},
                    .call = origin(root.at("call")),
                    .number = number(root.at("number")),
                    .error = root.at("error"),
                    .shows_unwritten = root.at("shows_unwritten")};
    for (const Json& code : items(root.at("codes"))) {
      std::vector<std::string> units;
      for (const Json& unit : items(code)) units.push_back(blob(unit));
      capture.codes.push_back(std::make_shared<const std::vector<std::string>>(std::move(units)));
    }
    for (const Json& source : items(root.at("sources"))) {
      std::string& text = capture.sources[blob(source.at("path"))];
      text = blob(source.at("text"));
    }
    for (const Json& each : items(root.at("steps"))) capture.steps.push_back(step(each));
    for (const Json& each : items(root.at("buffers"))) capture.buffers.push_back(buffer(each));
    for (const Json& range : items(root.at("host_memory")))
      capture.host_memory.push_back({number(range.at(0)), number(range.at(1))});
    for (const Json& stack : items(root.at("stacks"))) {
      auto& frames = capture.stacks[number<uint32_t>(stack.at("id"))];
      for (const Json& frame : items(stack.at("frames"))) {
        frames.push_back({frame.at("function"), frame.at("file"), number<uint32_t>(frame.at("line")),
                          number<uint32_t>(frame.at("column"))});
      }
    }
    return capture;
  }

 private:
  std::string blob(const Json& size) {
    if (number(size) > left_) damaged("its parts are larger than the whole");
    left_ -= number(size);
    return take_(number(size));
  }

  static Dim3 shape(const Json& json) {
    return {number<uint32_t>(json.at(0)), number<uint32_t>(json.at(1)), number<uint32_t>(json.at(2))};
  }

  static findings::Origin origin(const Json& json) { return {json.at("name"), number<uint32_t>(json.at("stack"))}; }

  Step step(const Json& json) {
    const std::string kind = json.at("kind");
    if (kind == "copy") return Copy{number(json.at("to")), number(json.at("from")), number(json.at("bytes"))};
    if (kind == "fill") return Fill{number(json.at("to")), number(json.at("bytes")), number<uint32_t>(json.at("word"))};
    if (kind != "kernel") damaged("a step is of no known kind");
    return Kernel{.launch = {.kernel = json.at("name"),
                             .grid = shape(json.at("grid")),
                             .block = shape(json.at("block")),
                             .dynamic_shared_bytes = number(json.at("dynamic_shared_bytes")),
                             .stack = number<uint32_t>(json.at("stack"))},
                  .code = number<uint32_t>(json.at("code")),
                  .cluster = shape(json.at("cluster")),
                  .cooperative = json.at("cooperative"),
                  .resident_blocks = number<uint16_t>(json.at("resident_blocks")),
                  .parameters = blob(json.at("parameters"))};
  }

  Buffer buffer(const Json& json) {
    const auto* kind =
        std::ranges::find(kKinds, json.at("kind").get<std::string>(), &std::pair<ObjectKind, std::string_view>::second);
    if (kind == std::end(kKinds)) damaged("a buffer is of no known kind");
    Buffer read{.address = number(json.at("address")),
                .object = {.kind = kind->first, .size = number(json.at("size")), .name = json.at("name")},
                .code = number<uint32_t>(json.at("code")),
                .before = blob(json.at("before"))};
    if (json.contains("after")) read.after = blob(json["after"]);
    if (json.contains("allocated")) read.object.allocated = origin(json["allocated"]);
    if (json.contains("freed")) read.object.freed = origin(json["freed"]);
    return read;
  }

  uint64_t left_;
  const std::function<std::string(uint64_t)>& take_;
};

}  // namespace

Description describe(const Capture& capture) { return Writer().describe(capture); }

Capture from_description(const std::string& json, uint64_t most_bytes,
                         const std::function<std::string(uint64_t)>& take) {
  constexpr uint64_t kMiB = 1 << 20;
  try {
    const Json root = Json::parse(json);
    const uint64_t bytes = number(root.at("bytes"));
    if (bytes > most_bytes) {
      throw BadCapture("is too large: it holds " + std::to_string(bytes / kMiB) + " MiB, and this machine can replay " +
                       std::to_string(most_bytes / kMiB));
    }
    return Reader(bytes, take).read(root);
  } catch (const Json::exception&) {
    damaged("its description cannot be read");
  }
}

}  // namespace warpsan::capture
