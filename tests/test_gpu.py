"""`warpsan gpu` against a mock of the driver and of CUPTI. hardware/gpu_probe.py tries it on a real GPU."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from harness import FAILED, FOUND_ERRORS, TESTS, assert_refused, bare, nvcc, warpsan

PARTS = TESTS / "programs/parts"
WILD = "40 300000000"
ONE_PAST = "40 128"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    mock = nvcc("-std=c++20", "-shared", "-cudart=none", "-Xcompiler=-fPIC", PARTS / "mock_gpu.cpp")
    shutil.copy(mock, folder / "libcuda.so.1")
    return os.environ | {
        "LD_LIBRARY_PATH": str(folder),
        "WARPSAN_CUPTI": str(folder / "libcuda.so.1"),
        "MOCK_GPUS": "Mock GPU:85000000000 1 75 9 76 0 16 132\n",
        "MOCK_CUDA": "13000",
        "MOCK_ERROR": "0",
        "MOCK_LOG": os.devnull,
    }


def job(*flags):
    program = nvcc("-g", "-cudart=none", TESTS / "programs/on_mock_gpu.cpp", "-lcuda")
    return program, nvcc(*flags or ("-ptx", "-lineinfo"), "-arch=sm_90", PARTS / "mock_kernels.cu")


def lines_of(finding):
    return {(Path(at["file"]).name, at["line"]) for at in finding["locations"]}


def test_right_program_is_clean_and_is_told_what_that_means(machine):
    run = warpsan("gpu", *job(), env=machine)
    assert (run.status, run.kinds(), run.json["gpu_launches"], run.json["launches"]) == (0, [], 50, 0)
    assert run.says("can hide races between streams")
    assert run.says("no errors in 50 kernel launches on Mock GPU; none checked on the emulator")


@pytest.mark.parametrize("options", [[], ["--keep", "gather"], ["--check", "gather:38-"], ["--compare"]])
def test_fault_is_traced_to_its_line_thread_and_buffer(machine, options):
    run = warpsan("gpu", *options, *job(), env=machine, stdin=WILD)
    assert (run.status, run.kinds(), run.stdout) == (FOUND_ERRORS, ["out-of-bounds"], "the job has begun\n")
    assert {("mock_kernels.cu", 3), ("on_mock_gpu.cpp", 17), ("on_mock_gpu.cpp", 26)} <= lines_of(run.findings[0])
    for text in ["table", "block (3,0,0)", "thread (4,0,0)", "launch 40 of the run failed", "23 later calls failed"]:
        assert run.says(text), run.stderr
    assert run.says("running the program again") == (not options)


def test_fault_without_ptx_names_the_launch_and_needs_no_second_run(machine):
    run = warpsan("gpu", *job("-cubin"), env=machine, stdin=WILD)
    assert (run.status, run.kinds()) == (FOUND_ERRORS, ["gpu-fault"])
    assert run.says("`gather` uses an address that is not its to use, in launch 40")
    assert run.says("the kernel has no PTX")
    assert not run.says("again")


def test_keeping_another_kernel_says_so(machine):
    run = warpsan("gpu", "--keep", "count", *job(), env=machine, stdin=WILD)
    assert run.kinds() == ["gpu-fault"]
    assert run.says("`--keep` names other kernels")


def test_failed_calls_and_leaks_are_reported(machine):
    run = warpsan("gpu", *job(), "calls", env=machine)
    assert run.kinds() == ["launch-config", "bad-copy", "invalid-free", "leak"]
    assert run.says("`index` is freed twice")
    assert "5000 bytes" in run.findings[1]["message"]


@pytest.mark.parametrize(
    ("options", "kinds", "checked"),
    [
        ("--check gather", ["out-of-bounds"], 50),
        ("--check ALL:40", ["out-of-bounds"], 1),
        ("--check gather:1-39 --check gather:41-", [], 49),
        ("--check gather:40 --blocks 3", ["out-of-bounds"], 1),
        ("--check gather:40 --blocks 0-2", [], 1),
        ("--check gather:40 --blocks 4", ["unsupported"], 0),
    ],
)
def test_chosen_launches_and_blocks_are_checked(machine, options, kinds, checked):
    run = warpsan("gpu", *options.split(), *job(), env=machine, stdin=ONE_PAST)
    assert (run.kinds(), run.json["launches"]) == (kinds, checked)


def test_check_that_cannot_be_made_is_no_success(machine):
    assert warpsan("gpu", "--check", "gath", *job(), env=machine).status == FAILED
    run = warpsan("gpu", "--check", "gather", *job("-cubin"), env=machine)
    assert (run.status, run.kinds()) == (FAILED, ["unsupported"])


def test_memory_that_nobody_wrote_is_known(machine):
    run = warpsan("gpu", "--check", "gather:1", *job(), "unwritten", env=machine)
    assert run.kinds() == ["uninitialized-read"]


def test_comparison_is_silent_until_results_differ(machine):
    run = warpsan("gpu", "--compare", *job(), "count", env=machine)
    assert run.kinds() == ["data-race", "difference"]
    assert run.says("launch 51 leaves other values in `table`")
    assert run.says("cause: the data-race at")
    run = warpsan("gpu", "--compare", *job(), env=machine | {"MOCK_MISCOMPILES": "1"})
    assert (run.kinds(), run.findings[0]["count"]) == (["difference"], 50)
    assert ("mock_kernels.cu", 3) in lines_of(run.findings[0])
    assert run.says("1 of 128 elements differs")
    assert run.says("1 on the GPU, 0 on the emulator")


def test_cupti_is_found_in_the_toolkit_also_once_the_gpu_is_remembered(machine, tmp_path):
    for path in ["dev/nvidiactl", "lib64/libcupti.so.13"]:
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).symlink_to(machine["WARPSAN_CUPTI"])
    places = dict.fromkeys(["WARPSAN_SYSROOT", "VIRTUAL_ENV", "XDG_CACHE_HOME"], str(tmp_path))
    for _ in range(2):
        assert warpsan("gpu", *job(), env=machine | places | {"WARPSAN_CUPTI": ""}).json["gpu_launches"] == 50


def test_capture_is_private_and_needs_no_gpu(machine, tmp_path):
    path = tmp_path / "a fault.capture"
    path.write_text("old")
    path.chmod(0o666)
    assert warpsan("gpu", "--capture", path, *job(), env=machine).says("no launch was captured")
    assert path.read_text() == "old"
    first = warpsan("gpu", "--capture", path, *job(), env=machine, stdin=WILD)
    assert (stat.S_IMODE(path.stat().st_mode), list(tmp_path.iterdir())) == (0o600, [path])
    again = warpsan(path)
    assert (again.status, again.findings[0]["message"]) == (FOUND_ERRORS, first.findings[0]["message"])
    assert lines_of(again.findings[0]) <= lines_of(first.findings[0])


@pytest.mark.parametrize(
    ("words", "variables", "reason"),
    [
        ([], {"MOCK_ERROR": "100"}, "offers no GPU; `warpsan doctor` says more. Leave out `gpu`"),
        ([], {"WARPSAN_CUPTI": "libm.so.6"}, "cannot be loaded as CUPTI"),
        ([], {"WARPSAN_CUPTI": "", "MOCK_CUDA": "11080"}, "needs NVIDIA's CUPTI library"),
        (["--capture", "/nowhere/x.capture"], {}, "cannot write the capture"),
        (["--capture", os.devnull], {}, "takes the name of a file"),
        (["--check", "gather:0"], {}, "counts launches from 1"),
        (["--blocks", "5-2"], {}, "a rising range"),
        (["--compare", "--blocks", "1"], {}, "needs the whole of a launch"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(machine, words, variables, reason):
    assert_refused(bare("gpu", *words, *job(), env=machine | variables), reason)
