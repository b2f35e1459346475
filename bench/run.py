#!/usr/bin/env python3
"""Measure warpsan's speed against PoCL and compute-sanitizer, its use of the CPU, and its limits."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import chart
from page import Page
from runner import CORES, BenchError, Runner, Unavailable
from sections import growth, limits, processor, python, sanitizer, speed

QUICK_SCALE = 0.01
HEADINGS = {
    "speed": "Speed",
    "scaling": "Cores",
    "simd": "AVX2 against AVX-512",
    "sanitizer": "compute-sanitizer",
    "limits": "Limits",
    "growth": "Growth",
    "python": "Python",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="the workloads to run (default: all)")
    parser.add_argument(
        "--section",
        dest="sections",
        action="append",
        choices=HEADINGS,
        help="a section to run; may be repeated (default: all that this machine allows, or speed for named workloads)",
    )
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the build folder")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the work of each kernel (default: 1)")
    parser.add_argument(
        "--quick",
        dest="scale",
        action="store_const",
        const=QUICK_SCALE,
        help=f"checks the results in little time: the same as --scale {QUICK_SCALE}",
    )
    parser.add_argument("--runs", type=int, default=3, help="warm runs, of which the fastest counts (default: 3)")
    parser.add_argument(
        "--limit", type=float, default=5.0, help="seconds after which a run under compute-sanitizer is cut (default: 5)"
    )
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speeds against PoCL")
    parser.add_argument("--markdown", action="store_true", help="print Markdown tables")
    arguments = parser.parse_intermixed_args()
    # Beyond these scales, sizes no longer fit an int or round down to nothing.
    if not 0.001 <= arguments.scale <= 100:
        parser.error("--scale must be from 0.001 to 100")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not 0.001 <= arguments.limit <= 86400:
        parser.error("--limit must be from 0.001 to 86400")
    if arguments.kernels and not arguments.sections:
        arguments.sections = ["speed"]
    if arguments.chart and "speed" not in (arguments.sections or HEADINGS):
        parser.error("--chart needs the section speed")
    if arguments.chart and not arguments.chart.parent.is_dir():
        parser.error(f"--chart: there is no folder {arguments.chart.parent}")
    return arguments


def describe_machine() -> str:
    return f"{processor.cpu_info('model name')}, {CORES} cores{', AVX-512' if processor.has_avx512() else ''}."


def print_sections(runner: Runner, page: Page, arguments: argparse.Namespace) -> None:
    known = runner.workloads()
    if unknown := [name for name in arguments.kernels if name not in known]:
        raise BenchError(f"no kernel is called {unknown[0]}; choose from {', '.join(known)}")
    workloads = arguments.kernels or known
    speeds: dict[str, float] = {}
    sections = {
        "speed": lambda: speeds.update(speed.print_speed(runner, page, workloads)),
        "scaling": lambda: processor.print_scaling(runner, page, workloads),
        "simd": lambda: processor.print_simd(runner, page, workloads),
        "sanitizer": lambda: sanitizer.print_sanitizer(runner, page, workloads, arguments.limit),
        "limits": lambda: limits.print_limits(runner, page),
        "growth": lambda: growth.print_growth(runner, page),
        "python": lambda: python.print_python(runner, page),
    }
    settings = "".join(f" {name}={value}." for name, value in os.environ.items() if name.startswith("WARPSAN_"))
    print(f"{describe_machine()} Scale {runner.scale:g}.{settings}")
    for name in arguments.sections or HEADINGS:
        page.heading(HEADINGS[name])
        try:
            sections[name]()
        except Unavailable as reason:
            page.say(f"Not measured: {reason}.")
            if arguments.sections:
                page.failures.append(f"the section {name} cannot run on this machine")
    if arguments.chart and len(speeds) == len(set(workloads)):
        arguments.chart.write_text(chart.draw(speeds, describe_machine()), encoding="utf-8")
    elif arguments.chart:
        page.failures.append("no chart was drawn, since not every workload has a speed")


def main() -> None:
    arguments = parse_arguments()
    page = Page(arguments.markdown)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        Runner(arguments.build.resolve(), Path(scratch), arguments.scale, arguments.runs).empty_caches() as runner,
    ):
        print_sections(runner, page, arguments)
    if page.failures:
        raise BenchError("\n".join(page.failures))


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as failure:
        sys.exit(f"bench: {failure}")
