// The members of Context that name and describe objects.
#include <fmt/core.h>

#include <algorithm>

#include "report/context.h"
#include "report/header_libraries.h"
#include "report/python/python_syntax.h"
#include "report/source/sources.h"
#include "report/source/syntax.h"
#include "report/wording.h"
#include "support/driver_names.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

using findings::Object;
using findings::ObjectKind;

constexpr uint32_t kLongestHelper = 12;  ///< In lines, from its allocation to its `return`.

bool is_allocation(const Object& object) { return object.name.empty() && object.allocated.has_value(); }

/// A variable, a member or an element, rather than something computed.
bool is_plain_name(std::string_view text) {
  const auto allowed = [](char c) {
    return syntax::is_word_character(c) || std::string_view(".->[]:").find(c) != syntax::kNowhere;
  };
  return !text.empty() && syntax::is_identifier(text.substr(0, 1)) && std::ranges::all_of(text, allowed);
}

std::string address_taken(std::string_view argument) {
  argument = syntax::without_casts(argument);
  if (!argument.starts_with('&')) return "";
  const std::string_view name = syntax::without_casts(argument.substr(1));
  return is_plain_name(name) ? std::string(name) : "";
}

/// "p" if the call is the whole right-hand side of `int* p = (int*)call(...)`.
std::string assigned_name(const Call& call) {
  const size_t equals = call.before.rfind('=');
  if (equals == syntax::kNowhere) return "";
  std::string value = call.before.substr(equals + 1) + "call";
  value.append(
      static_cast<size_t>(std::max<ptrdiff_t>(0, std::ranges::count(value, '(') - std::ranges::count(value, ')'))),
      ')');
  const std::string_view target = trimmed(std::string_view(call.before).substr(0, equals));
  const std::string_view name = target.substr(target.find_last_of(" \t*&(){;") + 1);
  return syntax::without_casts(value) == "call" && is_plain_name(name) ? std::string(name) : "";
}

bool is_returned(const SourceFile& file, uint32_t line, const std::string& name) {
  for (const uint32_t last = line + kLongestHelper; line <= last && !file.code(line).starts_with('}'); ++line) {
    const std::string_view code = file.code(line);
    const size_t keyword = syntax::find_word(code, "return");
    if (keyword == syntax::kNowhere) continue;
    const std::string_view rest = code.substr(keyword + std::string_view("return").size());
    if (syntax::without_casts(rest.substr(0, rest.find(';'))) == name) return true;
  }
  return false;
}

/// The position of `name` among a function's parameters, or their number.
size_t parameter_index(const Call& definition, std::string_view name) {
  const auto found =
      std::ranges::find(definition.arguments, name, [](const std::string& text) { return syntax::last_word(text); });
  return static_cast<size_t>(found - definition.arguments.begin());
}

/// The pointer that an allocation was stored in, and the frame that calls it so.
struct Pointer {
  std::string name;
  Frame frame;
};

/// A helper's name for what it allocates says little, so this follows the pointer out to the helper's caller.
std::optional<Pointer> follow_to_caller(Sources& sources, const Pointer& pointer, const Frame& caller) {
  const SourceFile& file = sources.file(pointer.frame.file);
  const std::string helper = syntax::unqualified(pointer.frame.function);
  const std::vector<Call> calls = sources.file(caller.file).calls(helper, caller.line);
  if (calls.size() != 1) return std::nullopt;
  const Call& call = calls.front();
  if (is_returned(file, pointer.frame.line, pointer.name)) return Pointer{assigned_name(call), caller};

  const std::optional<Call> head = file.definition(helper, pointer.frame.line);
  if (!head) return std::nullopt;
  const size_t index = parameter_index(*head, pointer.name.substr(pointer.name.starts_with('*') ? 1 : 0));
  if (index >= std::min(head->arguments.size(), call.arguments.size())) return std::nullopt;
  const std::string& argument = call.arguments[index];
  return Pointer{is_plain_name(argument) ? argument : address_taken(argument), caller};
}

/// A reserved range, or a run of mappings in one.
bool is_virtual(const Object& object) {
  return object.allocated && (object.allocated->call == kReserveCall || object.allocated->call == kMapCall);
}

