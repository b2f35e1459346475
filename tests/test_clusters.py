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
    ("second_arrival", "barrier-divergence", "again before it has completed"),
    ("remote_by_own_instruction", "invalid-address", "by an instruction that reaches only its own"),
    ("remote_wait", "invalid-address", "waited for only by its own block"),
    ("counts_differ", "barrier-divergence", "with different thread counts"),
    ("only_some_reduce", "barrier-divergence", "only some of them reduce"),
    ("too_many_arrivals", "barrier-divergence", "`lone_barrier` gets more arrivals"),
    ("last_arrival_may_not_complete", "barrier-divergence", "marked `.noComplete`"),
    ("huge_arrival_count", "barrier-divergence", "more than 1,048,575 arrivals"),
    ("mbarrier_in_global_memory", "invalid-address", "outside shared memory"),
    ("misaligned_vector_atomic", "misaligned-access", "the whole vector's size"),
    ("vector_atomic_in_shared_memory", "invalid-address", "cannot reach shared memory"),
    ("misaligned_discard", "misaligned-access", "not a multiple of 128 bytes"),
    ("source_larger_than_copy", "bad-copy", "larger than the size of the copy"),
    ("misaligned_partial_copy", "misaligned-access", "asynchronous copy is not aligned"),
    ("misaligned_bulk_reduction", "misaligned-access", "asynchronous copy is not aligned"),
    ("map_copied_by_one_lane", "warp-mask", "the copy of a tensor map needs the whole warp"),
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


def rare_forms(arch: str, device: str, *arguments: str, tier: str = "default"):
    program = nvcc(f"-gencode=arch=compute_{arch},code=compute_{arch}", TESTS / "programs/rare_forms.cu")
    return warpsan("--device", device, program, *arguments, env=os.environ | TIERS[tier])


@pytest.mark.parametrize("tier", ["default", "compiled"])
@pytest.mark.parametrize(
    ("arch", "device", "sizes"),
    [(75, "t4", "32 warps, 256 bytes"), (90, "rtx5090", "48 warps, 128 bytes, 1152 with the reserved")],
)
def test_rare_operands_and_special_registers(arch, device, sizes, tier):
    run = rare_forms(arch, device, tier=tier)
    assert (run.status, run.kinds()) == (0, []), run.stderr
    assert run.stdout.splitlines()[:4] == [sizes, "launches 2 and 3", "swapped 2 1", "by name 7, short 9 9"]


def test_short_constant_address_is_unsupported():
    run = rare_forms(75, "t4", "short")
    assert run.kinds() == ["unsupported"], run.stderr
    assert run.says("with an address of 32 bits")


def test_kernel_with_a_block_size_is_launched_in_clusters():
    run = rare_forms(90, "h100")
    if "no __block_size__" in run.stdout:
        pytest.skip("this nvcc has no __block_size__")
    assert (run.status, run.stdout.splitlines()[4:]) == (0, ["6 x 4 blocks of 64"] * 2), run.stderr


def test_cluster_beyond_launch_bounds_is_refused():
    run = rare_forms(90, "h100", "bounds")
    assert run.stdout.splitlines() == ["2: cudaSuccess", "4: cudaErrorInvalidClusterSize"]
    assert run.kinds() == ["launch-config"]
    assert run.says("is declared for at most 2")
