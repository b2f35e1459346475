"""Runs fuzz targets, one after another: run.py BUILD SECONDS [NAME...]. docs/testing.md says more."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent
SMALL_KERNEL = TESTS / "unit/fatbin/store_one.cu"


def nvcc(output: Path, *words: str | Path) -> None:
    subprocess.run(["nvcc", "-w", "-std=c++17", "-arch=sm_90a", *words, "-o", output], check=True)


def seed_fatbin(folder: Path) -> None:
    for mode in ("none", "speed", "size"):
        nvcc(folder / mode, "-fatbin", "-lineinfo", "-Xfatbin=-compress-all", f"--compress-mode={mode}", SMALL_KERNEL)
    nvcc(folder / "cubin", "-cubin", "-lineinfo", SMALL_KERNEL)
    nvcc(folder / "ptx", "-ptx", SMALL_KERNEL)


def seed_elf(folder: Path) -> None:
    nvcc(folder / "plain.o", "-c", "-g", SMALL_KERNEL)
    nvcc(folder / "relocatable.o", "-dc", "-Xcompiler=-fPIC", SMALL_KERNEL)
    nvcc(folder / "archive.a", "-lib", folder / "relocatable.o")
    nvcc(folder / "linked.so", "-shared", "-cudart=shared", "-cudadevrt=none", folder / "relocatable.o")
    nvcc(folder / "program", "-cudart=shared", "-cudadevrt=none", TESTS / "programs/hot_loop.cu")


def seed_ptx(folder: Path) -> None:
    """Small programs, and each instruction of larger ones in a kernel of its own, as small inputs run faster."""
    for name in ("recursion-outgrows-the-stack", "device-heap-runs-out", "lock-never-released-on-one-path"):
        nvcc(folder / name, "-ptx", "-lineinfo", next(TESTS.glob(f"cases/*/{name}.cu")))
    nvcc(folder / "dwarf", "-ptx", "-G", TESTS / "unit/ptx/locals.cu")
    names = ("kernel_probe", "cluster_probe", "textures", "matrix_mistakes", "clean-tensor-copies-feed-wgmma")
    for name in names:
        whole = folder / name
        nvcc(whole, "-ptx", next(TESTS.rglob(f"{name}.cu")))
        for line in re.findall(r"^\s*([a-z][\w.:]+\s[^;()]*;)", whole.read_text(), re.M):
            ranges = {"p": "pred", "rs": "b16", "r": "b32", "f": "f32", "rd": "b64", "fd": "f64"}
            registers = "".join(f".reg .{kind} %{prefix}<9999>;\n" for prefix, kind in ranges.items())
            (folder / line.split()[0]).write_text(f".target sm_90a\n.entry k() {{\n{registers}{line}\n}}\n")
        whole.unlink()


# A target that has no row here is seeded from seeds/NAME/ alone.
SEEDERS: dict[str, Callable[[Path], None]] = {"elf": seed_elf, "fatbin": seed_fatbin, "ptx": seed_ptx}


def fuzz(build: Path, seconds: str, name: str) -> int:
    folder = build / "tests/fuzz"
    corpus = folder / name
    if not corpus.exists():
        unfinished = corpus.with_suffix(".unfinished")
        unfinished.mkdir(exist_ok=True)
        if name in SEEDERS:
            SEEDERS[name](unfinished)
        unfinished.rename(corpus)
    for seed in HERE.glob(f"seeds/{name}/*"):
        shutil.copy(seed, corpus)
    limits = [f"-max_total_time={seconds}", "-max_len=65536", "-timeout=60", "-rss_limit_mb=2048"]
    command = [folder / f"{name}_fuzzer", *limits, "-print_final_stats=1", f"-artifact_prefix={corpus}-", corpus]
    return subprocess.run(list(map(str, command)), check=False).returncode


if __name__ == "__main__":
    targets = sys.argv[3:] or sorted(source.stem for source in HERE.glob("*.cpp"))
    sys.exit(any(fuzz(Path(sys.argv[1]), sys.argv[2], target) for target in targets))