std::string pointer_set_by(const Call& call, const Object& object) {
  if (object.kind == ObjectKind::device_heap) return assigned_name(call);
  if (call.arguments.empty()) return "";
  const std::string first(syntax::without_casts(call.arguments.front()));
  if (!is_plain_name(first)) return address_taken(first);
  return object.kind == ObjectKind::registered || object.allocated->call == kMapCall ? first : "*" + first;
}

/// A pool's own code describes the piece, and returns it to the code that names it.
Pointer pointer_to_piece(const Place& place, Sources& sources) {
  for (size_t depth = 1; depth < place.frames.size(); ++depth) {
    const Frame& caller = place.frames[depth];
    const SourceFile& file = sources.file(caller.file);
    const std::vector<Call> calls = file.calls(syntax::unqualified(place.frames[depth - 1].function), caller.line);
    if (calls.size() != 1) continue;
    Call call = calls.front();
    while (!call.before.empty() && is_plain_name(std::string("a") + call.before.back())) call.before.pop_back();
    const std::string name = assigned_name(call);
    if (!name.empty() && !is_returned(file, caller.line, name)) return {name, caller};
  }
  return {};
}

bool is_in_script(const Place& place) { return place.has_line() && python::is_script(place.frames.front().file); }

/// A helper's `return cupy.zeros(n)` leaves the naming to its caller.
Pointer python_variable(const Object& object, const Place& place, Sources& sources) {
  const auto frame = std::ranges::find_if(place.frames, [&](const Frame& each) {
    const std::string_view before = sources.code(each).substr(0, std::max(each.column, 1U) - 1);
    return trimmed(before) != "return";
  });
  if (frame == place.frames.end()) return {};
  return {python::assigned_variable(sources.file(frame->file), *frame, object.allocated->call), *frame};
}

bool is_numbas_shared_array(const Object& object) { return object.name.starts_with("_cudapy_smem"); }

python::ArrayInKernel numbas_shared_array(const std::vector<Frame>& use, Sources& sources) {
  if (use.empty()) return {};
  return python::array_used_at(sources.file(use.front().file), use.front().line, "shared.array");
}

Pointer find_pointer(const Object& object, const Context& context) {
  const Place place = context.place(*object.allocated);
  if (is_in_script(place)) return python_variable(object, place, context.sources());
  if (object.is_piece && !is_virtual(object)) return pointer_to_piece(place, context.sources());
  if (const auto vector = device_vector_at(place, context)) return {vector->name, place.frames.front()};
  const std::optional<Call> call = context.call(place, object.allocated->call);
  if (!call) return {};
  Pointer pointer{pointer_set_by(*call, object), place.frames.front()};
  for (size_t depth = 1; depth < place.frames.size(); ++depth) {
    const std::optional<Pointer> outer = follow_to_caller(context.sources(), pointer, place.frames[depth]);
    if (!outer || outer->name.empty()) break;
    pointer = *outer;
  }
  return pointer.name.starts_with('*') ? Pointer{} : pointer;
}

}  // namespace

std::string memory_name(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::device:
      return "device memory";
    case ObjectKind::array:
      return "array memory";
    case ObjectKind::managed:
      return "managed memory";
    case ObjectKind::pinned:
      return "pinned host memory";
    case ObjectKind::registered:
      return "registered host memory";
    case ObjectKind::device_heap:
      return "device heap memory";
    case ObjectKind::global_variable:
      return "global memory";
    case ObjectKind::constant_variable:
      return "constant memory";
    case ObjectKind::kernel_parameter:
      return "kernel parameter memory";
    case ObjectKind::static_shared:
      return "shared memory";
    case ObjectKind::dynamic_shared:
      return "dynamic shared memory";
    case ObjectKind::local_frame:
    case ObjectKind::local_variable:
      return "local memory";
  }
  return "memory";
}

std::string Context::name(const Object& object) const {
  if (object.kind == ObjectKind::local_frame || object.kind == ObjectKind::kernel_parameter) return "";
  if (is_numbas_shared_array(object)) return numbas_shared_array(frames_seen_, sources_).name;
  return is_allocation(object) ? find_pointer(object, *this).name : variable_name(object.name);
}

