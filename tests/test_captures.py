"""Launches that hardware/gpu_probe.py captured on a real GPU, checked here without one."""

import pytest
from harness import FOUND_ERRORS, TESTS, assert_refused, bare, warpsan

CAPTURES = TESTS / "stored/captures"


def replay(name, *options):
    return warpsan(*options, CAPTURES / f"{name}.capture")


@pytest.mark.parametrize(
    ("name", "kind", "texts"),
    [
        ("far_index", "out-of-bounds", ["`table[536870912]`", "thread (77,0,0)", "launch 2501", "// gather"]),
        ("host_pointer", "invalid-address", ["host memory", "// gather"]),
        ("freed", "use-after-free", ["`table[0]`", "cudaFree(table)"]),
        ("variable", "out-of-bounds", ["[4194304]`", "// strided"]),
        ("list", "misaligned-access", ["// walk"]),
        ("assertion", "device-assert", ["thread (40,0,0)", "// require_small"]),
        ("graph", "out-of-bounds", ["thread (9,0,0)", "cudaGraphLaunch(executable, stream)"]),
        ("cupy", "out-of-bounds", ["`table[2000000000]`", "table = cupy.linspace", "// lookup"]),
    ],
)
def test_fault_is_traced_to_its_line(name, kind, texts):
    run = replay(name)
    assert (run.status, run.kinds()) == (FOUND_ERRORS, [kind])
    assert all(run.says(text) for text in [*texts, "of the run failed with cudaError"]), run.stderr


@pytest.mark.parametrize(
    ("name", "kinds", "text"),
    [
        ("race", ["data-race", "difference"], "`copy[0]`: 1 on the GPU"),
        ("fresh_shared", ["difference", "uninitialized-read"], "cause: the uninitialized-read"),
        ("rounding", [], "only by rounding"),
        ("order", [], "only by the order of atomics"),
        ("correct", [], "no errors in 1 kernel launch"),
        ("reset", ["use-after-free"], "after cudaDeviceReset freed it"),
        ("unwritten", ["uninitialized-read"], "which nobody wrote"),
    ],
)
def test_launch_is_checked_and_compared(name, kinds, text):
    run = replay(name)
    assert run.kinds() == kinds
    assert run.says(text), run.stderr


def test_blocks_can_be_chosen():
    assert replay("one_past", "--blocks", "39").kinds() == ["out-of-bounds"]
    run = replay("one_past", "--blocks", "0-38")
    assert (run.kinds(), run.says("only the blocks of --blocks were checked")) == ([], True)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda whole: whole[:-9], "is cut short"),
        (lambda _: b"", "is cut short"),
        (lambda whole: whole[:900] + bytes([whole[900] ^ 1]) + whole[901:], "is damaged"),
        (lambda whole: whole.replace(b" 1\n", b" 7\n", 1), "needs a newer warpsan"),
    ],
)
def test_bad_file_is_refused(spoil, reason, tmp_path):
    path = tmp_path / "My Launch.CAPTURE"
    path.write_bytes(spoil((CAPTURES / "list.capture").read_bytes()))
    assert_refused(bare(path), reason)


def test_capture_is_known_under_any_name(tmp_path):
    (tmp_path / "saved").symlink_to(CAPTURES / "list.capture")
    assert warpsan("saved", cwd=tmp_path).kinds() == ["misaligned-access"]
