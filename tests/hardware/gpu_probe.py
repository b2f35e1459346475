"""Tries `warpsan gpu` on a real GPU. It needs nvcc, a built warpsan, and for `jobs` CuPy and PyTorch:

    python3 tests/hardware/gpu_probe.py FOLDER [scenes] [jobs] [overhead] [cases=CASES]

Each line is one check, and the exit status is 1 if any fails. FOLDER gets the reports, and the captures that
tests/stored/captures holds. No case that can hang is run, and none is given managed memory.
"""

import os
import re
import statistics
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
from harness import WARPSAN, Case, Run, nvcc, warpsan  # noqa: E402

OUTPUT = Path(sys.argv[1]).resolve()
SCENES = HERE / "gpu_scenes.cu"
FLAGS = ("-g", "-lineinfo", "-std=c++20", "-arch=sm_90")
# A scene, the options for it, the kinds of finding, and the comment on a line that one of them names.
EXPECTED = [
    ("far_index", "", ["out-of-bounds"], "gather"),
    ("far_index", "--keep gather", ["out-of-bounds"], "gather"),
    ("host_pointer", "", ["invalid-address"], "gather"),
    ("freed", "", ["use-after-free"], "gather"),
    ("reset", "--check remember", ["use-after-free"], "remember"),
    ("variable", "", ["out-of-bounds"], "strided"),
    ("list", "", ["misaligned-access"], "walk"),
    ("assertion", "", ["device-assert"], "require_small"),
    ("graph", "", ["out-of-bounds"], "gather"),
    ("race", "--compare", ["data-race", "difference"], "count_racily"),
    ("fresh_shared", "--compare", ["difference", "uninitialized-read"], "from_fresh_shared"),
    ("by_zero", "--compare", [], ""),
    ("rounding", "--compare", [], ""),
    ("order", "--compare", [], ""),
    ("correct", "--compare", [], ""),
    ("unwritten", "--check require_small", ["uninitialized-read"], "require_small"),
    ("one_past", "--check shift --blocks 39", ["out-of-bounds"], "shift"),
    ("one_past", "--check shift:1 --blocks 0-38", [], ""),
    ("bad_calls", "", ["api-error", "invalid-free", "launch-config", "bad-copy", "leak"], ""),
]
PINNED_FOR_MANAGED = """#include <cuda_runtime.h>
static cudaError_t free_either(void* pointer) {
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, pointer);
  return attributes.type == cudaMemoryTypeHost ? cudaFreeHost(pointer) : cudaFree(pointer);
}
#define cudaMallocManaged(pointer, bytes, ...) cudaMallocHost(pointer, bytes)
#define cudaFree free_either
"""


def on_gpu(name: str, *words: str | Path) -> Run:
    start = time.monotonic()
    run = warpsan("gpu", "--timeout", "60", *words)
    (OUTPUT / f"{name}.txt").write_text(f"{run.stdout}{run.stderr}{time.monotonic() - start:.1f} s\n")
    return run


def verdict(name: str, is_right: bool, run: Run) -> bool:
    is_right &= run.json["gpu_launches"] > 0 or bool(run.kinds()) or run.status == 0
    print(f"{'right' if is_right else 'WRONG'}  {name}: {run.kinds()}", flush=True)
    return is_right


def names_line(run: Run, source: Path, lines: Iterable[int]) -> bool:
    places = {(Path(at.get("file") or "").name, at.get("line")) for each in run.findings for at in each["locations"]}
    return any((source.name, line) in places for line in lines)


def lines_marked(source: Path, comment: str) -> list[int]:
    return [number for number, line in enumerate(source.read_text().splitlines(), 1) if line.endswith(f"// {comment}")]


def try_scene(scene: str, options: str, kinds: list[str], comment: str) -> bool:
    name = "-".join([scene, *re.findall(r"\w+", options)])
    run = on_gpu(name, *options.split(), "--capture", OUTPUT / f"{name}.capture", nvcc(*FLAGS, SCENES), scene)
    return verdict(
        name, run.kinds() == kinds and (not comment or names_line(run, SCENES, lines_marked(SCENES, comment))), run
    )


def try_without_ptx(name: str, scene: str, says: str, *flags: str) -> bool:
    run = on_gpu(name, nvcc("-std=c++20", *flags, SCENES), scene)
    return verdict(name, len(run.kinds()) == 1 and run.says(says), run)


