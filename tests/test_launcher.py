"""The command line, exit statuses, and how a run starts and ends."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    BUILD,
    CASES,
    FAILED,
    FOUND_ERRORS,
    PATIENCE,
    TESTS,
    WARPSAN,
    assert_refused,
    bare,
    nvcc,
    started,
    wait_until,
    warpsan,
)

SCENES = TESTS / "programs/scenes.cu"
TINY = """#include <cstdio>
__global__ void fill(int* cells) { int two[2]; for (int i = 0; i < COUNT; ++i) two[i] = i; *cells = two[1]; }
int main(int argc, char** argv) {
  int* cells;
  cudaMalloc(&cells, sizeof(int));
  fill<<<1, 1>>>(cells);
  cudaFree(cells);
  for (int i = 1; i < argc; ++i) puts(argv[i]);
}
"""


@pytest.fixture
def scenes():
    return nvcc("-g", "-lineinfo", SCENES)


def wait_until_busy(pid):
    """Until the process has had a third of a second of CPU time: long enough to be inside its kernel."""
    wait_until(lambda: int(Path(f"/proc/{pid}/stat").read_text().split()[13]) >= os.sysconf("SC_CLK_TCK") / 3)


def test_clean_run_adds_one_line_and_leaves_streams_and_arguments_alone(scenes):
    run = warpsan(scenes, "clean", "--help", "--", "[a,b] $c", "", "echo", stdin="typed\n")
    assert run.status == 0
    assert run.stdout == "--help\n--\n[a,b] $c\n\ntyped\n"
    assert run.stderr == "warpsan: no errors in 1 kernel launch on h100\n"
    assert (run.json["version"], run.json["complete"], run.json["launches"], run.findings) == (1, True, 1, [])


def test_closing_line_names_devices_and_generations_left_out():
    run = warpsan("--device", "H100,b200", nvcc("-g", "-arch=sm_90", SCENES), "clean")
    assert run.stderr.endswith("on h100, b200; the binary cannot run on Turing, Ampere or Ada\n")


@pytest.mark.parametrize(
    ("acts", "status"),
    [
        ("clean exit-3", 3),
        ("clean segfault", 128 + signal.SIGSEGV),
        ("overflow exit-3", FOUND_ERRORS),
        ("overflow segfault", FOUND_ERRORS),
        ("overflow kill", FOUND_ERRORS),
        ("close overflow", FOUND_ERRORS),
        ("thread", FOUND_ERRORS),
        ("orphan overflow", FOUND_ERRORS),
    ],
)
def test_exit_status_and_findings_survive_any_ending(scenes, acts, status):
    run = warpsan(scenes, *acts.split())
    assert run.status == run.json["exit_status"] == status
    assert run.kinds() == (["out-of-bounds"] if status == FOUND_ERRORS else [])
    assert run.json["complete"] == (not acts.endswith(("segfault", "kill")))


def test_processes_of_a_script_share_one_finding(scenes):
    run = warpsan("sh", "-c", '"$0" overflow & "$0" overflow; wait', scenes)
    assert [(finding["kind"], finding["count"]) for finding in run.findings] == [("out-of-bounds", 2)]
    assert run.json["launches"] == 2


@pytest.mark.parametrize("flags", [["-O3"], ["-G"], ["-Xcompiler=-fsanitize=address"]], ids=str)
def test_report_names_the_users_lines_in_every_kind_of_build(flags):
    run = warpsan(nvcc("-g", "-lineinfo", *flags, SCENES), "overflow")
    lines = SCENES.read_text().splitlines()
    code = {at["role"]: lines[at["line"] - 1] for at in run.findings[0]["locations"]}
    assert {at["file"] for at in run.findings[0]["locations"]} == {str(SCENES)}
    assert "values[index] = 1" in code["write"]
    assert "cudaMalloc(&values" in code["allocation"]
    assert "store<<<" in code["launch"]


def test_without_debug_information_functions_are_named_and_the_flags_too():
    run = warpsan(nvcc(SCENES), "overflow")
    assert {at["role"]: at["function"] for at in run.findings[0]["locations"]} == {
        "write": "store",
        "allocation": "launch",
        "launch": "launch",
        "caller": "main",
    }
    assert run.stderr.count("nvcc -g -lineinfo") == 1


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_keeps_findings_and_stops_the_whole_tree(scenes, signal_number):
    with started([WARPSAN, scenes, "overflow", "stubborn-child", "pause"]) as process:
        child = int(process.stdout.readline())
        process.send_signal(signal_number)
        assert process.wait(PATIENCE) == FOUND_ERRORS
        assert not Path(f"/proc/{child}").exists()
        assert "the run was interrupted" in process.stderr.read()


def test_ctrl_c_lets_a_kernel_say_where_it_was(scenes):
    with started([WARPSAN, scenes, "spin"]) as process:
        wait_until_busy(int(process.stdout.readline()))
        os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
        _, report = process.communicate(timeout=PATIENCE)
    assert "while (*counter != ~0ULL)" in report
    assert "the run was interrupted" in report


def test_timeout_stops_a_kernel(scenes):
    run = warpsan("--timeout", "0.5", scenes, "spin")
    assert run.status in (FAILED, FOUND_ERRORS)
    assert run.json["failures"] == ["the program was stopped at the --timeout of 0.5 s"]


def test_works_from_a_folder_with_spaces_and_keeps_other_preloads(scenes, tmp_path):
    folder = tmp_path / "my tools: $new"
    folder.mkdir()
    for name in ("warpsan", "libwarpsan.so"):
        shutil.copy(BUILD / name, folder)
    script = 'echo "$LD_PRELOAD"; "$0" overflow'
    run = warpsan("sh", "-c", script, scenes, launcher=folder / "warpsan", env=os.environ | {"LD_PRELOAD": "libm.so.6"})
    assert run.stdout.startswith("libm.so.6:")
    assert {at["file"] for at in run.findings[0]["locations"]} == {str(SCENES)}


def test_color_only_when_asked(scenes):
    assert "\x1b[" in bare("--color=always", scenes, "overflow").stderr
    assert "\x1b[" not in bare(scenes, "overflow").stderr


def test_program_that_uses_no_cuda_is_not_a_clean_run(scenes):
    for command, reason in ((["true"], "is not a CUDA program"), ([scenes], "without making a CUDA call")):
        run = warpsan(*command)
        assert (run.status, run.json["complete"]) == (FAILED, False)
        assert run.says(reason)
        assert not run.says("no errors")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ([], "name a program"),
        (["--frobnicate", "true"], "unknown option `--frobnicate`"),
        (["--json"], "--json needs a value"),
        (["--seed", "-1", "true"], "--seed takes a whole number"),
        (["--jobs", "0", "true"], "--jobs takes a number"),
        (["--timeout", "nan", "true"], "--timeout takes a positive number"),
        (["--color", "blue", "true"], "--color takes"),
        (["--device", "h1000", "true"], "h100"),
        (["--device", "h100,", "true"], "--device takes"),
        (["--json", "missing/report.json", "echo", "ran"], "cannot write the JSON report"),
        (["--json", "app.cu", "true"], "would overwrite `app.cu`"),
        (["no-such-program"], "no program `no-such-program`"),
        (["./missing"], "No such file"),
        (["notes"], "write `./notes`"),
        (["./notes"], "not executable"),
        (["./garbage"], "neither a Linux program nor a script"),
        (["./crlf.sh"], "CRLF"),
        (["./cut"], "cut short"),
        (["/"], "a folder"),
        ([BUILD / "libwarpsan.so"], "is a library"),
        (["missing.cu"], "cannot read `missing.cu`"),
        (["$(touch built).cu"], "its path contains $"),
        (["app.cu", "--device", "t4"], "must come before"),
        (["app.cu", "-c"], "cannot pass `-c`"),
        (["explain", "gremlins"], "kind of finding `gremlins`"),
    ],
    ids=lambda value: " ".join(Path(word).name for word in value) if isinstance(value, list) else "",
)
def test_bad_input_gets_one_message_and_changes_nothing(words, reason, tmp_path):
    files = {"notes": b"text", "app.cu": b"int main() {}", "$(touch built).cu": b"int main() {}"}
    programs = {"garbage": b"\0\1", "crlf.sh": b"#!/bin/sh\r\n", "cut": WARPSAN.read_bytes()[:4096]}
    for name, contents in (files | programs).items():
        (tmp_path / name).write_bytes(contents)
        (tmp_path / name).chmod(0o755 if name in programs else 0o644)
    assert_refused(bare(*words, cwd=tmp_path), reason)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files | programs


def test_fully_static_program_is_refused(tmp_path):
    subprocess.run(["g++", "-static", "-xc++", "-", "-o", tmp_path / "app"], input=b"int main() {}", check=True)
    assert_refused(bare(tmp_path / "app"), "without `-static`")


def test_json_replaces_an_old_report_even_when_nothing_runs(tmp_path):
    report = tmp_path / "report.json"
    report.write_text('{"complete": true}')
    bare("--json", report, "./missing")
    assert json.loads(report.read_text())["complete"] is False


def test_full_disk_for_json_is_a_failure(scenes):
    result = bare("--json", "/dev/full", scenes, "clean")
    assert result.returncode == FAILED
    assert "No space left" in result.stderr


def test_source_is_built_with_debug_information_and_leaves_no_file(tmp_path):
    source = tmp_path / "my kernel.cu"
    source.write_bytes(b"\xef\xbb\xbf" + TINY.replace("\n", "\r\n").encode())
    temporary = os.environ | {"TMPDIR": str(tmp_path)}
    run = warpsan("--device", "t4", source.name, "-DCOUNT=3", "--", "-O2", "a b", cwd=tmp_path, env=temporary)
    assert run.stdout == "-O2\na b\n"
    assert run.says("write to `two[2]`")  # The optimiser would have erased it.
    assert run.says("my kernel.cu:6")
    assert sorted(run.json["code_targets"]) == ["compute_75", "sm_75"]
    assert list(tmp_path.iterdir()) == [source]


def test_flag_that_nvcc_shares_with_warpsan_goes_to_nvcc(tmp_path):
    (tmp_path / "app.cu").write_text(TINY)
    assert warpsan("app.cu", "--keep", cwd=tmp_path).json["failures"] == ["nvcc could not build the program"]
    assert list(tmp_path.glob("app.*.ii"))


def test_source_that_does_not_compile_shows_nvcc_errors(tmp_path):
    (tmp_path / "app.cu").write_text(TINY)
    run = warpsan("app.cu", cwd=tmp_path)
    assert run.status == FAILED
    assert run.says('"COUNT" is undefined')
    assert run.json["failures"] == ["nvcc could not build the program"]


def test_explain_covers_every_kind_that_a_case_expects():
    listed = [line.split()[0] for line in bare("explain").stdout.split("\n\n")[0].splitlines()]
    assert {kind for case in CASES.values() for kind, _ in case.expected()} <= set(listed)
    for kind in listed:
        assert bare("explain", kind.upper()).stdout.startswith(kind + "\n")


def test_help_and_version():
    assert "--device" in bare("--help").stdout
    assert bare("--version").stdout.startswith("warpsan 0.")
