"""Wild arguments in kernels that need the runtime. unit/engine/wild_test.cpp has the others."""

import os

import pytest
from harness import FOUND_ERRORS, TESTS, TIERS, nvcc, warpsan


@pytest.fixture
def wild():
    return nvcc("-g", "-lineinfo", "-rdc=true", "-arch=sm_90", TESTS / "programs/wild.cu")


@pytest.mark.parametrize("tier", TIERS)
def test_textures_and_surfaces_give_only_their_own_texels(wild, tier):
    run = warpsan(wild, "textures", env=os.environ | TIERS[tier])
    assert (run.status, run.stdout) == (0, "ok\n")


@pytest.mark.parametrize("call", range(16))
def test_device_runtime_leaves_host_memory_alone(wild, call):
    run = warpsan(wild, str(call))
    assert (run.status, run.stdout) == (FOUND_ERRORS, "ok\n")


def test_write_to_memory_that_is_registered_read_only(wild):
    run = warpsan(wild, "read-only")
    assert (run.status, run.stdout) == (FOUND_ERRORS, "ok\n")
    assert run.says("without `cudaHostRegisterReadOnly`")
