"""Runs on models of other computers: their GPUs, drivers, operating systems and device order."""

import os
import subprocess

import pytest
from harness import FOUND_ERRORS, TESTS, nvcc, nvcc_version, warpsan

SOURCE = TESTS / "programs/machines.cu"
OTHER_NVCC = os.environ.get("WARPSAN_OTHER_NVCC")
needs_cuda_13 = pytest.mark.skipif("release 13" not in nvcc_version(), reason="the drivers here are chosen for CUDA 13")

WORKSTATION = """
[[gpus]]
like = "t4"
pci = "0000:17:00.0"
uuid = "GPU-11111111-d72c-4106-c12f-20bd9faed9f6"

[[gpus]]
like = "h100"
pci = "0000:B3:00.0"
uuid = "GPU-22222222-d72c-4106-c12f-20bd9faed9f6"
"""
T4, H100 = "Tesla T4 0000:17:00.0 11 1", "NVIDIA H100 80GB HBM3 0000:B3:00.0 22 1"


def program():
    return nvcc("-g", "-arch=sm_75", SOURCE)


def scene(name, *options, **variables):
    return warpsan(*options, program(), name, env=os.environ | variables)


def assert_one_error(run, kind, *texts):
    assert (run.status, run.kinds()) == (FOUND_ERRORS, [kind]), run.stderr
    assert all(run.says(text) for text in texts), run.stderr


@pytest.mark.parametrize("device", ["rtx2080ti", "rtx3090", "l4", "h200", "b300"])
def test_ptx_runs_on_every_later_gpu(device):
    run = scene("launch", "--device", device)
    assert (run.status, run.stdout, run.kinds()) == (0, "cudaSuccess\n", []), run.stderr


@needs_cuda_13
@pytest.mark.parametrize(
    ("options", "error", "texts"),
    [
        ("--driver 535.104.05", "InsufficientDriver", ["install driver 580 or later, or build with CUDA 12.2"]),
        ("--device k80", "InsufficientDriver", ["470 is the last for Kepler: build with CUDA 11.4"]),
        ("--device v100 --driver 590", "NoDevice", ["driver 590 has dropped the v100", "install driver 580"]),
        ("--device gtx1080ti", "NoKernelImageForDevice", ["has dropped Pascal: build with CUDA 12.9 or earlier"]),
    ],
)
def test_machine_that_cannot_run_the_program_gives_one_finding(options, error, texts):
    run = scene("launch", *options.split())
    assert run.stdout == f"cudaError{error}\n"
    assert_one_error(run, "no-kernel-image" if "Image" in error else "api-error", *texts)


@needs_cuda_13
def test_driver_version_is_answered_even_if_it_is_too_old():
    assert scene("list_devices", "--driver", "12.2").stdout == "12020\n"
    assert scene("list_devices", "--driver", "590").stdout.startswith("13010\n0 NVIDIA H100")


@needs_cuda_13
def test_ptx_that_is_newer_than_the_driver():
    run = scene("future_ptx", "--driver", "580")
    assert run.stdout == "cudaErrorUnsupportedPtxVersion\n"
    assert_one_error(run, "no-kernel-image", "install driver 590 or later")
    assert scene("future_ptx", "--driver", "590").stdout == "cudaSuccess\n"


@pytest.mark.skipif(OTHER_NVCC is None, reason="WARPSAN_OTHER_NVCC names no nvcc of another major version")
def test_cuda_12_on_old_gpus_and_drivers(tmp_path):
    if "release 12" not in subprocess.run([OTHER_NVCC, "--version"], capture_output=True, text=True).stdout:
        pytest.skip("the other nvcc is not CUDA 12")
    old = tmp_path / "old"
    subprocess.run([OTHER_NVCC, "-w", "-g", "-arch=sm_52", SOURCE, "-o", old], check=True)
    assert warpsan("--device", "m40", "--driver", "525", old, "launch").status == 0
    assert_one_error(warpsan("--device", "t4", "--driver", "525", old, "launch"), "no-kernel-image", "code=sm_75")
    assert_one_error(warpsan("--device", "b200", "--driver", "550", old, "launch"), "api-error", "driver 570 or later")
    assert_one_error(warpsan("--device", "gtx980", old, "touches_variable"), "host-access", "the gtx980 does not allow")
    assert warpsan("--device", "p100", old, "touches_variable").status == 0


