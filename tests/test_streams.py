"""Streams, graphs and kernels that wait: correct programs are silent, and every wait that is left out is missed."""

import os
import subprocess

import pytest
from harness import FOUND_ERRORS, TESTS, nvcc, recording, warpsan

SOURCE = TESTS / "programs/streams.cu"
OTHER_NVCC = os.environ.get("WARPSAN_OTHER_NVCC")

WAITS = {
    "pipeline": 6,
    "captured": 3,
    "built_graph": 3,
    "default_stream": 5,
    "pool": 3,
    "threads_and_devices": 3,
    "copy_between_devices": 1,
    "synchronous_memory_operations": 1,
    "prefetch_in_default_stream": 1,
    "halves_of_a_page": 3,
    "files": 3,
    "sharing": 1,
    "graph_memory": 1,
    "host_polls": 1,
    "partial_read": 1,
    "until_nothing_changes": 1,
    "threads_share_pages": 0,
    "callback_signals": 0,
    "released_by_kernel": 0,
    "released_by_copy": 0,
    "released_by_host": 0,
    "kernels_take_turns": 0,
    "host_takes_turns": 0,
}


def run_program(name, *arguments):
    program = nvcc("-g", "-lineinfo", "-std=c++17", "-arch=sm_90", SOURCE)
    return warpsan("--device", "h100,h100" if "devices" in name else "h100", program, name, *arguments)


@pytest.mark.parametrize("name", WAITS)
def test_correct_program_is_silent(name):
    run = run_program(name)
    assert (run.status, run.stdout, run.kinds()) == (0, f"{WAITS[name]} waits\n", []), run.stderr


@pytest.mark.parametrize(("name", "wait"), [(name, wait) for name, count in WAITS.items() for wait in range(count)])
def test_missing_wait_is_caught(name, wait):
    run = run_program(name, str(wait))
    assert (run.status, run.kinds()) == (FOUND_ERRORS, ["stream-race"]), run.stderr


@pytest.mark.parametrize(
    ("name", "wait", "text"),
    [
        ("captured", 0, "a graph keeps only the order that its capture had"),
        ("built_graph", 0, "make the second node depend on the first"),
        ("default_stream", 0, "does not wait for the default stream"),
        ("default_stream", 1, "`cudaMemset` can return before it is done"),
        ("pool", 0, "before `cudaMallocAsync` has allocated it"),
        ("threads_and_devices", 1, "streams of different devices never wait for each other"),
        ("files", 0, "cudaStreamSynchronize(stream);"),
    ],
)
def test_report_names_the_cause(name, wait, text):
    run = run_program(name, str(wait))
    assert run.says(text), run.stderr


@pytest.mark.parametrize("name", ["stuck_behind_itself", "stuck_while_threads_block", "stuck_at_exit"])
def test_kernel_that_nothing_can_release_is_a_deadlock(name):
    run = run_program(name)
    assert (run.status, run.kinds("error")) == (FOUND_ERRORS, ["deadlock"]), run.stderr


def test_deadlock_points_to_the_kernel_behind_it():
    assert run_program("stuck_behind_itself").says("other kernels were queued behind")


def test_polling_a_copy_is_only_a_warning():
    run = run_program("polls_a_copy")
    assert (run.status, run.kinds("warning")) == (0, ["stream-race"]), run.stderr


@pytest.mark.parametrize(
    ("cell", "mode", "errors", "warnings"),
    [
        (0, "late", 1, 0),
        (100, "late", 0, 1),
        (100, "waits", 0, 0),
        (100, "early", 1, 0),
        (100, "again", 1, 0),
        (100, "one_by_one", 1, 0),
        (7000, "early", 0, 0),
        (7000, "one_by_one", 0, 0),
    ],
)
def test_race_with_a_sampled_launch_is_never_passed(cell, mode, errors, warnings):
    program = nvcc("-g", "-lineinfo", "-arch=sm_90", TESTS / "programs/late_stream.cu")
    run = warpsan("--device", "h100", program, str(cell), mode)
    assert (run.kinds("error"), run.kinds("warning")) == (["stream-race"] * errors, ["stream-race"] * warnings)
    assert run.says("Create the streams before that launch") == (warnings != 0), run.stderr


def test_graph_answers_are_those_of_a_real_gpu():
    run = warpsan("--device", "h100", nvcc("-arch=sm_90", "-std=c++17", TESTS / "hardware/graph_probe.cu"))
    assert run.stdout.splitlines() == recording("graph_probe")
    assert "unsupported" not in run.kinds()


@pytest.mark.skipif(OTHER_NVCC is None, reason="WARPSAN_OTHER_NVCC names no nvcc of another major version")
def test_graphs_of_the_other_toolkit(tmp_path):
    subprocess.run([OTHER_NVCC, "-w", "-std=c++17", "-arch=sm_90", SOURCE, "-o", tmp_path / "streams"], check=True)
    for name in ["captured", "built_graph", "graph_memory"]:
        run = warpsan("--device", "h100", tmp_path / "streams", name)
        assert (run.status, run.stdout, run.kinds()) == (0, f"{WAITS[name]} waits\n", []), run.stderr
