"""The driver API, and the stand-in for NVML."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, FAILED, FOUND_ERRORS, TESTS, nvcc, recording, warpsan

KERNELS = TESTS / "programs/parts/driver_kernels.cu"
# The library has the driver's soname, so this is -lcuda for a toolkit that lacks the stub.
LINK_DRIVER = f"-Xlinker={BUILD / 'libwarpsan.so'}"


def module(*flags):
    return nvcc(*(flags or ["-ptx", "-lineinfo"]), "-arch=sm_90", KERNELS)


def play(scene, *options, image=None, **settings):
    program = nvcc("-g", "-std=c++17", "-cudart=none", "-x=c++", TESTS / "programs/driver_scenes.cu", LINK_DRIVER)
    return warpsan(*options, program, scene, image or module(), **settings)


def test_answers_are_those_of_a_real_gpu():
    run = warpsan("--device", "h100", nvcc("-std=c++17", TESTS / "hardware/driver_probe.cu", LINK_DRIVER))
    assert run.stdout.splitlines() == recording("driver_probe")
    assert not {"unsupported", "uninitialized-read"} & set(run.kinds()), run.stderr


@pytest.mark.parametrize(
    ("scene", "flags"),
    [
        ("plain", []),
        ("mapped", []),
        ("plain", ["-fatbin"]),
        ("plain", ["-cubin", "-lineinfo"]),
        ("linked_object", ["-dc"]),
    ],
)
def test_right_program_is_clean(scene, flags):
    run = play(scene, image=module(*flags))
    assert (run.status, run.stdout, run.kinds()) == (0, "63\n", []), run.stderr


def test_mapped_memory_keeps_its_values_as_it_grows():
    run = play("grown")
    assert (run.stdout.split(), run.kinds()) == (["63", "62", "61", "60", "59", "58", "63"], []), run.stderr


KERNEL_BUGS = [
    ("overflow", "out-of-bounds", "cells[threadIdx.x] = threadIdx.x", "cuMemAlloc(&cells"),
    ("race", "data-race", "tile[63 - threadIdx.x]", "__syncthreads"),
    ("uninitialized", "uninitialized-read", "printf", "`cuMemAlloc` does not clear"),
    ("mapped_overflow", "out-of-bounds", "cells[threadIdx.x] = threadIdx.x", "cuMemMap(start"),
    ("mapped_uninitialized", "uninitialized-read", "printf", "cuMemMap(start"),
    ("grown_uninitialized", "uninitialized-read", "printf", "bytes 10485760..10485763"),
    ("mapped_without_access", "out-of-bounds", "cells[threadIdx.x] = threadIdx.x", "`cuMemSetAccess`"),
    ("mapped_no_more", "use-after-free", "cells[threadIdx.x] = threadIdx.x", "by cuMemUnmap"),
]


@pytest.mark.parametrize(("scene", "kind", "code", "text"), KERNEL_BUGS, ids=[row[0] for row in KERNEL_BUGS])
def test_bug_is_found_at_its_line(scene, kind, code, text):
    run = play(scene)
    assert (run.status, run.kinds("error")) == (FOUND_ERRORS, [kind]), run.stderr
    lines = KERNELS.read_text().splitlines()
    assert any(at["file"] == str(KERNELS) and code in lines[at["line"] - 1] for at in run.findings[0]["locations"])
    assert run.says(text), run.stderr


MISTAKES = [
    ("no_init", ["api-error"], "`cuDevicePrimaryCtxRetain` is called before `cuInit`"),
    ("no_context", ["api-error"], "fails with CUDA_ERROR_INVALID_CONTEXT"),
    ("unloaded", ["lifecycle"], "`cuLaunchKernel` is given a kernel of a module that was already unloaded"),
    ("misnamed", ["api-error", "api-error"], "`cuModuleGetFunction` finds no `fil`"),
    ("short_arguments", ["api-error"], "is given 4 bytes of arguments, and the kernel takes 8 bytes"),
    ("swapped_copy", ["bad-copy"], "`cuMemcpyDtoH`"),
    ("stream_race", ["stream-race"], "`CU_STREAM_NON_BLOCKING`"),
    ("late_free", ["invalid-free"], "`cells` is freed after `cuDevicePrimaryCtxRelease` has released it"),
    ("leak", ["leak"], "free it with `cuMemFree`"),
    ("mapped_leak", ["leak"], "`range` is never freed"),
    ("unsupported", ["unsupported"], "warpsan does not support `cuIpcCloseMemHandle`"),
    ("old_form", ["unsupported"], "call `cuDeviceTotalMem_v2`"),
]


@pytest.mark.parametrize(("scene", "kinds", "text"), MISTAKES, ids=[row[0] for row in MISTAKES])
def test_mistake_is_told_in_the_drivers_terms(scene, kinds, text):
    run = play(scene)
    assert run.kinds() == kinds, run.stderr
    assert run.says(text), run.stderr
    assert not re.search("cuda[A-Z]", run.stderr)


def follow_reference(scene, *arguments, options=()):
    program = nvcc("-g", "-w", "-std=c++17", "-arch=sm_90", TESTS / "programs/by_the_reference.cu", LINK_DRIVER)
    run = warpsan("--device", "h100,h100", *options, program, scene, *arguments)
    assert run.stdout == "done\n", run.stderr
    return run


NEEDED_WAITS = ["synchronous_pointer", "events_of_contexts", "values_in_streams"]
LEGAL_CALLS = [
    "pools_outlive_a_reset",
    "runtime_in_a_created_context",
    "columns_are_bytes",
    "descriptions",
    "questions_about_mappings",
    "compilers_logs",
    "node_in_another_context",
    "conditions_of_waits",
    *NEEDED_WAITS,
]


@pytest.mark.parametrize("scene", LEGAL_CALLS)
def test_what_the_reference_allows_is_clean(scene):
    run = follow_reference(scene)
    assert run.kinds() == [], run.stderr


def test_events_of_contexts_hold_for_work_that_is_reordered():
    assert follow_reference("events_of_contexts", options=["--streams", "reversed"]).kinds() == []


@pytest.mark.parametrize("scene", NEEDED_WAITS)
def test_without_its_wait_it_races(scene):
    run = follow_reference(scene, "without")
    assert run.kinds() == ["stream-race"], run.stderr


@pytest.mark.parametrize(
    ("scene", "kinds"),
    [
        ("wrong_hints", ["api-error"] * 7),
        ("wrong_memory", ["api-error"] * 8 + ["lifecycle"]),
        ("wrong_contexts", ["api-error"] * 9 + ["invalid-free", "lifecycle"]),
        ("wrong_updates", ["api-error"] * 5),
        ("value_that_never_comes", ["deadlock"]),
        ("node_that_kernels_update", ["unsupported"]),
    ],
)
def test_what_the_reference_forbids_is_reported(scene, kinds):
    run = follow_reference(scene)
    assert sorted(run.kinds()) == kinds, run.stderr


def test_code_for_another_gpu():
    run = play("plain", "--device", "t4")
    assert run.kinds() == ["no-kernel-image"]
    assert run.says("fails with CUDA_ERROR_NO_BINARY_FOR_GPU")
    assert run.says("help: build with `-arch=sm_75`"), run.stderr


def test_cubin_without_ptx_is_unsupported():
    run = play("plain", image=module("-cubin"))
    assert (run.status, run.kinds()) == (FAILED, ["unsupported"])
    assert run.says("no PTX"), run.stderr


@pytest.mark.parametrize(("name", "text"), [("notes.txt", "neither PTX, a cubin nor a fatbin"), (".", "finds no")])
def test_file_that_is_no_module(tmp_path, name, text):
    (tmp_path / "notes.txt").write_text("some notes\n")
    assert play("plain", image=tmp_path / name).says(text)


def test_ptx_as_an_editor_on_windows_saves_it(tmp_path):
    saved = tmp_path / "my kernels.ptx"
    saved.write_bytes(b"\xef\xbb\xbf" + module().read_bytes().replace(b"\n", b"\r\n"))
    run = play("plain", image=saved)
    assert (run.status, run.stdout) == (0, "63\n"), run.stderr


def test_trace_lists_driver_calls():
    run = play("no_context", "--trace")
    assert run.says("cuMemAlloc(bytesize=256) = ok -> dptr=cells#1"), run.stderr
    assert run.says("fill<<<1, 64>>>(cells#1)")
    assert run.says("= CUDA_ERROR_INVALID_CONTEXT")


NVML_SCRIPT = """
import ctypes as c, json, os
nvml, cuda = c.CDLL("libnvidia-ml.so.1"), c.CDLL("libcuda.so.1")
count, gpu, same, major, minor = c.c_uint(), c.c_void_p(), c.c_void_p(), c.c_int(), c.c_int()
name, uuid, driver, memory = *(c.create_string_buffer(96) for _ in range(3)), (c.c_uint64 * 3)()
statuses = [
    nvml.nvmlDeviceGetCount_v2(c.byref(count)),
    nvml.nvmlInit_v2(),
    nvml.nvmlDeviceGetCount_v2(c.byref(count)),
    nvml.nvmlDeviceGetHandleByIndex_v2(2, c.byref(gpu)),
    nvml.nvmlDeviceGetHandleByIndex_v2(1, c.byref(gpu)),
    nvml.nvmlDeviceGetName(gpu, name, 3),
    nvml.nvmlDeviceGetName(gpu, name, 96),
    nvml.nvmlDeviceGetUUID(gpu, uuid, 96),
    nvml.nvmlDeviceGetHandleByUUID(uuid, c.byref(same)),
    nvml.nvmlDeviceGetCudaComputeCapability(gpu, c.byref(major), c.byref(minor)),
    nvml.nvmlDeviceGetMemoryInfo(gpu, memory),
    nvml.nvmlSystemGetDriverVersion(driver, 96),
    nvml.nvmlDeviceGetTemperature(gpu, 0, c.byref(c.c_uint())),
]
if os.fork() == 0:
    os._exit(cuda.cuInit(0))
