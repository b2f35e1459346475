"""Compares warpsan's idea of this machine with its real GPU. It needs nvcc, nvidia-smi and a built warpsan:

    python3 tests/hardware/machine_probe.py

Each line is one comparison. The exit status is 1 if any differs.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import tomllib

ROOT = Path(__file__).resolve().parents[2]
WARPSAN = ROOT / "build/warpsan"
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "WARPSAN_LOCAL_GPU")
}
# For one GPU of compute capability 9.0, these have each rule on both of its sides.
TARGETS = ["sm_80", "compute_80", "sm_90", "sm_90a", "compute_90a", "sm_100", "compute_100", "compute_100f"]


def output(*command: str | Path, **variables: str) -> str:
    return subprocess.run(command, env=ENVIRONMENT | variables, capture_output=True, text=True, timeout=60).stdout


def agree(what: str, real: Any, ours: Any) -> bool:
    print(f"same       {what}" if real == ours else f"DIFFERENT  {what}: {real!r} really, {ours!r} in warpsan")
    return bool(real == ours)


def build(target: str, folder: Path) -> Path | None:
    """None if this nvcc does not know the target."""
    flag = f"-gencode=arch=compute_{target.split('_')[1]},code={target}"
    output("nvcc", "-w", "-DNO_MANAGED", flag, ROOT / "tests/programs/machines.cu", "-o", folder / target)
    return folder / target if (folder / target).exists() else None


def compare_doctor(machine: Any) -> list[bool]:
    listing = output("nvidia-smi", "--query-gpu=name,uuid,pci.bus_id,driver_version", "--format=csv,noheader")
    real = [
        (name, uuid, pci[-12:], driver) for name, uuid, pci, driver in (x.split(", ") for x in listing.splitlines())
    ]
    gpus = sorted(machine["gpus"], key=lambda gpu: str(gpu["pci"]))
    ours = [(gpu["product"], gpu["uuid"], gpu["pci"], machine.get("driver")) for gpu in gpus]
    return [agree("doctor and nvidia-smi", real, ours)]


def compare_profile(gpu: Any) -> list[bool]:
    profile = tomllib.loads((ROOT / "devices/h100.toml").read_text())
    if gpu["product"] != profile["product"]:
        print(f"skipped    the h100 profile: this is an {gpu['product']}")
        return []
    ours = profile["attributes"] | {"memory_bytes": profile["memory_bytes"]}
    real = gpu["attributes"] | {"memory_bytes": gpu["memory_bytes"]}
    # These are the host's or the board's.
    names = [name for name in ours if real[name] != ours[name] and "Numa" not in name and "Pci" not in name]
    return [agree("the h100 profile", {name: real[name] for name in names}, {name: ours[name] for name in names})]


def compare_image(program: Path) -> bool:
    predicted = json.loads(output(WARPSAN, "doctor", "--json", program))["machine"][0]["error"] or "cudaSuccess"
    return agree(f"a launch from {program.name}", output(program, "launch").strip(), predicted)


def compare_numbering(program: Path, uuid: str) -> list[bool]:
    settings = [{"CUDA_VISIBLE_DEVICES": text} for text in ["0", "", "0,-1,1", "99,0", "0,0", " 0", uuid[:10], "GPU-x"]]
    settings += [{"CUDA_DEVICE_ORDER": text} for text in ["FASTEST_FIRST", "PCI_BUS_ID", "pci"]]
    return [
        agree(
            f"the devices with {setting}",
            output(program, "list_devices", **setting),
            output(WARPSAN, program, "list_devices", **setting),
        )
        for setting in settings
    ]


def main() -> int:
    machine = json.loads(output(WARPSAN, "doctor", "--json"))
    if not machine["gpus"]:
        sys.exit("there is no GPU to compare with; `warpsan doctor` says why")
    results = compare_doctor(machine) + compare_profile(machine["gpus"][0])
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        programs = [program for program in pool.map(lambda target: build(target, Path(folder)), TARGETS) if program]
        results += map(compare_image, programs)
        results += compare_numbering(programs[0], machine["gpus"][0]["uuid"])
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
