// What each of the editor's requests does.
#include "cli/debug/dap/adapter.h"

#include <algorithm>
#include <map>
#include <utility>

#include "cli/debug/dap/arguments.h"
#include "cli/debug/dap/control.h"
#include "cli/debug/dap/debug_console.h"
#include "report/formats/text.h"

namespace warpsan::cli::debug::dap {
namespace {

using In = const Json&;
using Handler = std::function<Json(In arguments)>;

constexpr std::string_view kFindingsFilter = "findings";

Json capabilities() {
  const Json findings{{"filter", kFindingsFilter}, {"label", "warpsan's findings"}, {"default", true}};
  Json all{{"exceptionBreakpointFilters", Json::array({findings})}, {"completionTriggerCharacters", {".", ">", " "}}};
  for (const std::string_view feature :
       {"CompletionsRequest", "ConditionalBreakpoints", "ConfigurationDoneRequest", "DataBreakpoints",
        "EvaluateForHovers", "ExceptionInfoRequest", "FunctionBreakpoints", "HitConditionalBreakpoints",
        "SetExpression", "SetVariable", "SteppingGranularity", "TerminateRequest"})
    all[fmt::format("supports{}", feature)] = true;
  return all;
}

Positions positions_in(In arguments) {
  if (argument<std::string>(arguments, "pathFormat", "path") != "path") throw Failure("`pathFormat` must be \"path\"");
  return {argument(arguments, "linesStartAt1", true) ? 1U : 0U, argument(arguments, "columnsStartAt1", true) ? 1U : 0U};
}

void choose_exceptions(Control& control, In arguments) {
  const auto filters = argument(arguments, "filters", std::vector<std::string>());
  control.stop_at_findings(std::ranges::count(filters, kFindingsFilter) != 0);
}

Json move_by(Control& control, Motion motion, In arguments) {
  const Focus focus = control.stopped().view.focus_of_thread(arguments);
  const bool is_fine = argument(arguments, "granularity", std::string()) == "instruction";
  control.move(is_fine && (motion == Motion::next || motion == Motion::step) ? Motion::instruction : motion, focus);
  return motion == Motion::proceed ? Json{{"allThreadsContinued", true}} : Json();
}

Json describe_finding(Control& control) {
  report::Sources& sources = control.stopped().session.sources();
  const report::Report& report = control.stop().report;
  if (report.diagnostics.empty()) throw Failure("the program has not stopped at a finding");
  return {{"exceptionId", report::name_of(report.diagnostics[0].kind)},
          {"description", report.diagnostics[0].headline},
          {"breakMode", "always"},
          {"details", {{"stackTrace", report::render_findings(report, sources, false)}}}};
}

Json offer_watch(Program& program, In arguments) {
  const auto [expression, focus] = program.view.expression_of(arguments);
  return program.breakpoints.offer_watch(expression, focus);
}

Json assign(View& view, const std::string& expression, const Focus& focus, In arguments) {
  return view.evaluate(fmt::format("({}) = ({})", expression, argument<std::string>(arguments, "value")), focus,
                       "value");
}

Json set_variable(View& view, In arguments) {
  const auto [expression, focus] = view.expression_of(arguments);
  return assign(view, expression, focus, arguments);
}

Json set_expression(View& view, In arguments) {
  return assign(view, argument<std::string>(arguments, "expression"), view.focus_of_frame(arguments), arguments);
}

/// For a request whose response has no body.
Handler plainly(std::function<void(In)> act) {
  return [act = std::move(act)](In arguments) {
    act(arguments);
    return Json();
  };
}

std::map<std::string_view, Handler> handlers_for(Control& control, const CommandLine& line, Positions& positions) {
  const auto initialize = [&](In in) {
    positions = positions_in(in);
    return capabilities();
  };
  return {
      {"initialize", initialize},
      {"launch", plainly([&](In in) { control.launch(line, in, positions); })},
      {"configurationDone", plainly([&](In) { control.start(); })},
      {"terminate", plainly([&](In) { control.terminate(false); })},
      {"disconnect", plainly([&](In) { control.terminate(true); })},
      {"setBreakpoints", [&](In in) { return control.program().breakpoints.set_in_source(in); }},
      {"setFunctionBreakpoints", [&](In in) { return control.program().breakpoints.set_on_functions(in); }},
      {"setDataBreakpoints", [&](In in) { return control.program().breakpoints.set_on_data(in); }},
      {"dataBreakpointInfo", [&](In in) { return offer_watch(control.stopped(), in); }},
      {"setExceptionBreakpoints", plainly([&](In in) { choose_exceptions(control, in); })},
      {"continue", [&](In in) { return move_by(control, Motion::proceed, in); }},
      {"next", [&](In in) { return move_by(control, Motion::next, in); }},
      {"stepIn", [&](In in) { return move_by(control, Motion::step, in); }},
      {"stepOut", [&](In in) { return move_by(control, Motion::finish, in); }},
      {"pause", plainly([&](In) { control.pause(); })},
      {"threads", [&](In) { return control.is_stopped() ? control.stopped().view.threads() : View::only_the_host(); }},
      {"stackTrace", [&](In in) { return control.stopped().view.stack_trace(in); }},
      {"scopes", [&](In in) { return control.stopped().view.scopes(in); }},
      {"variables", [&](In in) { return control.stopped().view.variables(in); }},
      {"exceptionInfo", [&](In) { return describe_finding(control); }},
      {"evaluate", [&](In in) { return evaluate(control, in); }},
      {"completions", [&](In in) { return complete(control, in, positions); }},
      {"setVariable", [&](In in) { return set_variable(control.stopped().view, in); }},
      {"setExpression", [&](In in) { return set_expression(control.stopped().view, in); }},
  };
}

}  // namespace

int serve(const CommandLine& line) {
  Control control;
  Positions positions;
  const std::map<std::string_view, Handler> handlers = handlers_for(control, line, positions);
  while (const std::optional<Request> request = control.next_request()) {
    control.answer(*request, [&] {
      const auto handler = handlers.find(request->command);
      if (handler == handlers.end()) throw Failure("warpsan does not support the request `{}`", request->command);
      return handler->second(request->arguments);
    });
  }
  control.end();
  return 0;
}

}  // namespace warpsan::cli::debug::dap
