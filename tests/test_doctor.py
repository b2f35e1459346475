"""`warpsan doctor`, on machines that are folders with a mock driver, and on real builds."""

import os
import re
import shutil
import subprocess

import pytest
import tomllib
from harness import FAILED, FOUND_ERRORS, TESTS, TOOLKIT, consult, nvcc, warpsan
from test_machines import needs_cuda_13, program

PARTS = TESTS / "programs/parts"
H100 = tomllib.loads((TESTS.parent / "devices/h100.toml").read_text())
NUMBERS = dict(re.findall(r"cudaDevAttr(\w+) += (\d+)", (TOOLKIT / "include/driver_types.h").read_text()))


def mock_gpu(product=H100["product"], bus=0x65, **changes):
    attributes = H100["attributes"] | {"PciBusId": bus} | changes
    pairs = " ".join(f"{NUMBERS[name]} {value}" for name, value in attributes.items() if name in NUMBERS)
    return f"{product}:{H100['memory_bytes']} {bus} {pairs}\n"


SMALL_GPU = mock_gpu("NVIDIA GeForce RTX 3060", 0x17, ComputeCapabilityMajor=8, ComputeCapabilityMinor=6)


class Computer:
    """It starts with no GPU, driver or toolkit."""

    def __init__(self, root):
        self.root = root
        self.log = root / "log"
        self.log.touch()
        self.variables = {"WARPSAN_SYSROOT": str(root), "XDG_CACHE_HOME": str(root / "cache"), "PATH": os.defpath}
        # Whatever driver the real machine has must not answer.
        self.install("", error=100)

    def write(self, path, text=""):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def install(self, gpus, driver=None, cuda=13000, error=0):
        library = self.root / "libcuda.so.1"
        if not library.exists():
            library.symlink_to(nvcc("-shared", "-cudart=none", "-Xcompiler=-fPIC", PARTS / "mock_driver.cpp"))
        settings = {"MOCK_GPUS": gpus, "MOCK_CUDA": cuda, "MOCK_ERROR": error, "MOCK_LOG": self.log}
        self.variables |= {name: str(value) for name, value in settings.items()} | {"LD_LIBRARY_PATH": str(self.root)}
        if driver:
            self.write("dev/nvidiactl")
            self.write("proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {driver}  Sat\n")

    def install_toolkit(self, version):
        self.write("usr/local/cuda/include/cuda_runtime_api.h", f"#define CUDART_VERSION  {version}\n")
        self.write("usr/local/cuda/bin/nvcc")

    def doctor(self, *words, **variables):
        return consult("doctor", *words, env=self.variables | variables, cwd=self.root)

    def run(self, *words, **variables):
        return warpsan(*words, env=self.variables | variables)


@pytest.fixture
def computer(tmp_path):
    return Computer(tmp_path)


def scale(*flags):
    return nvcc("-c", "-lineinfo", *flags, PARTS / "scale.cu")


def test_lists_the_profiles_that_the_manual_has(computer):
    listed = set(re.findall(r"^  (\w+) .* sm_", computer.doctor("--devices").stdout, re.M))
    assert listed == {path.stem for path in (TESTS.parent / "devices").iterdir()}
    assert all(f"`{name}`" in (TESTS.parent / "docs/devices.md").read_text() for name in listed)


def test_machine_without_a_gpu(computer):
    assert computer.doctor("--json", "none.json").says("GPUs: none that CUDA can use")
    assert computer.run("--device", computer.root / "none.json", "true").says("describes a machine with no GPU")
    computer.log.write_text("")
    assert computer.run(program(), "launch").stderr.endswith("on h100\n")
    assert computer.log.read_text() == ""


def test_profile_holds_what_the_driver_says(computer):
    computer.install(mock_gpu(PageableMemoryAccess=1, MultiProcessorCount=114), "580.65.06")
    profile = computer.doctor("--json", CUDA_API_TOKEN="secret", CUDA_LAUNCH_BLOCKING='"\n').json
    (gpu,) = profile["gpus"]
    assert (profile["driver"], profile["cuda"], profile["os"]) == ("580.65.06", "13.0", "linux")
    assert profile["variables"] == {"CUDA_LAUNCH_BLOCKING": '"\n'}
    assert (gpu["name"], gpu["pci"], gpu["memory_bytes"]) == ("h100", "0000:65:00.0", H100["memory_bytes"])
    assert gpu["attributes"] == H100["attributes"] | {"MultiProcessorCount": 114}