std::string Context::name_at(const Object& object, const Place& place) const {
  std::string host_name = name(object);
  if (!launch_ || !place.has_line() || !is_allocation(object)) return host_name;
  const std::string kernel = syntax::unqualified(function_name(launch_->kernel));
  const Frame& frame = place.frames.front();
  if (syntax::unqualified(frame.function) != kernel) return host_name;
  const std::optional<Call> head = sources_.file(frame.file).definition(kernel, frame.line);
  const std::vector<std::string> passed = arguments(this->place(*launch_), kernel);
  if (!head || head->arguments.size() != passed.size() || std::ranges::count(passed, host_name) != 1) return host_name;
  const auto index = static_cast<size_t>(std::ranges::find(passed, host_name) - passed.begin());
  const std::string& parameter = head->arguments[index];
  const bool is_python = trimmed(head->before) == "def";
  return std::string(syntax::last_word(parameter.substr(0, parameter.find_first_of(is_python ? ":=" : "["))));
}

std::string Context::mention(const Object& object) const {
  if (const std::string known = name(object); !known.empty()) return fmt::format("`{}`", known);
  if (object.is_piece && is_virtual(object))
    return object.size == 0 ? "a reserved range" : fmt::format("{} of mapped memory", bytes(object.size));
  if (object.is_piece && object.size == 0) return "a pool that has handed out nothing";
  if (object.is_piece) return fmt::format("{} {}-byte piece of a pool", article(object.size), number(object.size));
  switch (object.kind) {
    case ObjectKind::local_frame:
      return fmt::format("the local variables of `{}`", function_name(object.name));
    case ObjectKind::kernel_parameter:
      return "a kernel parameter";
    case ObjectKind::dynamic_shared:
      return "dynamic shared memory";
    case ObjectKind::array:
      return fmt::format("{} {}-byte CUDA array", article(object.size), number(object.size));
    default:
      return fmt::format("{} {}-byte {}", article(object.size), number(object.size),
                         is_allocation(object) ? "allocation" : "variable");
  }
}

std::optional<Declaration> Context::declaration(const Object& object) const {
  if (is_allocation(object)) {
    const Place allocated = place(*object.allocated);
    if (is_in_script(allocated)) {
      // Where the kernel has `a[i, j]`, `a[64]` would be a row.
      const auto has_comma = [](const syntax::Subscript& each) { return syntax::split_list(each.index).size() > 1; };
      const bool has_rows =
          !frames_seen_.empty() && std::ranges::any_of(syntax::subscripts(sources_.code(frames_seen_[0])), has_comma);
      return Declaration{allocated.frames.front(), "", has_rows ? 2 : 1};
    }
    if (const auto vector = device_vector_at(allocated, *this))
      return Declaration{allocated.frames.front(), vector->element_type, 1};
    const Pointer pointer = find_pointer(object, *this);
    if (pointer.name.empty()) return std::nullopt;
    return sources_.file(pointer.frame.file).declaration(syntax::last_word(pointer.name), pointer.frame.line);
  }
  if (is_numbas_shared_array(object)) {
    const python::ArrayInKernel array = numbas_shared_array(frames_seen_, sources_);
    if (array.name.empty()) return std::nullopt;
    return Declaration{{.file = frames_seen_.front().file, .line = array.line}, "", array.dimensions};
  }
  const std::string variable(syntax::last_word(name(object)));
  if (object.declared) return sources_.file(object.declared->file).declaration(variable, object.declared->line);
  // The symbol of a function's own array names that function. Above a helper there may be another's of the same name.
  std::vector<Frame> frames = frames_seen_;
  const std::string symbol = demangle(object.name);
  std::ranges::stable_partition(frames, [&](const Frame& frame) { return symbol.starts_with(frame.function + "("); });
  for (const Frame& frame : frames) {
    const SourceFile& file = sources_.file(frame.file);
    // A parameter of the same name may be nearer than the variable.
    for (auto found = file.declaration(variable, frame.line); found;
         found = file.declaration(variable, found->at.line - 1)) {
      const auto has = [&](std::string_view word) { return syntax::has_word(found->type, word); };
      if (object.kind == ObjectKind::local_variable || has("__shared__") || has("__constant__") || has("__device__") ||
          has("__managed__")) {
        return found;
      }
    }
  }
  return std::nullopt;
}

