#include "cli/debug/dap/debug_console.h"

#include <utility>

#include "cli/debug/dap/arguments.h"
#include "support/lists.h"
#include "support/text.h"

namespace warpsan::cli::debug::dap {
namespace {

Json execute(Control& control, const std::string& command, const Json& arguments, const Failure& as_expression) {
  Program& program = control.program();
  if (control.is_stopped()) program.console.focus() = program.view.focus_of_frame(arguments);
  const Console::Outcome outcome = control.execute(command);
  std::string text = std::exchange(program.console_text, {});
  if (text.ends_with('\n')) text.pop_back();
  if (outcome.failed && !outcome.stop) {
    const bool is_command = !program.console.complete(command.substr(0, command.find_first_of(" /"))).empty();
    throw Failure("{}", is_command ? text : as_expression.what());
  }
  return {{"result", text}, {"variablesReference", 0}};
}

}  // namespace

Json evaluate(Control& control, const Json& arguments) {
  const std::string text(trimmed(argument<std::string>(arguments, "expression")));
  const bool is_typed = argument(arguments, "context", std::string()) == "repl";
  try {
    View& view = control.stopped().view;
    return view.evaluate(text, view.focus_of_frame(arguments), "result");
  } catch (const Failure& as_expression) {
    // A lone letter is far more often a variable that is out of scope than a wish to move the program.
    if (!is_typed || text.size() <= 1) throw;
    return execute(control, text, arguments, as_expression);
  }
}

Json complete(Control& control, const Json& arguments, Positions positions) {
  const auto text = argument<std::string>(arguments, "text");
  const std::string typed = text.substr(0, argument<uint32_t>(arguments, "column") - positions.first_column);
  Program& program = control.program();
  std::vector<std::string> words;
  if (control.is_stopped() && control.stop().thread) {
    program.console.focus() = program.view.focus_of_frame(arguments);
    words = program.session.complete_expression(typed, program.console.focus());
  }
  add_missing(words, program.console.complete(typed));
  Json targets = Json::array();
  for (const std::string& word : words) targets.push_back({{"label", word}});
  return {{"targets", targets}};
}

}  // namespace warpsan::cli::debug::dap
