"""The stand-in for the CUDA runtime: its answers, its findings in host code, and each way of building a program."""

import os
import subprocess

import pytest
from harness import FAILED, FOUND_ERRORS, TESTS, TOOLKIT, nvcc, recording, warpsan

PROGRAMS = TESTS / "programs"
CALLER, LIBRARY = PROGRAMS / "parts/caller.cu", PROGRAMS / "parts/library.cu"
SHARED_RUNTIME = ["-cudart=shared", f"-Xlinker=-rpath={TOOLKIT}/lib64"]
OTHER_NVCC = os.environ.get("WARPSAN_OTHER_NVCC")


def assert_clean(run, output):
    assert (run.status, run.stdout, run.kinds()) == (0, output, []), run.stderr


def assert_unsupported(run, text):
    assert (run.status, run.kinds()) == (FAILED, ["unsupported"]), run.stderr
    assert run.says(text), run.stderr


def test_answers_are_those_of_a_real_h100():
    run = warpsan("--device", "h100", nvcc("-arch=sm_90", "-std=c++17", TESTS / "hardware/runtime_probe.cu"))
    assert run.stdout.splitlines() == recording("runtime_probe")
    assert "unsupported" not in run.kinds()


def test_limits_are_those_of_a_real_gpu():
    run = warpsan("--device", "h100", nvcc("-arch=sm_90", "-std=c++17", TESTS / "hardware/limits_probe.cu"))
    assert run.stdout.splitlines() == recording("limits_probe")
    assert "unsupported" not in run.kinds()


MISTAKES = [
    ("swapped_copy", "bad-copy", "use `cudaMemcpyDeviceToHost`"),
    ("short_heap_buffer", "bad-copy", "writes 4096 bytes of `host.data()`, which has room for at most 1032"),
    ("short_large_buffer", "bad-copy", "which has room for at most 1,052,656"),
    ("short_stack_buffer", "bad-copy", "a variable on the host's stack"),
    ("short_global_buffer", "bad-copy", "reads 33 bytes of `host_table`, which has room for at most 32"),
    ("read_only_destination", "bad-copy", "the destination of `cudaMemcpy` is read-only"),
    ("symbol_as_pointer", "bad-copy", "use `cudaMemcpyToSymbol`"),
    ("symbol_in_quotes", "bad-copy", "no quotes"),
    ("pitch_in_elements", "bad-copy", "rows of 16 bytes do not fit in the pitch of the source"),
    ("copy_after_free", "use-after-free", "after it was freed"),
    ("managed_after_free", "use-after-free", "host code writes `cells` after it was freed"),
    ("access_beside_own_handler", "host-access", "writes byte 12"),
    ("pinned_to_free", "invalid-free", "cannot release `cells`, which is pinned host memory"),
    ("device_to_delete", "invalid-free", "free it with `cudaFree`"),
    ("interior_free", "invalid-free", "byte 4 of `cells`"),
    ("free_after_reset", "invalid-free", "after `cudaDeviceReset` has released it"),
    ("null_from_failed_allocation", "api-error", "cudaErrorIllegalAddress"),
    ("empty_grid", "launch-config", "the grid has no blocks"),
    ("too_many_registers", "launch-config", "so only 512 fit"),
    ("stream_of_other_device", "lifecycle", "its stream belongs to device 0"),
    ("event_destroyed_twice", "lifecycle", "an event that was already destroyed"),
    ("use_after_fork", "lifecycle", "forked after its parent had used CUDA"),
    ("failure_in_a_loop", "api-error", "names device 2, but the devices are 0 to 1"),
    ("graph_moved_into_itself", "api-error", "form a cycle"),
    ("graph_of_unloaded_kernel", "lifecycle", "a library that was already unloaded"),
    ("null_kernel_handle", "api-error", "a null pointer for `handle`"),
    ("null_graph_attribute", "api-error", "a null pointer for `value`"),
]


def make_mistake(name):
    return warpsan("--device", "h100,h100", nvcc("-g", "-arch=sm_90", PROGRAMS / "host_mistakes.cu"), name)


@pytest.mark.parametrize(("name", "kind", "text"), MISTAKES, ids=[mistake[0] for mistake in MISTAKES])
def test_mistake_is_one_error_that_names_its_function(name, kind, text):
    run = make_mistake(name)
    assert (run.status, run.kinds()) == (FOUND_ERRORS, [kind]), run.stderr
    assert name in [location["function"] for location in run.findings[0]["locations"]]
    assert run.says(text), run.stderr
    assert run.findings[0]["count"] == (20000 if name == "failure_in_a_loop" else 1)
    assert run.says("killed by signal") == (name == "managed_after_free")


