"""How time and memory grow when a program does ten times as much of one thing."""

import sys

from page import Page, duration, ratio
from runner import Runner

from sections.limits import USAGE

MILLION = 1_000_000
# Each scene of growth.cu, with its larger size and the finding that it must give.
SCENES: dict[str, tuple[int, str | None]] = {
    "blocks": (10 * MILLION, None),
    "launches": (MILLION, None),
    "launches, each waited for": (MILLION, None),
    "launches on 8 streams": (MILLION, None),
    "launches on new bytes": (MILLION, None),
    "launches joined by events": (MILLION, None),
    "launches out of bounds": (MILLION, "out-of-bounds"),
    "launches that race": (MILLION, "stream-race"),
    "graph launches": (MILLION, None),
    "copies to pinned memory": (MILLION, None),
    "malloc, free": (MILLION, None),
    "malloc, launch, free": (MILLION, None),
    "the same on 8 streams": (MILLION, None),
    "the same out of bounds": (MILLION, "out-of-bounds"),
    "malloc, free in a kernel": (MILLION, None),
    "pinned malloc, free": (100_000, None),
    "double frees": (MILLION, "invalid-free"),
    "short-lived threads": (100_000, None),
    "short-lived streams": (100_000, None),
    "live streams": (10_000, None),
    "live events": (100_000, None),
    "live allocations": (100_000, None),
    "live managed allocations": (20_000, None),
    "graph nodes in a row": (100_000, None),
    "graph nodes side by side": (10_000, None),
    "kernels": (20_000, None),
    "kernels with a bug each": (20_000, "out-of-bounds"),
}


def measure(runner: Runner, scene: str, size: int) -> tuple[float, float]:
    """CPU seconds, and megabytes at the peak."""
    command = [runner.program("growth"), scene, str(size)]
    output = runner.check(*command, finding=SCENES[scene][1], wrapper=[sys.executable, "-S", "-c", USAGE]).stdout
    kibibytes, seconds = output.split()
    return float(seconds), int(kibibytes) * 1024 / 1e6


def cells(runner: Runner, scene: str) -> list[str]:
    tenth = max(32, round(SCENES[scene][0] * runner.scale / 10))
    (time_before, memory_before), (time, memory) = (measure(runner, scene, size) for size in (tenth, 10 * tenth))
    return [f"{10 * tenth:,}", duration(time), ratio(time / time_before), f"{memory_before:.0f} MB", f"{memory:.0f} MB"]


def print_growth(runner: Runner, page: Page) -> None:
    page.say("CPU time and peak memory of whole runs, at N and at a tenth of N.")
    page.table("N times", "N", "time", "over N/10", "memory at N/10", "at N")
    page.rows(SCENES, lambda scene: cells(runner, scene), list)