facts = [count.value, name.value.decode(), same.value == gpu.value, major.value, minor.value, memory[0] >> 30]
print(json.dumps([statuses, facts, driver.value.decode(), os.wait()[1]]))
"""
needs_no_driver = pytest.mark.skipif(
    Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists(), reason="the machine's own NVML is left in place"
)


@needs_no_driver
def test_nvml_answers_from_the_profile_and_starts_nothing():
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "0"}
    run = warpsan("--device", "h100,t4", "--driver", "550.54", sys.executable, "-c", NVML_SCRIPT, env=environment)
    statuses, facts, driver, status_of_child = json.loads(run.stdout)
    assert statuses == [1, 0, 0, 2, 0, 7, 0, 0, 0, 0, 0, 0, 3]
    assert facts == [2, "Tesla T4", True, 7, 5, 14]
    assert (driver, status_of_child, run.kinds()) == ("550.54", 0, [])


@needs_no_driver
def test_program_that_links_nvml(tmp_path):
    source = 'extern "C" int nvmlInit_v2(), nvmlDeviceGetCount_v2(int*), cuInit(int);'
    source += "int main() { int n = 0; return nvmlInit_v2() || nvmlDeviceGetCount_v2(&n) || n != 1 || cuInit(0); }"
    libraries = [BUILD / "nvml/libnvidia-ml.so.1", BUILD / "libwarpsan.so"]
    subprocess.run(
        ["c++", "-xc++", "-", "-xnone", *libraries, "-o", tmp_path / "app"], input=source.encode(), check=True
    )
    assert warpsan(tmp_path / "app").status == 0
