"""Builds CUDA programs and runs warpsan on them, as a user would. docs/testing.md describes the format of a case."""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parent
BUILD = TESTS.parent / os.environ.get("WARPSAN_TEST_BUILD", "build")
PROGRAMS = TESTS.parent / "build/programs"
WARPSAN = BUILD / "warpsan"
SANITIZER = BUILD.name if BUILD.name in ("asan", "tsan") else None  # what warpsan itself is built under
TOOLKIT = Path(shutil.which("nvcc") or "").resolve().parent.parent
FOUND_ERRORS = 66
FAILED = 125
TIERS = {
    "default": {},
    "compiled": {"WARPSAN_COMPILE": "always"},
    "baseline": {"WARPSAN_SIMD": "baseline"},
}
PATIENCE = 120  # seconds; only a hang reaches it


@functools.cache
def nvcc_version() -> str:
    return subprocess.run(["nvcc", "--version"], capture_output=True, text=True, check=True).stdout


def local_text(source: Path) -> bytes:
    """The file, followed by the files of the project that it includes."""
    text = source.read_bytes()
    includes = (source.parent / name.decode() for name in re.findall(rb'^#include "(.+)"', text, re.M))
    return text + b"".join(local_text(header) for header in includes if header.exists())


def nvcc(*words: str | Path) -> Path:
    """Runs nvcc on these flags and files, unless build/ has the result, and returns the output file."""
    files = [word for word in words if isinstance(word, Path)]
    digest = hashlib.sha256(f"{words}{nvcc_version()}".encode() + b"".join(map(local_text, files)))
    output = PROGRAMS / digest.hexdigest()[:16] / files[0].stem
    output.parent.mkdir(parents=True, exist_ok=True)
    with (output.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            unfinished = output.with_name(".unfinished")
            subprocess.run(["nvcc", "-w", *words, "-o", unfinished], check=True)
            unfinished.rename(output)
    return output


def marked_line(source: Path, mark: str) -> int:
    """The number of the one line that ends in `// MARK`."""
    (number,) = (n for n, line in enumerate(source.read_text().splitlines(), 1) if line.endswith(f"// {mark}"))
    return number


def recording(probe: str) -> list[str]:
    """The lines that a probe in hardware/ printed on an H100 or an H200, which have the same chip."""
    (path,) = TESTS.glob(f"hardware/{probe}.h[12]00.txt")
    return path.read_text().splitlines()


@contextlib.contextmanager
def started(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """A command in a process group of its own, of which nothing is left afterwards."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # Tests that run in the background or under nohup inherit ignored signals, and warpsan would ignore them too.
    command = ["env", "--default-signal=INT,HUP,TERM", *command]
    with subprocess.Popen(command, text=True, errors="replace", start_new_session=True, **pipes | options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    json: Any  # None if warpsan wrote no report

    @property
    def findings(self) -> list[Any]:
        return list(self.json["findings"])

    def kinds(self, severity: str | None = None) -> list[str]:
        return [finding["kind"] for finding in self.findings if severity in (None, finding["severity"])]

    def says(self, text: str) -> bool:
        """Whether the report holds the text, however its lines are wrapped."""
        return " ".join(text.split()) in " ".join(self.stderr.split())


def warpsan(*words: str | Path, stdin: str = "", launcher: Path = WARPSAN, **options: Any) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        with started([launcher, "--json", report, *words], **options) as process:
            stdout, stderr = process.communicate(stdin, timeout=PATIENCE)
        assert launcher != WARPSAN or "cannot be compiled" not in stderr, stderr
        return Run(process.returncode, stdout, stderr, json.loads(report.read_bytes()) if report.exists() else None)


def bare(*words: str | Path, launcher: Path = WARPSAN, **options: Any) -> subprocess.CompletedProcess[str]:
    """With no option added."""
    return subprocess.run([launcher, *words], capture_output=True, text=True, timeout=PATIENCE, check=False, **options)


def consult(*words: str | Path, **options: Any) -> Run:
    """For a command that runs no program. Its `says` looks at both outputs, and its `json` is what it printed."""
    done = bare(*words, **options)
    parsed = json.loads(done.stdout) if done.stdout.startswith("{") else None
    return Run(done.returncode, done.stdout, done.stdout + done.stderr, parsed)


def assert_refused(result: subprocess.CompletedProcess[str], reason: str) -> None:
    assert result.returncode == FAILED
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    assert reason in result.stderr


def transcript(page: str) -> Iterator[tuple[list[str], str]]:
    """The words of each shell command in a page's console blocks, and the output that is shown for it."""
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", page, re.M | re.S))
    for step in re.split(r"^\$ ", blocks, flags=re.M)[1:]:
        command, shown = step.split("\n", 1)
        yield shlex.split(command), shown


def fits(shown: str, output: str) -> bool:
    """Spaces do not count, and `...` stands for any text."""
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
    return re.fullmatch(pattern, " ".join(output.split())) is not None


@dataclass(frozen=True)
class Case:
    path: Path

    def directives(self, name: str) -> list[str]:
        return re.findall(rf"^// {name}: (.*)$", self.path.read_text(), re.M)

    def words(self, name: str) -> list[str]:
        return [word for line in self.directives(name) for word in shlex.split(line)]

    def expected(self) -> set[tuple[str, int]]:
        """Each kind and line that an `expect` comment names."""
        lines = enumerate(self.path.read_text().splitlines(), 1)
        marks = ((number, mark) for number, line in lines for mark in re.findall(r"// expect: (\S+)", line))
        return {(kind, number) for number, mark in marks for kind in mark.split("|")}

    def build(self, variant: str, extra_flags: str = "") -> Path:
        """The variant is "bug" or "fixed"."""
        flags = self.words("nvcc") + self.words(f"nvcc-{variant}") + shlex.split(extra_flags)
        if variant == "fixed":
            flags.append("-DFIXED")
        if not any(flag.startswith(("-arch", "-gencode")) for flag in flags):
            flags.append("-arch=sm_90")
        return nvcc("-g", "-lineinfo", "-std=c++17", *flags, self.path)

    def run(self, variant: str, extra_flags: str = "", tier: str = "default") -> Run:
        options = self.words("warpsan") or ["--device", "h100"]
        program = self.build(variant, extra_flags)
        return warpsan(*options, "--", program, cwd=self.path.parent, env=os.environ | TIERS[tier])


CASES = {path.stem: Case(path) for path in sorted((TESTS / "cases").rglob("*.cu"))}
