"""Work that kernels and graphs queue themselves, and memory on two devices."""

import os

import pytest
from harness import FOUND_ERRORS, TESTS, TIERS, nvcc, recording, warpsan

SOURCES = [TESTS / "programs/nested.cu", TESTS / "programs/parts/nested_part.cu"]


def answers(probe, *flags):
    """What a probe prints under warpsan, and what it printed on an H100."""
    source = TESTS / f"hardware/{probe}.cu"
    run = warpsan("--device", "h100", nvcc("-arch=sm_90", "-std=c++17", *flags, source))
    assert "unsupported" not in run.kinds()
    return run.stdout.splitlines(), recording(probe)


@pytest.mark.parametrize("probe", ["node_probe", "resource_probe"])
def test_answers_are_those_of_a_real_h100(probe):
    ours, recorded = answers(probe)
    assert ours == recorded


def test_answers_in_kernels_are_those_of_a_real_h100():
    pairs = zip(*answers("device_runtime_probe", "-rdc=true"), strict=True)
    # In two places the GPU left documented work undone: all that kernels' copies and memsets were to write, and the
    # deeper children of a graph's kernel, which an H200 ran in a process of their own.
    assert [ours for ours, recorded in pairs if ours != recorded] == [
        " 1 1 1 1 1 0 0 0 2 0 2 0 2 2 0 0 3 0 3 0 3 3 4 5",
        "  fetch(cells + 2) = 3",
    ]


def play(name, tier="default", lines="-lineinfo"):
    program = nvcc("-g", lines, "-rdc=true", "-arch=sm_90", *SOURCES)
    return warpsan("--device", "h100,h100", program, name, env=os.environ | TIERS[tier])


NESTED = ["several_files", "recursion", "child_of_each_block", "heap_of_a_parent", "parent_polls"]
OTHERS = [
    "work_behind_a_waiting_kernel",
    "managed_on_two_devices",
    "hints_are_read_back",
    "pool_is_opened",
    "columns_do_not_overlap",
]


@pytest.mark.parametrize("name", NESTED + OTHERS)
def test_correct_scene_is_clean(name):
    run = play(name)
    assert (run.status, run.stdout, run.kinds()) == (0, "ok\n", []), run.stderr


@pytest.mark.parametrize("name", NESTED)
@pytest.mark.parametrize(("tier", "lines"), [("compiled", "-lineinfo"), ("default", "-G")])
def test_children_run_compiled_and_in_a_debug_build(name, tier, lines):
    run = play(name, tier, lines)
    assert (run.status, run.stdout, run.kinds()) == (0, "ok\n", []), run.stderr


@pytest.mark.parametrize("form", ["-fatbin", "-cubin"])
def test_library_is_loaded_from_a_file(form, monkeypatch):
    monkeypatch.setenv("LIBRARY", str(nvcc(form, "-lineinfo", "-arch=sm_90", SOURCES[1])))
    run = play("load_library")
    assert (run.status, run.stdout, run.kinds()) == (0, "ok\n", []), run.stderr


def test_graph_is_printed_for_graphviz():
    lines = play("print_graph").stdout.splitlines()
    first, second = (line.split()[0] for line in lines[1:3])
    assert (lines[0], lines[3:]) == ("digraph dot {", [f"{first} -> {second};", "}", "ok"])
    assert "add_to_total" in lines[1]
    assert "(2,1,1), (3,1,1)" in lines[1]


MISTAKES = [
    ("grandchild_overruns", "out-of-bounds", "launch_too_many is launched from grandparent at"),
    ("child_block_too_large", "launch-config", "fails with cudaErrorInvalidConfiguration"),
    ("shared_to_child", "invalid-address", "argument 2 of the child kernel `read_view` holds a pointer to shared"),
    ("local_to_child", "invalid-address", "which only the calling thread can reach"),
    ("parent_reads_result", "stream-race", "a kernel cannot wait for the work that it queues"),
    ("children_of_two_blocks", "stream-race", "Each block has a default stream of its own"),
    ("parent_frees_too_soon", "use-after-free", "cudaFree(block);"),
    ("stream_of_the_host", "api-error", "a stream that this grid did not create"),
    ("unwritten_argument", "uninitialized-read", "`cells[0]`, which nobody wrote"),
    ("condition_never_set", "api-error", "whose value is not set by the time it runs"),
    ("pool_is_not_opened", "invalid-address", "open the pool to device 1 with `cudaMemPoolSetAccess`"),
    ("copy_overlaps", "bad-copy", "overlap: they start 4 bytes apart"),
]


@pytest.mark.parametrize(("name", "kind", "text"), MISTAKES, ids=[mistake[0] for mistake in MISTAKES])
def test_mistake_is_one_error_that_leads_back_to_the_host(name, kind, text):
    run = play(name)
    assert (run.status, run.kinds("error")) == (FOUND_ERRORS, [kind]), run.stderr
    assert name in [location["function"] for location in run.findings[0]["locations"]]
    assert run.says(text), run.stderr


WARNINGS = [
    ("many_children", "api-error", "more than 2048 launches from kernels may be pending"),
    ("timed_too_soon", "api-error", "call `cudaEventSynchronize` on the later event first"),
    ("freed_while_registered", "invalid-free", "is freed while it is still registered"),
]


@pytest.mark.parametrize(("name", "kind", "text"), WARNINGS, ids=[warning[0] for warning in WARNINGS])
def test_what_may_work_on_a_gpu_is_a_warning(name, kind, text):
    run = play(name)
    assert (run.status, run.stdout, run.kinds(), run.kinds("warning")) == (0, "ok\n", [kind], [kind]), run.stderr
    assert run.says(text), run.stderr