@pytest.mark.parametrize(("name", "kind"), [("direction_says_host", "bad-copy"), ("allocation_as_probe", "api-error")])
def test_what_works_on_a_gpu_is_a_warning(name, kind):
    run = make_mistake(name)
    assert (run.status, run.kinds(), run.kinds("warning")) == (0, [kind], [kind]), run.stderr


def test_a_copy_of_garbage_size_stops_at_the_end_of_its_buffers():
    assert make_mistake("garbage_height").kinds() == ["bad-copy"]


def test_programs_own_fault_handler_still_runs():
    assert make_mistake("access_beside_own_handler").stdout == "handled\n"


def test_calls_at_the_same_depth_keep_their_own_stacks():
    run = make_mistake("leaks_through_one_helper")
    assert [(finding["kind"], finding["count"]) for finding in run.findings] == [("leak", 3), ("leak", 3)]
    assert run.says("300 bytes of device memory")


def test_leaks_that_become_one_finding_add_up():
    run = make_mistake("leaks_on_one_line")
    assert [finding["count"] for finding in run.findings] == [2]
    assert run.says("300 bytes of device memory")


def test_unsupported_call():
    assert_unsupported(make_mistake("unsupported_call"), "does not support `cudaIpcGetMemHandle`")


@pytest.mark.parametrize("flags", [[], [*SHARED_RUNTIME, "--default-stream=per-thread"]], ids=["static", "shared"])
def test_correct_use_of_the_api(flags):
    assert_clean(warpsan("--device", "h100,h100", nvcc("-arch=sm_90", *flags, PROGRAMS / "api_tour.cu")), "ok\n")


@pytest.mark.skipif(OTHER_NVCC is None, reason="WARPSAN_OTHER_NVCC names no nvcc of another major version")
def test_other_toolkit(tmp_path):
    subprocess.run([OTHER_NVCC, "-w", "-arch=sm_90", PROGRAMS / "api_tour.cu", "-o", tmp_path / "tour"], check=True)
    assert_clean(warpsan("--device", "h100,h100", tmp_path / "tour"), "ok\n")


@pytest.mark.parametrize("flags", [[], ["-rdc=true"], ["-Xcompiler=-fsanitize=address"], ["-arch=sm_120"]], ids=str)
def test_several_files(flags):
    assert_clean(warpsan(nvcc(*flags, CALLER, LIBRARY)), "6 42\n")


@pytest.fixture
def library():
    return nvcc("-shared", "-Xcompiler=-fPIC", "-DWHILE_LOADING", LIBRARY)


def test_library_with_its_own_static_runtime(library):
    assert_clean(warpsan(nvcc(CALLER, f"-Xlinker={library}")), "6 42\n")


def test_library_that_is_opened_closed_and_opened_again(library):
    assert_clean(warpsan(nvcc(PROGRAMS / "parts/opener.cu"), library), "42\n42\n")


def test_stripped_static_runtime(tmp_path):
    subprocess.run(["strip", nvcc(CALLER, LIBRARY), "-o", tmp_path / "stripped"], check=True)
    assert_unsupported(warpsan(tmp_path / "stripped"), "link with `-cudart shared`")


def test_machine_code_without_ptx():
    assert_unsupported(warpsan(nvcc("-gencode=arch=compute_90,code=sm_90", CALLER, LIBRARY)), "no PTX for `produce`")


def test_damaged_fatbin(tmp_path):
    magic = bytes.fromhex("50ed55ba0100")
    damaged = tmp_path / "damaged"
    damaged.write_bytes(nvcc(CALLER, LIBRARY).read_bytes().replace(magic, bytes(len(magic))))
    damaged.chmod(0o755)
    assert_unsupported(warpsan(damaged), "device code is damaged")


def test_visible_devices_choose_among_the_models():
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "1"}
    assert warpsan("--device", "h100,t4", nvcc(CALLER, LIBRARY), env=environment).says("on t4")


def test_large_copies_are_exact_and_reused_memory_is_unwritten():
    run = warpsan("--device", "h100", "--jobs", "5", nvcc("-O2", "-arch=sm_90", PROGRAMS / "large_copies.cu"))
    assert (run.stdout.split(), run.kinds()) == (["same"] * 3, ["uninitialized-read"]), run.stderr
