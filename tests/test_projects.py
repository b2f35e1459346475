"""`warpsan build`, the CMake package, the header and the listeners, on the project in project/."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import BUILD, FAILED, FOUND_ERRORS, PATIENCE, TESTS, WARPSAN, wait_until, warpsan

BAD_TESTS = set(re.findall(r"TEST\(Bad, (\w+)", (TESTS / "project/google_suite.cpp").read_text()))


def run(*command, status=0, **options):
    """Standard output and error together, on one line. A status of None is any failure."""
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=3 * PATIENCE, **options
    )
    assert result.returncode == status if status is not None else result.returncode != 0, result.stdout
    return " ".join(result.stdout.split())


def build(*words, **options):
    return run(WARPSAN, "build", *words, **options)


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """The project's build folder, made once for all workers, with warpsan installed and found through PATH."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "a project"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            run("cmake", "--install", BUILD, "--prefix", folder / "a prefix")
            environment = os.environ | {"PATH": f"{folder}/a prefix/bin:{os.environ['PATH']}"}
            configure = ["cmake", "-GNinja", "-S", TESTS / "project", "-B", folder / "build"]
            build("--device", "a100", "--", *configure, "-DCMAKE_CUDA_ARCHITECTURES=native", env=environment)
            build("--device", "a100", "--", "cmake", "--build", folder / "build")
            (folder / "done").touch()
    return folder / "build"


@pytest.fixture
def sources(tmp_path):
    return shutil.copytree(TESTS / "project", tmp_path / "some sources")


def failed_in(output):
    return set(re.findall(r"\[  FAILED  \] \w+\.(\w+)", output))


def test_a_release_build_gets_ptx_lines_and_symbols_whatever_its_cache_holds(sources):
    make = ["make", "CACHE=ccache"]
    options = {"cwd": sources, "env": os.environ | {"CCACHE_DIR": str(sources / "cache")}}
    run(*make, "fill.o", **options)
    (sources / "fill.o").unlink()
    assert "warpsan:" not in build("--", *make, **options)
    (finding,) = warpsan(sources / "app").findings
    places = {(Path(each["file"]).name, each["line"]) for each in finding["locations"]}
    assert finding["kind"] == "out-of-bounds"
    assert places >= {("fill.cu", 3), ("fill.cu", 8), ("main.cpp", 3)}

    assert "no CUDA compiler ran" in build("--", *make, **options)
    (sources / "fill.o").unlink()
    assert "warpsan:" not in build("--", *make, "fill.o", **options)


def test_a_build_keeps_its_status_and_only_a_timeout_of_its_own(tmp_path):
    (tmp_path / "warpsan.toml").write_text("[options]\ntimeout = 0.05\n")
    build("--", "sh", "-c", "sleep 0.3; exit 3", status=3, cwd=tmp_path)
    assert "--timeout" in build("--timeout", "0.05", "--", "sleep", "9", status=FAILED, cwd=tmp_path)
    assert "runs a command" in build(TESTS / "project/fill.cu", status=FAILED)


def test_a_server_that_outlives_the_build_compiles_as_usual(tmp_path):
    server = "while [ ! -e go ]; do sleep 0.05; done; nvcc --dryrun -c a.cu >log 2>&1; mv log done"
    start = "import subprocess as s, sys; s.Popen(sys.argv[1:], start_new_session=True, stdout=s.DEVNULL, stderr=-2)"
    build("--", sys.executable, "-c", start, "timeout", str(PATIENCE), "sh", "-c", server, cwd=tmp_path)
    (tmp_path / "go").touch()
    wait_until((tmp_path / "done").exists)
    steps = (tmp_path / "done").read_text()
    assert "cicc" in steps
    assert "line-info" not in steps


def test_a_program_may_have_its_own_allocator(built, sources):
    run("nvcc", "main.cpp", "own_allocator.cpp", built / "libfill.a", "-o", "app", cwd=sources)
    result = warpsan(sources / "app")
    assert (result.kinds(), result.json["failures"]) == (["out-of-bounds"], [])


def test_native_is_the_device(built):
    assert warpsan(built / "google_suite", "--gtest_filter=Good.Fills").json["code_targets"] == ["sm_80", "compute_80"]


def test_ctest_checks_each_test_and_then_the_suite(built):
    ctest = ["ctest", "--test-dir", built, "-j2"]
    output = run(*ctest, status=None)
    assert set(re.findall(r"\d+ - (?:Bad\.)?(\S+) \(Failed\)", output)) == BAD_TESTS | {"catch_suite", "script"}
    assert "test: Bad.OverflowsAgain" in output
    assert "no errors (2 suppressed)" in run(*ctest, "-R", "Good")
    assert "have the tests skipped themselves?" in run(*ctest, "-R", "Idle", status=None)

    run("cmake", built, "-DCHECKED=OFF")
    assert "warpsan" not in run(*ctest, "-R", "Idle").replace(str(built), "")


def test_the_googletest_listener_fails_the_guilty_tests(built):
    result = warpsan(built / "google_suite", "--gtest_death_test_style=threadsafe")
    assert result.status == FOUND_ERRORS
    assert failed_in(result.stdout) == BAD_TESTS
    assert "error[out-of-bounds]: write to `values[8]`" in result.stdout
    assert result.says("a finding of kind `data-race` is expected here, and there was none")
    assert result.says("did you mean `out-of-bounds`?")
    assert "testing::" not in result.stderr


@pytest.mark.parametrize("style", ["fast", "threadsafe"])
def test_expectations_reach_into_death_tests(built, style):
    result = warpsan(built / "google_suite", "--gtest_filter=*Dies*", f"--gtest_death_test_style={style}")
    assert failed_in(result.stdout) == {"OverflowsAsItDies"}
    assert result.kinds() == ["out-of-bounds"]


def test_a_suppressed_finding_fails_no_test(built, tmp_path):
    command = [built / "google_suite", "--gtest_filter=Bad.Overflows"]
    run(WARPSAN, "suppress", *command, cwd=tmp_path)
    assert "[ PASSED ] 1 test" in run(WARPSAN, *command, cwd=tmp_path)


def test_the_catch2_listener_fails_the_guilty_test(built):
    result = warpsan(built / "catch_suite")
    assert "test cases: 3 | 2 passed | 1 failed" in result.stdout
    assert "error[out-of-bounds]: write to `values[8]`" in result.stdout
    assert result.says("test: overflows")
    assert "Catch::" not in result.stderr

    junit = ElementTree.fromstring(warpsan(built / "catch_suite", "--reporter", "junit").stdout)
    assert [case.get("name") for case in junit.findall(".//testcase[failure]")] == ["overflows"]


def test_a_suite_that_skipped_itself_is_not_checked(built):
    result = warpsan(built / "google_suite", "--gtest_filter=Idle.*")
    assert result.status == FAILED
    assert result.says("launched no kernel; have its tests skipped themselves?")


def test_the_header_is_inert_without_warpsan(built):
    assert "[ PASSED ] 2 tests" in run(built / "google_suite", "--gtest_filter=Bad.Misspells*:Bad.ExpectsAnother*")
    assert "1 | 1 passed" in run(built / "catch_suite", "expects it")