std::optional<uint32_t> Context::element_size(const Object& object) const {
  const std::optional<Declaration> declared = declaration(object);
  if (!declared) return std::nullopt;
  return sources_.file(declared->at.file).size_of(declared->type, declared->at.line);
}

bool Context::is_element(const Object& object, int64_t offset, uint32_t access_bytes) const {
  if (object.kind == ObjectKind::array) return false;
  if (access_bytes == 0 || offset % access_bytes != 0 || name(object).empty()) return false;
  if (const std::optional<uint32_t> size = element_size(object)) return *size == access_bytes;
  const std::optional<Declaration> declared = declaration(object);
  if (declared && declared->dimensions == 0 && access_bytes != object.size) return false;
  const bool is_struct = declared && (declared->type.find('<') != syntax::kNowhere ||
                                      sources_.file(declared->at.file).defines_struct(declared->type));
  return !is_struct && object.size % access_bytes == 0;
}

std::string Context::element(const Object& object, int64_t offset, uint32_t access_bytes) const {
  if (!is_element(object, offset, access_bytes)) {
    if (access_bytes <= 1) return fmt::format("byte {} of {}", offset, mention(object));
    return fmt::format("bytes {}..{} of {}", offset, offset + access_bytes - 1, mention(object));
  }
  const int64_t index = offset / access_bytes;
  const std::optional<Declaration> declared = declaration(object);
  if (declared && declared->dimensions == 0 && index == 0) return mention(object);
  if (declared && declared->dimensions > 1) return fmt::format("element {} of {}", index, mention(object));
  return fmt::format("`{}[{}]`", name(object), index);
}

Section Context::describe(const Object& object) const {
  const std::string known = name(object);
  Section section{"object", fmt::format("{} of {}", bytes(object.size), memory_name(object.kind))};
  if (!known.empty() || object.kind == ObjectKind::local_frame) section.text = mention(object) + ", " + section.text;
  if (object.is_piece) section.text += is_virtual(object) ? " mapped with access" : " in the program's own pool";
  if (object.device != 0 && is_allocation(object)) section.text += fmt::format(" on device {}", object.device);
  if (const auto size = element_size(object); size && *size > 1 && object.size > *size && object.size % *size == 0) {
    section.text += fmt::format(": {} of {} bytes", counted(object.size / *size, "element"), *size);
  }
  if (const std::optional<Declaration> declared = is_allocation(object) ? std::nullopt : declaration(object)) {
    section.labels.push_back(
        {{.frames = {declared->at}, .on_device = true}, "declaration", "", {Focus::On::name, known}});
  }
  if (is_allocation(object)) {
    section.labels.push_back(
        {place(*object.allocated), "allocation", "allocated here", {Focus::On::call, object.allocated->call}});
  }
  if (object.freed) {
    const std::string& call = object.freed->call;
    const bool plain = call == "cudaFree" || call == "cuMemFree" || call == "free" || call.empty();
    section.labels.push_back({place(*object.freed),
                              "free",
                              plain ? "freed here" : fmt::format("freed here, by {}", call),
                              {Focus::On::call, call}});
  }
  return section;
}

std::string Context::key(const Object& object) const {
  // A reset is one cause, however many allocations it takes away.
  if (object.freed && object.freed->call == "cudaDeviceReset") return "reset:" + place(*object.freed).key();
  std::string key =
      fmt::format("{}:{}", static_cast<int>(object.kind), object.kind == ObjectKind::dynamic_shared ? "" : object.name);
  if (!is_allocation(object)) return key;
  const Place allocated = place(*object.allocated);
  return key + allocated.key() + (allocated.frames.empty() ? "" : fmt::format(":{}", allocated.frames.front().column));
}

}  // namespace warpsan::report
