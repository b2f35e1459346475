#include "report/header_libraries.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "report/python/frameworks.h"
#include "report/python/python_syntax.h"
#include "report/source/sources.h"
#include "report/source/syntax.h"
#include "report/wording.h"
#include "support/text.h"

namespace warpsan::report {
namespace {

using syntax::kNowhere;

bool is_in_library(std::string_view function) {
  return function.starts_with("thrust::") || function.starts_with("cub::");
}

/// "thrust::sort". Empty if the program's debug information does not show which function it called.
std::string algorithm_at(const Place& launch) {
  const std::string name = syntax::without_template_arguments(launch.library_call);
  const bool is_public = name.find("detail::") == kNowhere && name.find("cuda_cub::") == kNowhere;
  return is_in_library(name) && is_public ? name : "";
}

/// Advice on indices and barriers is of no use where the code that has them is not the user's.
void advise_on_call(Diagnostic& diagnostic, const Place& inside) {
  if (diagnostic.kind == Kind::out_of_bounds) {
    diagnostic.help = {{"check that each range which this call is given has room for all that it reads or writes"}};
  } else if (diagnostic.kind == Kind::data_race) {
    diagnostic.help = {
        {"check that the call's output overlaps its input only where the library allows that, and that "
         "no two elements go to one place"}};
  }
  if (!inside.has_line()) return;
  const Frame& frame = inside.frames.front();
  diagnostic.notes.push_back(fmt::format("this happens in the library's own code, at {}:{}",
                                         std::filesystem::path(frame.file).filename().string(), frame.line));
}

/// `a` and `b` of `device_vector<int> a(n), b = host;`.
std::vector<std::string> declared_names(std::string_view code) {
  const size_t arguments = code.find('<');
  const size_t start = arguments == kNowhere ? kNowhere : syntax::after_brackets(code, arguments);
  if (start == kNowhere) return {};
  std::vector<std::string> names;
  for (const std::string& declarator : syntax::split_list(code.substr(start, code.find(';', start) - start))) {
    names.emplace_back(trimmed(std::string_view(declarator).substr(0, declarator.find_first_of("({="))));
    if (!syntax::is_identifier(names.back())) return {};
  }
  return names;
}

std::string name_of_vector(const Place& place, const Context& context) {
  const std::string function = syntax::unqualified(place.library_call);
  if (function == "device_vector") {
    const std::vector<std::string> names = declared_names(context.code(place));
    const std::optional<size_t> rank = context.rank_among_like_calls(place, names.size());
    return rank ? names[*rank] : "";
  }
  const std::optional<Call> call = function == "resize" ? context.call(place, function) : std::nullopt;
  if (!call || !call->before.ends_with('.')) return "";
  return std::string(syntax::last_word(std::string_view(call->before).substr(0, call->before.size() - 1)));
}

}  // namespace

void fold_library_kernel(Diagnostic& diagnostic, const findings::LaunchInfo& launch, const Context& context) {
  const std::string kernel = function_name(launch.kernel);
  if (!is_in_library(kernel) && (diagnostic.labels.empty() || diagnostic.labels.front().place.library_kernel != kernel))
    return;
  const Place call = context.place(launch);
  if (!is_in_library(kernel) && (!call.has_line() || !python::is_script(call.frames.front().file))) return;
  diagnostic.algorithm = algorithm_at(call);
  if (!call.has_line()) return;

  if (!diagnostic.labels.empty() && diagnostic.labels.front().place.library_kernel == kernel)
    advise_on_call(diagnostic, diagnostic.labels.front().place);
  for (Label& label : std::exchange(diagnostic.labels, {})) {
    if (label.place.library_kernel == kernel) {
      label.place = call;
      label.place.on_device = true;
      label.focus = {Focus::On::call, syntax::unqualified(call.library_call)};
      add_label(diagnostic.labels, label);
    } else {
      diagnostic.labels.push_back(std::move(label));
    }
  }
}

bool is_harmless_in_library(const findings::UndefinedUse& use, const Context& context) {
  using As = findings::UndefinedUse::As;
  const findings::UndefinedSource& source = use.source;
  if (use.as == As::host_copy) return context.place(use.copy).library_call == python::kNumbasBlindRead;
  if ((use.as != As::branch && use.as != As::address) || !source.site) return false;
  // The kernel has made it, and neither the program nor an earlier launch.
  const bool is_scratch = !source.object || source.object->id == 0;
  return is_scratch && is_in_library(context.place(*source.site).library_kernel);
}

std::optional<DeviceVector> device_vector_at(const Place& allocated, const Context& context) {
  const std::string_view function = allocated.library_call;
  const size_t arguments = function.find('<');
  if (!function.starts_with("thrust::") || arguments == kNowhere) return std::nullopt;
  std::string name = name_of_vector(allocated, context);
  if (name.empty()) return std::nullopt;
  const std::string_view rest = function.substr(arguments + 1);
  return DeviceVector{std::move(name), std::string(rest.substr(0, rest.find(',')))};
}

}  // namespace warpsan::report
