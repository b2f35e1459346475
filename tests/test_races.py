"""Deleting any one needed barrier, fence or wait is caught, whatever the schedule."""

import re

import pytest
from harness import TESTS, nvcc, warpsan

SOURCE = TESTS / "programs/needed_syncs.cu"
KERNELS = dict(re.findall(r"^__global__ void (\w+)(.*?)^}", SOURCE.read_text(), re.M | re.S))
STEPS = [(name, *step) for name, body in KERNELS.items() for step in re.findall(r"STEP\((\d).*// (\w+): (.*)", body)]
SCHEDULES = [("--jobs", "1"), ("--jobs", "4"), ("--jobs", "2", "--seed", "4")]


@pytest.fixture(params=["-lineinfo", "-G"])
def program(request):
    return nvcc("-std=c++17", "-arch=sm_90", request.param, SOURCE)


def races(run):
    return [finding for finding in run.findings if finding["kind"] == "data-race"]


def test_every_step_is_listed():
    assert len(STEPS) == len(re.findall(r"STEP\(\d", SOURCE.read_text()))


@pytest.mark.parametrize("kernel", KERNELS)
def test_whole_kernel_is_silent(program, kernel):
    for schedule in SCHEDULES:
        run = warpsan(*schedule, "--", program, kernel, "-1")
        assert (run.status, run.kinds()) == (0, []), run.stderr


@pytest.mark.parametrize(("kernel", "step", "severity", "words"), STEPS, ids=[f"{s[0]}-{s[1]}" for s in STEPS])
def test_deleted_step_is_caught(program, kernel, step, severity, words):
    runs = [warpsan(*schedule, "--", program, kernel, step) for schedule in SCHEDULES]
    assert runs[0].says(words), runs[0].stderr
    for run in runs:
        assert severity in [finding["severity"] for finding in races(run)], run.stderr
