#include "cli/commands/doctor.h"

#include <unistd.h>

#include <algorithm>

#include <functional>
#include "cli/failure.h"
#include "cli/files.h"
#include "cli/run/nvcc.h"
#include "cli/run/programs.h"
#include "doctor/json.h"
#include "doctor/text.h"

namespace warpsan::cli {
namespace {

constexpr int kCannotRunStatus = 66;

/// What doctor found. It is put into only the forms that were asked for.
struct Answer {
  std::function<void(report::Page&)> write_text;
  std::function<std::string()> json;
};

doctor::Survey survey(const findings::Options& options) {
  const bool changes = !options.driver.empty() || !options.system.empty();
  device::Machine machine;
  if (options.devices.empty()) {
    doctor::Survey here = doctor::survey_this_machine(search_path("nvcc").value_or(""), own_toolkit());
    if (!changes) return here;
    machine = here.machine.gpus.empty() ? device::machine_of({device::load_profile("h100")}) : here.machine;
  } else {
    machine = device::load_machine(options.devices);
  }
  machine.change(options.driver, options.system);
  return doctor::survey_model(std::move(machine));
}

doctor::Binary read_binary(const std::string& name, const CommandLine& line) {
  if (is_source_file(name)) throw Failure("`{}` is source code; give doctor what nvcc builds from it", name);
  if (access(name.c_str(), F_OK) == 0) return doctor::read_binary(name);
  if (const auto program = name.find('/') == std::string::npos ? search_path(name) : std::nullopt)
    return doctor::read_binary(*program);
  if (line.json_path == "-")
    throw Failure("there is no binary `{0}`; if the JSON is to go there, write `--json={0}`", name);
  return doctor::read_binary(name);
}

void deliver(const CommandLine& line, const Answer& answer) {
  const auto is_overwritten = [&](const std::string& binary) {
    std::error_code missing;
    return std::filesystem::equivalent(binary, *line.json_path, missing);
  };
  if (line.json_path) {
    if (std::ranges::any_of(line.words, is_overwritten))
      throw Failure("--json would overwrite `{}`, which is code", *line.json_path);
    OutputFile(*line.json_path, "--json", "JSON", ".json").write(answer.json());
  }
  if (line.json_path == "-") return;
  report::Page page(line.colors(stdout));
  answer.write_text(page);
  OutputFile("-", "", "output", "").write(page.text());
}

}  // namespace

int doctor(const CommandLine& line) {
  if (line.words.size() > 2) throw Failure("doctor takes one binary, or two to compare");
  if (line.lists_devices) {
    if (!line.words.empty() || line.json_path)
      throw Failure("--devices only lists the built-in profiles; to choose one, write `--device NAME`");
    deliver(line, {doctor::write_built_in_profiles});
  } else if (line.words.empty()) {
    const doctor::Survey machine = survey(line.options);
    deliver(line, {[&](report::Page& page) { write_survey(page, machine); }, [&] { return survey_json(machine); }});
  } else if (line.words.size() == 1) {
    const doctor::Binary binary = read_binary(line.words[0], line);
    const doctor::Survey machine = survey(line.options);
    const std::vector<doctor::Verdict> verdicts = verdicts_on(binary, machine.machine);
    const auto write = [&](report::Page& page) {
      write_survey(page, machine);
      page.end_line();
      write_binary(page, binary, verdicts);
    };
    deliver(line, {write, [&] { return binary_json(binary, verdicts); }});
    if (std::ranges::any_of(verdicts, [](const auto& verdict) { return !verdict.error.empty(); }))
      return kCannotRunStatus;
  } else {
    const doctor::Binary first = read_binary(line.words[0], line), second = read_binary(line.words[1], line);
    const doctor::Difference difference = compare(first, second);
    deliver(line, {[&](report::Page& page) { write_difference(page, first, second, difference); },
                   [&] { return difference_json(first, second, difference); }});
  }
  return 0;
}

}  // namespace warpsan::cli
