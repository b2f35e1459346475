#include "cli/subcommands.h"

#include <array>

#include "cli/commands/build.h"
#include "cli/commands/check.h"
#include "cli/commands/debug.h"
#include "cli/commands/doctor.h"
#include "cli/commands/explain/explain.h"
#include "cli/commands/gpu/gpu.h"
#include "cli/commands/host_tools.h"
#include "cli/commands/report.h"
#include "cli/commands/sanitizer/sanitizer.h"
#include "cli/commands/vary.h"

namespace warpsan::cli {
namespace {

using Words = Subcommand::Words;

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"", "[options] [--] PROGRAM [args]", "check a program; build it with nvcc -g -lineinfo", check},
    {"", "[options] FILE.cu... [nvcc flags] [-- args]", "build with -g -G, then check", check},
    {"", "[options] FILE.capture", "check a launch that `warpsan gpu` has saved", check},
    {"gpu", "[options] PROGRAM|FILE.cu ...", "run it on the real GPU, and replay what faults", run_on_gpu},
    {"build", "[options] -- COMMAND ...", "run make, cmake or pip, adding PTX and lines", build_project},
    {"report", "[options] REPORT.json|FOLDER...", "merge the reports of several runs", merge_reports, Words::files},
    {"suppress", "[options] PROGRAM|REPORT.json ...", "accept today's findings, in warpsan.toml", write_suppressions},
    {"vary", "[options] PROGRAM|FILE.cu ...", "rerun it as other machines might, and compare", run_varied},
    {"debug", "[options] PROGRAM|FILE.cu ...", "step through kernels, with gdb's commands", debug_program},
    {"gdb", "[gdb options] --args PROGRAM [args]", "debug its host code, while kernels are checked", run_in_gdb,
     Words::own},
    {"valgrind", "[its options] PROGRAM [args]", "check its host code too", run_in_valgrind, Words::own},
    {"explain", "[ERROR|KIND]", "describe a CUDA error or a kind of finding", explain, Words::own, false},
    {"doctor", "[--json [FILE]] [BINARY [BINARY]]", "show this machine, where a binary runs, or how two differ", doctor,
     Words::files, false, "device driver os json color devices"},
    {"compute-sanitizer", "[its options] PROGRAM ...", "take that tool's place", stand_in_for_sanitizer, Words::own},
});

}  // namespace

std::span<const Subcommand> subcommands() { return kSubcommands; }

}  // namespace warpsan::cli