def test_colleague_gets_the_same_devices_from_the_profile(computer):
    computer.install(mock_gpu() + SMALL_GPU, "580.65.06")
    shown = computer.doctor("--json", "Their machine.JSON", CUDA_VISIBLE_DEVICES="1")
    assert shown.says("0 0 0000:17:00.0 NVIDIA GeForce RTX 3060 sm_86 79 GiB GPU-17171717 hidden 1 0000:65:00.0")
    assert shown.says("set `CUDA_DEVICE_ORDER=PCI_BUS_ID`")
    run = warpsan("--device", computer.root / "Their machine.JSON", program(), "list_devices")
    assert run.stdout == "13000\n0 NVIDIA GeForce RTX 3060 0000:17:00.0 17 1\n"


@needs_cuda_13
def test_own_gpu_is_the_default_and_is_asked_for_once(computer):
    computer.install(SMALL_GPU, "580.65.06")
    for _ in range(2):
        assert computer.run(program(), "launch").says("no errors in 1 kernel launch on this machine's GeForce RTX 3060")
    assert computer.run("--device", "t4", program(), "launch").json["devices"] == ["t4"]
    assert computer.run(program(), "launch", WARPSAN_LOCAL_GPU="ignore").json["devices"] == ["h100"]
    assert computer.log.read_text() == "cuInit\n"

    computer.install(SMALL_GPU, "535.104.05", cuda=12020)
    run = computer.run(program(), "launch")
    assert run.status == FOUND_ERRORS
    assert run.says("driver 535.104.05 is too old for CUDA 13")
    assert run.says("warpsan modelled this machine's GPU and driver")


def test_wsl_has_the_rules_of_windows(computer):
    computer.install(mock_gpu(ConcurrentManagedAccess=0))
    computer.write("dev/dxg")
    assert computer.run(program(), "touches_variable").says("which Windows does not allow")


@pytest.mark.parametrize(
    ("error", "text"), [(803, "not of the same version as the kernel module"), (34, "stub"), (-1, "the driver crashes")]
)
def test_broken_driver_is_named_and_changes_no_run(computer, error, text):
    computer.install(mock_gpu(), "580.65.06", error=error)
    assert computer.doctor().says(text)
    assert computer.run(program(), "launch").stderr.endswith("no errors in 1 kernel launch on h100\n")


@pytest.mark.parametrize(
    ("toolkit", "text"),
    [
        (13000, "cudaErrorInsufficientDriver"),
        (12040, "cudaErrorUnsupportedPtxVersion"),
        (11040, "cannot build machine"),
    ],
)
def test_toolkit_that_does_not_fit(computer, toolkit, text):
    computer.install(mock_gpu(), "535.104.05", cuda=12020)
    computer.install_toolkit(toolkit)
    (problem,) = computer.doctor("--json").json["about"]["problems"]
    assert text in problem["message"]


def test_gpu_that_another_kernel_module_holds(computer):
    computer.write("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n")
    computer.write("sys/bus/pci/devices/0000:01:00.0/class", "0x030000\n")
    (computer.root / "sys/bus/pci/devices/0000:01:00.0/driver").symlink_to("../../drivers/nouveau")
    assert computer.doctor().says("the GPU at 0000:01:00.0 is held by `nouveau`")


def runs_on(report):
    return [row["capability"] for row in report["gpus"] if row["runs"]]


@needs_cuda_13
@pytest.mark.parametrize(
    ("flag", "capabilities", "cmake"),
    [
        ("-arch=sm_90", ["9.0", "10.0", "10.3", "12.0"], "75;90"),
        ("-gencode=arch=compute_75,code=sm_75", ["7.5"], "75"),
        ("-gencode=arch=compute_100f,code=compute_100f", ["10.0", "10.3"], "75;100f-virtual"),
    ],
)
def test_table_of_gpus_and_the_flags_that_mend_it(computer, flag, capabilities, cmake):
    report = computer.doctor("--json", scale(flag)).json
    assert runs_on(report) == capabilities
    remedy = report["remedies"][0]
    assert remedy["cmake"] == cmake
    if flag.endswith("sm_75"):
        mended = computer.doctor("--json", scale(flag, *remedy["nvcc"].split())).json
        assert runs_on(mended) == capabilities + remedy["capabilities"]


