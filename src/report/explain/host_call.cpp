#include "report/explain/host_call.h"

#include <fmt/core.h>

#include "report/source/syntax.h"

namespace warpsan::report {
namespace {

bool is_launch(const findings::HostCall& call) { return call.name == "cudaLaunchKernel"; }

}  // namespace

Diagnostic diagnose_call(Kind kind, const findings::HostCall& call, const Context& context, Wording wording) {
  Label label{context.place(call.stack), "call", "", {Focus::On::call, call.name}};
  if (context.launch()) label = context.describe(*context.launch()).labels.front();
  label.place.on_device &= !context.launch();  // A launch that a kernel makes is not in the kernel that it names.
  if (!call.error.empty()) label.text = "fails with " + call.error;
  Diagnostic diagnostic{.kind = kind, .headline = std::move(wording.headline), .labels = {label}, .unit = "call"};
  if (!wording.help.empty()) diagnostic.help = {{std::move(wording.help)}};
  return diagnostic;
}

std::string subject(const findings::HostCall& call) {
  if (is_launch(call)) return "the launch";
  return syntax::is_identifier(call.name) ? fmt::format("`{}`", call.name) : call.name;
}

std::string argument(const findings::HostCall& call, size_t index, const Context& context) {
  const std::vector<std::string> written = context.arguments(context.place(call.stack), call.name);
  return index < written.size() ? std::string(syntax::without_casts(written[index])) : "";
}

std::string describe(const findings::Pointee& pointer) {
  using What = findings::Pointee::What;
  switch (pointer.what) {
    case What::null:
      return pointer.address == 0 ? "a null pointer" : fmt::format("a null pointer plus {}", bytes(pointer.address));
    case What::object:
      return memory_name(pointer.object->kind);
    case What::symbol_shadow:
      return fmt::format("the host's placeholder for the device variable `{}`", variable_name(pointer.name));
    case What::host_stack:
      return "a variable on the host's stack";
    case What::host_variable:
      return fmt::format("the host variable `{}`", variable_name(pointer.name));
    case What::host_heap:
      return "host memory from malloc or new";
    case What::host_other:
      return "host memory";
    case What::inaccessible:
      return "an invalid address";
  }
  return "";
}

Section origin_section(std::string title, const findings::Origin& origin, std::string role, std::string label,
                       const Context& context) {
  return {std::move(title),
          fmt::format("by `{}`", origin.call),
          {{context.place(origin), std::move(role), std::move(label), {Focus::On::call, origin.call}}}};
}

}  // namespace warpsan::report
