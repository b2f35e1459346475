"""Programs that fork, exec, handle signals or get killed; and machines that are short of something."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from harness import FOUND_ERRORS, PATIENCE, TESTS, WARPSAN, assert_refused, bare, nvcc, started, wait_until, warpsan


@pytest.fixture
def program():
    return nvcc("-g", "-lineinfo", TESTS / "programs/processes.cu")


@pytest.mark.parametrize(
    "scenes", ["threads", "fork-among-threads", "signal", "sysv-signal", "block-signals share-a-page"]
)
def test_correct_program_runs_clean(program, scenes):
    run = warpsan(program, *scenes.split())
    assert (run.status, run.findings) == (0, [])
    assert run.json["launches"] > 0


@pytest.mark.parametrize(
    ("scenes", "count"),
    [("small-stack", 1), ("clean at-exit", 1), ("overflow close exec overflow", 2), ("overflow leave-threads", 1)],
)
def test_bug_is_found(program, scenes, count):
    run = warpsan(program, *scenes.split())
    assert (run.status, run.json["complete"]) == (FOUND_ERRORS, True)
    assert [finding["count"] for finding in run.findings if finding["kind"] == "out-of-bounds"] == [count]


@pytest.mark.parametrize(
    "how", ["execl", "execle", "execlp", "execv", "execve", "fexecve", "posix_spawn", "posix_spawnp"]
)
def test_child_with_no_environment_is_checked(program, how):
    assert warpsan(program, "bare", how).kinds("error") == ["out-of-bounds"]


@pytest.mark.parametrize("change", ["-i", "LD_PRELOAD=libm.so.6", "--unset=LD_PRELOAD", "--unset=WARPSAN_CHANNEL"])
def test_child_with_another_environment_is_checked(program, change):
    assert warpsan("env", change, program, "overflow").kinds("error") == ["out-of-bounds"]


def test_child_keeps_its_own_variables():
    run = warpsan("env", "-i", "A=b", "LD_PRELOAD=libm.so.6", "printenv", "A", "LD_PRELOAD", "HOME")
    assert run.stdout.startswith("b\nlibm.so.6:")
    assert run.stdout.endswith("/libwarpsan.so\n")


def test_child_can_be_left_alone():
    run = warpsan("env", "WARPSAN_CHANNEL=", "LD_PRELOAD=", "cat", "/proc/self/maps")
    assert "libc.so" in run.stdout
    assert "libwarpsan" not in run.stdout


@pytest.mark.parametrize("scene", ["leave-a-kernel", "exit-in-handler"])
def test_process_can_end_during_an_endless_kernel(program, scene):
    run = warpsan(program, "overflow", scene)
    assert run.kinds() == ["out-of-bounds"]
    assert run.says("a process ended while its kernel was running")


@pytest.mark.parametrize("command", [[], ["vary"]], ids=str)
def test_killed_launcher_still_reports_and_leaves_nothing(program, tmp_path, command):
    pids, report = tmp_path / "pids", tmp_path / "report.json"
    (scratch := tmp_path / "scratch").mkdir()
    script = ["sh", "-c", '"$0" overflow child pause >"$1"; true', program, pids]
    with started([WARPSAN, *command, "--json", report, *script], env=os.environ | {"TMPDIR": str(scratch)}) as process:
        wait_until(lambda: pids.exists() and pids.read_text())
        process.kill()
        _, text = process.communicate(timeout=PATIENCE)
        assert not [pid for pid in pids.read_text().split() if Path("/proc", pid).exists()]
    assert "error[out-of-bounds]" in text
    assert "out-of-bounds" in report.read_text()
    assert not list(scratch.iterdir())


def test_program_that_kills_its_parent_is_stopped(program):
    with started([WARPSAN, program, "child", "kill-parent", "pause"]) as process:
        pids, _ = process.communicate(timeout=PATIENCE)
        assert [Path("/proc", pid).exists() for pid in pids.split()] == [False, False]
    assert process.returncode == 128 + signal.SIGKILL


def test_killed_process_group_leaves_no_file(program, tmp_path):
    script = ["sh", "-c", '"$0" child pause >&2', program]
    with started([WARPSAN, "vary", *script], env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        wait_until(lambda: list(tmp_path.glob("warpsan-*/*")))
        os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not list(tmp_path.iterdir()))


def test_closed_standard_error_does_not_spoil_the_json(program, tmp_path):
    report = tmp_path / "report.json"
    assert bare("--json", report, program, "overflow", preexec_fn=lambda: os.close(2)).returncode == FOUND_ERRORS
    assert json.loads(report.read_text())["exit_status"] == FOUND_ERRORS


def test_limit_on_file_size_is_named(program):
    result = bare(program, "clean", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    assert_refused(result, "`ulimit -f` must allow 256 MiB")


def test_full_disk_is_said_before_the_run(program, tmp_path):
    in_private = ["--map-root-user", "--mount", "sh", "-c"]
    fill = 'mount -t tmpfs -o size=4k none "$0" && head -c 4096 /dev/zero >"$0/filler"'
    if subprocess.run(["unshare", *in_private, fill, tmp_path], capture_output=True, check=False).returncode != 0:
        pytest.skip("this user cannot mount a small file system")
    words = [tmp_path, WARPSAN, "--json", tmp_path / "report.json", program, "child"]
    assert_refused(bare(*in_private, f'{fill} && exec "$@"', *words, launcher=Path("unshare")), "No space left")
