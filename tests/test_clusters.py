"""Clusters, bulk copies and tensor copies give what a GPU gives, and mistakes with them are found."""

import os

import pytest
from harness import FOUND_ERRORS, TESTS, TIERS, nvcc, recording, warpsan

PTX_ONLY = ["-std=c++17", "-lineinfo", "-gencode=arch=compute_90a,code=compute_90a"]

MISTAKES = [
    ("block_barrier_for_cluster", "data-race", "put `cluster.sync()` between them"),
    ("between_arrive_and_wait", "data-race", "by different blocks"),
    ("early_exit<0>", "use-after-free", "in another block, which may have exited"),
    ("early_exit<1>", "use-after-free", "in another block, which may have exited"),
    ("early_start", "invalid-address", "which may not have started"),
    ("block_index_as_rank", "invalid-address", "a block that is not in the cluster"),
    ("remote_overflow", "out-of-bounds", "`tile[64]`, just past the end"),
    ("remote_unwritten", "uninitialized-read", "`tile["),
    ("remote_flag", "data-race", "__threadfence()"),
    ("barrier_never_reached", "deadlock", "never"),
    ("multicast_not_awaited", "data-race", "while an asynchronous copy to it is still in flight"),
    ("source_reused", "data-race", "may still be reading it"),
    ("no_proxy_fence", "data-race", "with no `fence.proxy.async` since its store"),
    ("no_proxy_fence", "data-race", "149 | __shared__ alignas(16) int tile"),
    ("odd_bulk_size", "misaligned-access", "not a multiple of 16 bytes"),
    ("tensor_too_large", "out-of-bounds", "just past the end"),
    ("wrong_byte_count", "deadlock", "256 more bytes"),
    ("map_on_the_stack", "invalid-address", "__grid_constant__"),
    ("alloca_overflow", "out-of-bounds", "just past the end"),
    ("alloca_too_large", "out-of-bounds", "stack overflow"),
]


@pytest.mark.parametrize("tier", TIERS)
def test_results_are_those_of_a_real_gpu(tier):
    run = warpsan(nvcc(*PTX_ONLY, TESTS / "hardware/cluster_probe.cu"), env=os.environ | TIERS[tier])
    assert run.stdout.splitlines() == recording("cluster_probe"), run.stderr
    assert (run.status, run.kinds()) == (0, []), run.stderr


def test_errors_are_those_of_a_real_gpu():
    run = warpsan(nvcc(*PTX_ONLY, TESTS / "hardware/cluster_probe.cu"), "mistakes")
    assert run.stdout.splitlines() == recording("cluster_probe.mistakes")
    assert "unsupported" not in run.kinds()


@pytest.mark.parametrize("tier", ["default", "compiled"])
@pytest.mark.parametrize(("name", "kind", "text"), MISTAKES, ids=[mistake[0] for mistake in MISTAKES])
def test_mistake_is_one_error_and_its_fix_is_clean(name, kind, text, tier):
    program = nvcc(*PTX_ONLY, TESTS / "programs/cluster_mistakes.cu")
    run = warpsan(program, name, env=os.environ | TIERS[tier])
    assert (run.status, run.kinds()) == (FOUND_ERRORS, [kind]), run.stderr
    assert run.says(text), run.stderr
    run = warpsan(program, name, "fixed", env=os.environ | TIERS[tier])
    assert (run.status, run.kinds()) == (0, []), run.stderr