@pytest.mark.parametrize(
    ("name", "attribute"), [("cooperative", "CooperativeLaunch"), ("pool", "MemoryPoolsSupported")]
)
def test_feature_that_the_profile_lacks(name, attribute, tmp_path):
    profile = tmp_path / "old card.toml"
    profile.write_text(f"like = 't4'\n[attributes]\n{attribute} = 0")
    run = scene(name, "--device", profile)
    assert run.stdout == "cudaErrorNotSupported\n"
    assert_one_error(run, "api-error", "which the old card does not have", f"cudaDevAttr{attribute}")
    assert scene(name, "--device", "t4").status == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("touches_other_buffer", "count: 3 times"),
        ("touches_variable", "host code writes `counter` while `store` may be running"),
        ("waits_for_one_stream", "host code reads"),
        ("touches_own_streams_buffer", "the memory is attached to the kernel's stream"),
        ("signals_a_waiting_kernel", "while `await` may be running"),
        ("touches_during_graph", "cudaGraphLaunch"),
    ],
)
def test_host_access_that_only_windows_forbids(name, text):
    run = scene(name, "--os", "Windows")
    assert_one_error(run, "host-access", text, "Windows does not allow")
    assert run.findings[0]["locations"][0]["function"] == name
    assert scene(name).kinds() == []


@pytest.mark.parametrize(("name", "output"), [("waits_in_every_way", "7\n"), ("attaches_elsewhere", "7\n")])
def test_host_access_that_windows_allows(name, output):
    run = scene(name, "--os", "windows")
    assert (run.status, run.stdout, run.kinds()) == (0, output, []), run.stderr


def test_hints_about_placement_fail_under_windows():
    run = scene("prefetch", "--os", "wsl")
    assert run.stdout.split() == ["cudaErrorInvalidDevice", "cudaSuccess", "cudaErrorInvalidDevice"]
    assert run.kinds() == ["api-error"] * 2
    assert run.says("which no GPU has under Windows")
    assert scene("prefetch").stdout.split() == ["cudaSuccess"] * 3


@pytest.mark.parametrize("setting", ["CUDA_VISIBLE_DEVICES=0,0", "CUDA_DEVICE_ORDER=pci_bus_id", "CUDA_DEVICE_ORDER="])
def test_variables_that_keep_a_real_driver_from_starting(setting):
    name, value = setting.split("=")
    run = scene("launch", "--device", "h100", **{name: value})
    assert (run.stdout.strip(), run.kinds()) == ("cudaErrorInvalidDevice", ["api-error"])
    assert run.says(f"the driver does not start with this {name}")


@pytest.mark.parametrize(
    ("variables", "devices", "note"),
    [
        ({}, [H100, T4], "device 0 is the h100 (GPU 1 in nvidia-smi, at 0000:B3:00.0)"),
        ({"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, [T4, H100], None),
        ({"CUDA_VISIBLE_DEVICES": "1"}, [T4], "device 0 is the t4"),
        ({"CUDA_VISIBLE_DEVICES": "GPU-11,GPU-3,0"}, [T4], "CUDA_VISIBLE_DEVICES ends at `GPU-3`"),
    ],
)
def test_device_order(variables, devices, note, tmp_path):
    profile = tmp_path / "workstation.toml"
    profile.write_text(WORKSTATION)
    run = scene("list_devices", "--device", profile, **variables)
    assert run.stdout.splitlines()[1:] == [f"{ordinal} {device}" for ordinal, device in enumerate(devices)]
    assert run.says(note) if note else run.json["notes"] == []


def test_findings_say_which_gpu_has_which_number():
    assert scene("leak", "--device", "t4,h100").says("device 0 is the t4 and device 1 is the h100")
    assert scene("launch", "--device", "t4,h100").json["notes"] == []


@pytest.mark.parametrize(
    ("option", "value", "text"),
    [
        ("--device", "RTX 4080", "did you mean `rtx4090`"),
        ("--driver", "12", "--driver takes a driver such as 535"),
        ("--os", "mac", "--os takes linux or windows"),
    ],
)
def test_unknown_machine(option, value, text):
    assert warpsan(option, value, "true").says(text)
