"""The tensor-core instructions give what an H100 gives, and every check follows them."""

import os

import pytest
from hardware import matrix_probe
from harness import FOUND_ERRORS, PROGRAMS, TESTS, TIERS, nvcc, recording, warpsan

HOPPER = ("-std=c++17", "-gencode=arch=compute_90a,code=compute_90a")

# The kernel, the finding, what the report says, and what the fixed kernel prints.
MISTAKES = [
    ("stride_of_twenty", "misaligned-access", "pad them to 24 elements", 1),
    ("odd_stride", "misaligned-access", "a leading dimension of 17 elements, which is not a multiple of 8", 1),
    ("tile_at_column_four", "misaligned-access", "is given byte 8 of", 1),
    ("tile_chosen_by_thread", "invalid-address", "thread (16,0,0) differs from the first of its warp", 1),
    ("tile_past_the_end", "out-of-bounds", "pad the matrix to whole tiles", 1),
    ("half_a_warp_returns", "warp-mask", "needs the whole warp, but only lanes 0-15 made this call", 1),
    ("half_a_warp_skips", "warp-mask", "lanes 16-31 waiting at this barrier", 1),
    ("unwritten_padding", "uninitialized-read", "`tile`", 1),
    ("unwritten_columns_of_b", "uninitialized-read", "`tile`", 1),
    ("unwritten_integers", "uninitialized-read", "`a`", 1),
    ("tile_read_before_barrier", "data-race", "__syncthreads()", 1),
    ("warps_store_one_tile", "data-race", "written", 1),
    ("misaligned_row", "misaligned-access", "not aligned to 16 bytes", 1),
    ("refilled_before_wait", "data-race", "wgmma", 3),
    ("unset_accumulators", "uninitialized-read", "`unwritten`", 1),
    ("described_tile_too_small", "out-of-bounds", "the tile does not fit in `small`", 1),
    ("part_of_a_warpgroup", "barrier-divergence", "waiting here for the rest of their warpgroup", 1),
    ("stage_released_too_soon", "data-race", "Wait for it before the barrier or the arrival", 91),
]


@pytest.fixture(scope="module")
def probe():
    source = PROGRAMS / "matrix_probe.cu"
    text = (TESTS / "hardware/matrix_probe.cuh").read_text() + matrix_probe.source().partition("\n")[2]
    source.parent.mkdir(exist_ok=True)
    unfinished = source.with_suffix(f".{os.getpid()}")
    unfinished.write_text(text)
    unfinished.rename(source)
    return nvcc(*HOPPER, "-O1", source)


@pytest.mark.parametrize(
    ("simd", "compiling", "step"),
    [("avx512", "never", 1), ("avx2", "never", 3), ("baseline", "never", 3), ("avx512", "always", 29)],
)
def test_results_are_those_of_a_real_h100(probe, simd, compiling, step):
    run = warpsan(probe, str(step), env=os.environ | {"WARPSAN_SIMD": simd, "WARPSAN_COMPILE": compiling})
    assert run.stdout.splitlines() == recording("matrix_probe")[::step], run.stderr
    assert (run.status, run.kinds()) == (0, []), run.stderr


@pytest.mark.parametrize("tier", ["default", "compiled"])
@pytest.mark.parametrize(("name", "kind", "text", "result"), MISTAKES, ids=[mistake[0] for mistake in MISTAKES])
def test_mistake_is_found_and_its_fix_is_clean(name, kind, text, result, tier):
    program = nvcc(*HOPPER, "-lineinfo", TESTS / "programs/matrix_mistakes.cu")
    run = warpsan(program, name, env=os.environ | TIERS[tier])
    assert (run.status, set(run.kinds())) == (FOUND_ERRORS, {kind}), run.stderr
    assert run.says(text), run.stderr
    fixed = warpsan(program, name, "fixed", env=os.environ | TIERS[tier])
    assert (fixed.status, fixed.kinds(), fixed.stdout) == (0, [], f"{result}\n"), fixed.stderr
