"""Runs fuzz targets, one after another: run_fuzzers.py BUILD SECONDS [NAME...]. docs/testing.md says more."""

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


def kernel_around(line: str) -> str:
    """A kernel that gives each register of the instruction a value that it may well take, and uses them afterwards."""
    types = {"p": "pred", "rs": "b16", "r": "b32", "f": "f32", "rd": "b64", "fd": "f64"}
    registers = {name: types[prefix] for name, prefix in re.findall(r"(%(p|rs|r|f|rd|fd)\d+)", line)}
    addresses = re.findall(r"\[(%\w+)", line)
    lines = [".target sm_90a", ".entry k(.param .u64 out) {", ".reg .b64 %global;", ".reg .b32 %shared;"]
    lines += [".shared .align 128 .b8 tile[1024];", ".local .align 16 .b8 frame[64];"]
    lines += ["ld.param.u64 %global, [out];", "mov.u32 %shared, tile;"]
    for name, kind in registers.items():
        value = {"b64": "%global", "b32": "%shared" if name in addresses else "16"}.get(kind, "1")
        lines += [f".reg .{kind} {name};", f"mov.{kind} {name}, {value};"]
    uses = [f"st.global.{kind} [%global+64], {name};" for name, kind in registers.items() if kind != "pred"]
    return "\n".join([*lines, line, *uses[:2], "}"])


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
            (folder / line.split()[0]).write_text(kernel_around(line))
        whole.unlink()


# A target that has no row here is seeded from seeds/NAME/ alone.
SEEDERS: dict[str, Callable[[Path], None]] = {
    "elf": seed_elf,
    "fatbin": seed_fatbin,
    "kernel": seed_ptx,
    "ptx": seed_ptx,
}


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
