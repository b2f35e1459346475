"""Each package is made from build/, installed elsewhere, and checks a program with no toolkit to be found."""

import os
import subprocess
import sys

from harness import BUILD, FOUND_ERRORS, TESTS, nvcc, warpsan


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def assert_works(prefix, cache):
    program = nvcc("-g", "-lineinfo", TESTS.parent / "examples/brighten.cu")
    environment = {"PATH": os.defpath, "XDG_CACHE_HOME": str(cache), "WARPSAN_COMPILE": "always"}
    result = warpsan("--device", "h100", program, launcher=prefix / "bin/warpsan", env=environment)
    assert result.status == FOUND_ERRORS
    assert result.says("8 | pixels[i] = fminf")
    assert not result.says("cannot be compiled")
    assert any(path.is_file() for path in cache.rglob("*")), "no kernel was compiled"

    stand_in = [prefix / "lib/warpsan/stand-ins/compute-sanitizer", "--error-exitcode", "7", program]
    assert subprocess.run(stand_in, env={"PATH": os.defpath, "WARPSAN_LOCAL_GPU": "ignore"}).returncode == 7
    for part in (
        "include/warpsan/gtest.h",
        "lib/cmake/warpsan/warpsanConfig.cmake",
        "share/man/man1/warpsan.1",
        "share/warpsan/warpsan.vsix",
        "share/warpsan/nvim-dap.lua",
    ):
        assert (prefix / part).stat().st_size > 0


def test_an_installation_can_be_moved(tmp_path):
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    assert_works((tmp_path / "first").rename(tmp_path / "a new place"), tmp_path / "cache")


def test_the_deb(tmp_path):
    output("cpack", "-B", tmp_path, cwd=BUILD)
    (deb,) = tmp_path.glob("warpsan_*_amd64.deb")
    needs = output("dpkg-deb", "--field", deb, "Depends")
    assert "libdw1" in needs
    assert "llvm" not in needs
    output("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert_works(tmp_path / "root/usr", tmp_path / "cache")


def test_the_wheel(tmp_path):
    output(sys.executable, TESTS.parent / "packaging/wheel_backend.py", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    prefix = tmp_path / "an environment"
    output(sys.executable, "-m", "venv", "--without-pip", prefix)
    output(sys.executable, "-m", "pip", "--python", prefix / "bin/python", "install", "--no-index", wheel)
    assert_works(prefix, tmp_path / "cache")

    # This machine has the same libraries, and would hide it if the wheel's were not found.
    maps = warpsan("cat", "/proc/self/maps", launcher=prefix / "bin/warpsan").stdout
    assert f"{prefix}/lib/warpsan/libelf.so.1" in maps

    bundled = {path.name for path in prefix.glob("lib/warpsan/*.so.*")}
    origins = (prefix / "share/doc/warpsan/licenses/README").read_text()
    assert "libdw.so.1" in bundled
    assert all(name in origins for name in bundled)
    assert (prefix / "share/doc/warpsan/licenses/LGPL-3").exists()
    for binary in ("bin/warpsan", "lib/warpsan/libwarpsan.so", "lib/warpsan/warpsan-compile"):
        needed = [line.split()[0] for line in output("ldd", prefix / binary).splitlines() if " => /lib" in line]
        assert {name.partition(".")[0] for name in needed} <= {"libc", "libm", "libgcc_s", "libstdc++", "libz"}
