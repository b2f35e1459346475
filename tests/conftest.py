import os
import re
import shutil
import sysconfig
from pathlib import Path

import pytest
from harness import BUILD, SANITIZER, TESTS, nvcc

os.environ["XDG_CACHE_HOME"] = str(BUILD / "test-cache")
os.environ["WARPSAN_LOCAL_GPU"] = "ignore"

# A sanitizer's report goes to a file, since many tests expect the program to fail. Signals are left to warpsan.
SANITIZER_LOGS = BUILD / "sanitizer-logs"
if SANITIZER:
    common = f"log_path='{SANITIZER_LOGS}/log':handle_segv=0:handle_sigbus=0:allocator_may_return_null=1"
    os.environ["ASAN_OPTIONS"] = f"{common}:detect_leaks=0"
    os.environ["UBSAN_OPTIONS"] = f"{common}:print_stacktrace=1"
    os.environ["TSAN_OPTIONS"] = common
    # NVRTC finds its other half by its own run path, which the sanitizer's dlopen does not know.
    os.environ["LD_LIBRARY_PATH"] = f"{sysconfig.get_path('purelib')}/nvidia/cu13/lib"

# What a sanitized build cannot run: each reason, and a pattern for the names of its tests or their fixtures.
NOT_WHEN_SANITIZED = {
    "the sanitizer replaces malloc and new": (
        r"test_correct_use_of_the_api|\[(short_(heap|large)_buffer|pinned_to_free|device_to_delete|freed_while_reg)"
    ),
    "the program has a checker of its own": "valgrind|_sanitizer_shows|-fsanitize=",
    "nvcc crashes when a sanitizer is preloaded": r" built |test_a_release_build|digests_of_a_real_gpu\[cuda",
    "the wheel is made from build/": "test_the_wheel",
}
if SANITIZER == "tsan":
    NOT_WHEN_SANITIZED |= {
        "gdb has races of its own": "^test_gdb_",
        "the sanitizer has a thread of its own": "large_product",
        "too few addresses are left to tell whose a far one is": (
            r"traced_to_its_line(_thread|\[(far_index|variable|graph|cupy))|test_captured_launch_is|capture_is_private"
        ),
    }


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--update-snapshots", action="store_true", help="rewrite tests/snapshots/ from today's reports")


def pytest_runtest_setup(item: pytest.Function) -> None:
    for reason, names in NOT_WHEN_SANITIZED.items() if SANITIZER else ():
        if re.search(names, " ".join([item.name, *item.fixturenames, ""])):
            pytest.skip(reason)


def pytest_sessionstart(session: pytest.Session) -> None:
    if SANITIZER and not hasattr(session.config, "workerinput"):
        shutil.rmtree(SANITIZER_LOGS, ignore_errors=True)
        SANITIZER_LOGS.mkdir()


def pytest_sessionfinish(session: pytest.Session) -> None:
    if any(SANITIZER_LOGS.glob("*")):
        print(f"\na sanitizer has written reports to {SANITIZER_LOGS}")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def bugs() -> Path:
    return nvcc("-g", "-lineinfo", TESTS / "programs/several_bugs.cu")
