"""Hot kernels move to compiled code while they run, and nothing else changes."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BUILD, FAILED, FOUND_ERRORS, TESTS, nvcc, warpsan


@pytest.fixture
def program():
    return nvcc("-arch=sm_90", "-O2", "-lineinfo", TESTS / "programs/hot_loop.cu")


def test_a_hot_kernel_is_compiled_once_and_still_checked(program, tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "WARPSAN_COMPILE": "auto"}
    versions = []
    for _ in range(2):
        run = warpsan(program, tmp_path / "warpsan/*.code", env=environment)
        assert (run.status, run.stdout, set(run.kinds())) == (FOUND_ERRORS, "ok\n", {"out-of-bounds"}), run.stderr
        versions.append([(file.name, file.stat().st_ino) for file in (tmp_path / "warpsan").iterdir()])
    assert len(versions[0]) == 1
    assert versions[0] == versions[1]


def test_parallel_runs_fill_and_mend_one_cache(program, tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "WARPSAN_COMPILE": "always"}

    def cache_after_parallel_runs():
        with ThreadPoolExecutor(8) as pool:
            for run in pool.map(lambda _: warpsan(program, program, env=environment), range(8)):
                assert (run.stdout, set(run.kinds())) == ("ok\n", {"out-of-bounds"}), run.stderr
        return {file: file.read_bytes() for file in (tmp_path / "warpsan").iterdir()}

    whole = cache_after_parallel_runs()
    assert whole
    for file, code in whole.items():
        file.write_bytes(code[: len(code) // 2])
    assert cache_after_parallel_runs() == whole


def test_compiling_can_be_turned_off(program, tmp_path):
    run = warpsan(program, program, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path), "WARPSAN_COMPILE": "NEVER"})
    assert run.stdout == "ok\n", run.stderr
    assert list(tmp_path.iterdir()) == []


def test_without_the_compiler_kernels_are_interpreted(program, tmp_path):
    for name in ("warpsan", "libwarpsan.so"):
        shutil.copy(BUILD / name, tmp_path)
    run = warpsan(program, program, launcher=tmp_path / "warpsan")
    assert (run.status, run.stdout) == (FOUND_ERRORS, "ok\n"), run.stderr
    assert run.stderr.count("cannot be compiled") == 1
    assert run.says("warpsan-compile")


def test_the_compiler_is_found_in_a_folder_with_spaces(program, tmp_path):
    folder = tmp_path / "my tools"
    folder.mkdir()
    for name in ("warpsan", "libwarpsan.so", "warpsan-compile"):
        shutil.copy(BUILD / name, folder)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "WARPSAN_COMPILE": "always"}
    run = warpsan(program, program, launcher=folder / "warpsan", env=environment)
    assert run.stdout == "ok\n", run.stderr
    assert list(tmp_path.glob("warpsan/*.code")), run.stderr


@pytest.mark.parametrize("variable", ["WARPSAN_COMPILE", "WARPSAN_SIMD"])
def test_an_unknown_setting_is_refused(program, variable):
    run = warpsan(program, program, env=os.environ | {variable: "fast"})
    assert run.status == FAILED
    assert run.says(f"{variable} takes one of")
