"""Fixed costs, memory, and kernels that are full of bugs."""

import sys
from dataclasses import dataclass

from page import Page, duration, ratio
from runner import Runner

PATTERNS = {"streaming": "streaming", "scattered writes": "scattered", "bytes": "bytes", "1 MB of 40 GB": "huge"}
TOUCHED_MEBIBYTES = 256
# Each bug's name in bugs.cu, and the finding that it must give.
BUGS = {
    "out of bounds": ("out_of_bounds", "out-of-bounds"),
    "uninitialised reads": ("uninitialised", "uninitialized-read"),
    "shared races": ("shared_race", "data-race"),
    "global races": ("global_race", "data-race"),
}
# A child's peak starts at its parent's, so a fresh and small parent has to measure it. It prints KiB and CPU seconds.
USAGE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Seconds:
    kernel: float
    process: float


def print_fixed_costs(runner: Runner, page: Page) -> None:
    def start_to_exit(name: str, *words: str) -> float:
        return runner.start_to_exit(runner.program(name), *words)

    costs = {
        "a launch": lambda: min(float(runner.check(runner.program("launches")).stdout) for _ in range(2)),
        "a small program": lambda: start_to_exit("small"),
        "2 kernels of 500": lambda: start_to_exit("many_kernels"),
        "1 MB of 40 GB": lambda: start_to_exit("footprint", "huge", "0"),
    }
    page.say("The cost of a launch, and of whole programs from start to exit.")
    page.table("what", "time")
    page.rows(costs, lambda name: costs[name](), lambda seconds: [duration(seconds)])


def memory_cells(runner: Runner, pattern: str) -> list[str]:
    command = [runner.program("footprint"), pattern, str(TOUCHED_MEBIBYTES * runner.scale)]
    output = runner.check(*command, wrapper=[sys.executable, "-S", "-c", USAGE]).stdout
    touched_bytes, peak_kibibytes = map(int, output.split()[:2])
    touched, peak = touched_bytes / 1e6, peak_kibibytes * 1024 / 1e6
    return [f"{megabytes:.0f} MB" for megabytes in (touched, peak, 2 * touched + 100)]


def time_variant(runner: Runner, bug: str, finding: str | None) -> Seconds:
    command = [runner.program("bugs"), bug, "buggy" if finding else "fixed"]
    runs = [runner.check(*command, finding=finding) for _ in range(1 + runner.warm_runs)]
    return Seconds(kernel=min(float(run.stdout) for run in runs), process=min(run.seconds for run in runs))


def bug_cells(runner: Runner, bug: str, finding: str) -> list[str]:
    fixed, buggy = time_variant(runner, bug, None), time_variant(runner, bug, finding)
    pairs = ((fixed.kernel, buggy.kernel), (fixed.process, buggy.process))
    return [cell for good, bad in pairs for cell in (duration(good), duration(bad), ratio(bad / good))]


def print_limits(runner: Runner, page: Page) -> None:
    print_fixed_costs(runner, page)
    page.say("Peak resident memory. The allowance is twice what the program touches, plus 100 MB.")
    page.table("pattern", "touched", "peak", "allowance")
    page.rows(PATTERNS, lambda name: memory_cells(runner, PATTERNS[name]), list)
    page.say("Kernels with a million bad accesses, against their fixed twins.")
    page.table("bug", "fixed kernel", "buggy kernel", "slowdown", "fixed program", "buggy program", "slowdown")
    page.rows(BUGS, lambda name: bug_cells(runner, *BUGS[name]), list)
