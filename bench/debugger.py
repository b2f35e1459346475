"""Prints the table in docs/debug.md: the time to reach a breakpoint, against that of a plain run."""

import re
import resource
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "programs/large_grids.cu"
WARPSAN = SOURCE.parents[2] / "build/warpsan"
RUNS = 7
# The kernel, the side of its square of elements, its launches, and what follows the breakpoint's line.
CASES = [
    ("saxpy", 4096, 1, "block 65535"),
    ("saxpy", 4096, 1, "if i == n - 1"),
    ("transpose", 4096, 1, "block (255,255)"),
    ("product", 1024, 1, "if row == n - 1 && column == n - 1"),
    ("saxpy", 4096, 30, "if i == n - 1 && a == 0"),
    ("product", 256, 1, "if sum < 0"),
]


def cpu_seconds(*words: str | Path) -> tuple[float, str]:
    """The least of several runs, with what the last one printed."""
    times = []
    for _ in range(RUNS):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = subprocess.run([WARPSAN, *words], capture_output=True, text=True, check=True).stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times), output


def main() -> None:
    lines = {
        word: number
        for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
        for word in re.findall(r"// (\w+)$", text)
    }
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "large_grids"
        subprocess.run(["nvcc", "-w", "-O2", "-g", "-G", SOURCE, "-o", program], check=True)
        print("| Kernel | Launches | Breakpoint | Plain run | Debugger | Ratio |\n" + "| --- " * 6 + "|")
        for kernel, side, launches, where in CASES:
            command = [str(program), kernel, str(side), str(launches)]
            plain, _ = cpu_seconds(*command)
            debugged, output = cpu_seconds(
                "debug", "-batch", "-ex", f"break {lines[kernel]} {where}", "-ex", "run", *command
            )
            hit = "" if "Breakpoint 1," in output else ", never hit"
            cells = f"{kernel}, {side}² | {launches} | `{where}`{hit} | {plain:.2f} s | {debugged:.2f} s"
            print(f"| {cells} | {debugged / plain:.1f} |", flush=True)


if __name__ == "__main__":
    main()
