"""Seeded random kernels give what a GPU gave, and random calls never crash warpsan. See docs/testing.md."""

import os
import sys

import pytest
from harness import TESTS, TIERS, nvcc, recording, warpsan
from test_runtime import SHARED_RUNTIME


@pytest.mark.parametrize(
    ("language", "lines", "tier"),
    [
        ("ptx", range(400), "default"),
        ("ptx", range(400, 500), "baseline"),
        ("ptx", range(500, 510), "compiled"),
        ("cuda", range(170, 180), "default"),  # nvcc leaves high bits of a sum unset in one
        ("cuda", range(10), "compiled"),
    ],
)
def test_kernels_give_the_digests_of_a_real_gpu(language, lines, tier):
    recorded = recording(f"random_kernels/{language}")[lines.start : lines.stop]
    seeds = [line.split()[0].removeprefix("k") for line in recorded]
    command = [sys.executable, "-B", TESTS / "hardware/random_kernels/digests.py", language, *seeds]
    run = warpsan("--device", "h100", *command, env=os.environ | TIERS[tier])
    assert (run.status, run.kinds()) == (0, []), run.stderr
    assert run.stdout.splitlines() == recorded


def test_calls_in_any_order_with_wrong_arguments_neither_crash_nor_hang():
    folder = TESTS / "programs/random_calls"
    library = nvcc("-shared", "-Xcompiler=-fPIC", *SHARED_RUNTIME, "-arch=sm_90", folder / "kernels.cu")
    module = nvcc("-ptx", "-arch=sm_90", folder / "kernels.cu")
    seeds = map(str, range(int(os.environ.get("WARPSAN_TEST_CALLERS", 40))))
    command = [sys.executable, "-B", folder / "calls.py", library, module, *seeds]
    run = warpsan("--device", "h100,h100", *command)
    *crashes, covered = run.stdout.splitlines()
    assert crashes == []
    assert int(covered.split()[0]) > 150
    assert {"api-error", "bad-copy", "lifecycle"} <= set(run.kinds())
    assert not run.says("warpsan failed in"), run.stderr