def scenes() -> list[Callable[[], bool]]:
    return [
        lambda: try_without_ptx(
            "stripped", "far_index", "launch 2501", "-gencode=arch=compute_90,code=sm_90", "-Xlinker=-s"
        ),
        lambda: try_without_ptx("cublas", "in_cublas", "launch 2 ", "-g", "-arch=sm_90", "-DWITH_CUBLAS", "-lcublas"),
        *(partial(try_scene, *row) for row in EXPECTED),
    ]


def try_job(name: str, options: str, source: Path, comment: str, *command: str | Path) -> bool:
    run = on_gpu(name, *options.split(), "--capture", OUTPUT / f"{name}.capture", sys.executable, *command)
    return verdict(
        name, run.kinds() == ["out-of-bounds"] and names_line(run, source, lines_marked(source, comment)), run
    )


def try_torch(name: str, options: str) -> bool:
    torch = Path(sysconfig.get_path("purelib"), "torch")
    source = HERE / "gpu_torch_extension.cu"
    library = nvcc(
        *FLAGS,
        "-shared",
        "-cudart=shared",
        "-Xcompiler=-fPIC",
        f"-I{torch}/include",
        f"-L{torch}/lib",
        "-lc10",
        "-lc10_cuda",
        "-ltorch_cpu",
        source,
    )
    return try_job(name, options, source, "embed_rows", HERE / "gpu_torch_job.py", library)


def jobs() -> list[Callable[[], bool]]:
    cupy = HERE / "gpu_cupy_job.py"
    return [
        lambda: try_torch("torch", ""),
        lambda: try_torch("torch-keep", "--keep embed_rows"),
        lambda: try_job("cupy", "", cupy, "lookup", cupy),
        lambda: try_job("cupy-keep", "--keep lookup", cupy, "lookup", cupy),
    ]


def build_case(case: Case, variant: str) -> Path:
    is_managed = "cudaMallocManaged" in case.path.read_text()
    return case.build(variant, f"-include {OUTPUT}/pinned_for_managed.h" if is_managed else "")


def try_bug(case: Case) -> bool:
    name, program = case.path.stem, build_case(case, "bug")
    run = on_gpu(name, program)
    if run.says("faulted") or "gpu-fault" in run.kinds():
        lines = [line for _, line in case.expected()]
        return verdict(
            f"{name} faults",
            bool({kind for kind, _ in case.expected()} & {*run.kinds()}) and names_line(run, case.path, lines),
            run,
        )
    print(f"seen   {name}: {run.kinds()}", flush=True)
    if any(kind == "data-race" for kind, _ in case.expected()):
        print(f"seen   {name} compared: {on_gpu(f'{name}-compare', '--compare', program).kinds()}", flush=True)
    return True


def try_fixed(case: Case) -> bool:
    name = f"{case.path.stem}-fixed"
    run = on_gpu(name, "--compare", build_case(case, "fixed"))
    alarms = run.kinds("error") if name.startswith("clean-") else run.kinds()
    is_whole = run.json["launches"] >= run.json["gpu_launches"]
    return verdict(name, not alarms and is_whole and run.status == 0 and run.stdout.split()[-1:] == ["ok"], run)


def cases(folder: Path) -> list[Callable[[], bool]]:
    (OUTPUT / "pinned_for_managed.h").write_text(PINNED_FOR_MANAGED)
    every = [Case(path) for path in sorted(folder.rglob("*.cu")) if "__managed__" not in path.read_text()]
    bugs = [case for case in every if case.expected() and "// hangs" not in case.path.read_text()]
    return [*(partial(try_bug, case) for case in bugs), *(partial(try_fixed, case) for case in every)]


def time_launches(*command: str | Path, **variables: str) -> float:
    return float(subprocess.run(command, env=os.environ | variables, capture_output=True, check=True).stdout)


def print_overhead() -> None:
    for launches, rounds, runs in [(20_000, 1, 7), (8000, 10_000, 1), (2000, 50_000, 1)]:
        command: list[str | Path] = [nvcc(*FLAGS, SCENES), "time", str(launches), str(rounds)]
        waiting = statistics.median(time_launches(*command, CUDA_LAUNCH_BLOCKING="1") for _ in range(runs))
        ours = statistics.median(time_launches(WARPSAN, "gpu", *command) for _ in range(runs))
        print(f"a launch: {waiting} us blocking, {ours} us under warpsan, {ours / waiting - 1:+.1%}")


def main() -> int:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    checks = []
    for word in sys.argv[2:]:
        checks += jobs() if word == "jobs" else scenes() if word == "scenes" else []
        checks += cases(Path(word.removeprefix("cases=")).resolve()) if word.startswith("cases=") else []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda check: check(), checks))
    if "overhead" in sys.argv:
        print_overhead()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