@needs_cuda_13
@pytest.mark.parametrize("options", ["--device t4", "--device v100", "--device k80", "--device h100 --driver 570"])
def test_verdict_is_what_a_run_meets(computer, options):
    report = computer.doctor(*options.split(), "--json", program())
    error = report.json["machine"][0]["error"]
    assert warpsan(*options.split(), program(), "launch").stdout == f"{error or 'cudaSuccess'}\n"
    assert report.status == (FOUND_ERRORS if error else 0)


def test_loose_ptx_needs_a_driver_that_reads_it(computer):
    computer.write("a.ptx", ".version 8.4\r\n.target sm_70\r\n.address_size 64\r\n")
    shown = computer.doctor("--device", "t4", "--driver=535", "a.ptx")
    assert shown.says("Volta sm_70 titanv, v100 yes compute_70, compiled 550 to 580")
    assert shown.says("cudaErrorUnsupportedPtxVersion")


def test_archives_libraries_and_device_links(computer):
    shutil.copy(scale("-gencode=arch=compute_75,code=sm_75"), computer.root / "old.o")
    shutil.copy(scale("-arch=sm_90"), computer.root / "new.o")
    subprocess.run(["ar", "rc", "both.a", "old.o", "new.o"], cwd=computer.root, check=True)
    assert computer.doctor("both.a").says("partly none in 1 of 2 parts")
    library = nvcc("-shared", "-Xcompiler=-fPIC", "-DWHILE_LOADING", PARTS / "library.cu")
    assert computer.doctor("--json", library).json["runtime"] == "static"
    linked = computer.doctor("--json", nvcc("-rdc=true", PARTS / "caller.cu", PARTS / "library.cu")).json
    assert "-rdc=true" in linked["flags"]
    assert "12.0" in runs_on(linked)


def test_binary_is_never_run(computer):
    computer.write("script", "#!/bin/sh\ntouch ran\n")
    (computer.root / "script").chmod(0o755)
    assert computer.doctor("./script").says("it is a script")
    assert computer.doctor("touch").says("it holds no device code")
    assert not (computer.root / "ran").exists()


def test_two_builds_differ_down_to_the_line(computer):
    report = computer.doctor("--json", scale("-arch=sm_90"), scale("-arch=sm_90", "-DGAIN=3.5f", "-DEXTRA")).json
    changes = {change["name"]: change for change in report["changes"]}
    assert {name: change["change"] for name, change in changes.items()} == {
        "scale(float*, float)": "ptx",
        "extra()": "only-second",
        "weights": "ptx",
    }
    (line,) = changes["scale(float*, float)"]["lines"]
    assert (line["second"]["line"], line["first"]["instructions"], line["second"]["instructions"]) == (
        14,
        {"mul.f32 2.5": 1},
        {"mul.f32 3.5": 1},
    )
    assert (report["same_kernels"], report["settings"]) == (1, [])


def test_flags_that_differ(computer):
    shown = computer.doctor(scale("-arch=sm_90"), scale("-arch=sm_80", "--use_fast_math", "-maxrregcount=40"))
    for text in ["B: sm_80, compute_80", "-maxrregcount=40", "as with --use_fast_math", "1 of 2 kernels differs"]:
        assert shown.says(text), shown.stdout
    assert shown.says("scale.cu:15: cells[threadIdx.x] = scaled / divisor; A: `div.rn.f32` B: `div.approx.ftz.f32`")


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["missing"], "cannot read `missing`: No such file"),
        (["."], "it is not a file"),
        (["empty"], "it is not a program"),
        (["cut"], "cut short"),
        (["damaged"], "is damaged"),
        (["app.cu"], "is source code"),
        (["a", "b", "c"], "one binary, or two"),
        (["--jsno"], "did you mean `--json`?"),
        (["--json", "profile"], "write `--json=profile`"),
        (["--json=damaged"], "would overwrite `damaged`"),
        (["--json", "missing/a.json"], "cannot write the JSON to `missing/a.json`"),
        (["--html", "a.html"], "has no option --html"),
        (["--devices", "t4"], "write `--device NAME`"),
        (["--driver"], "needs a value"),
    ],
    ids=str,
)
def test_bad_input(computer, words, text):
    whole = scale("-arch=sm_90").read_bytes()
    files = {"empty": b"", "cut": whole[:500], "damaged": whole.replace(b"\x50\xed\x55\xba", b"junk")}
    for name, contents in files.items():
        (computer.root / name).write_bytes(contents)
    shown = computer.doctor(*words)
    assert (shown.status, shown.stdout) == (FAILED, "")
    assert shown.says(text), shown.stderr
    assert all((computer.root / name).read_bytes() == contents for name, contents in files.items())
