"""Programs that call cuBLAS and cuRAND get an H100's results, and their mistakes are explained."""

import re
import shutil

import pytest
from harness import FAILED, FOUND_ERRORS, TESTS, TOOLKIT, nvcc, recording, warpsan

LIBRARIES = next((path.parent for path in TOOLKIT.glob("lib*/**/libcublas.so")), TOOLKIT / "lib64")
LINK = ["-Xlinker", f"-rpath={LIBRARIES}"]

MISTAKES = [
    ("row_major_leading_dimension", "api-error", "4 for `lda`, but that matrix has 6 rows"),
    ("row_major_overrun", "out-of-bounds", "it would fit if it were row-major"),
    ("stride_overrun", "out-of-bounds", "writes past the end of `y`: it needs 40 bytes, and there are 36"),
    ("host_matrix", "invalid-address", "`x` (`x.data()`) is host memory"),
    ("device_alpha_in_host_mode", "invalid-address", "CUBLAS_POINTER_MODE_DEVICE"),
    ("host_alpha_in_device_mode", "invalid-address", "the mode is set here"),
    ("host_array_of_pointers", "invalid-address", "the array of pointers must itself be in device memory"),
    ("batch_overrun", "out-of-bounds", "entry 2 of the batch `C`"),
    ("vector_of_other_device", "invalid-address", "`x` is on device 1"),
    ("freed_vector", "use-after-free", "reads `x` after it was freed"),
    ("misaligned_vector", "misaligned-access", "aligned to its elements of 8 bytes"),
    ("unset_output_with_beta", "uninitialized-read", "if it has a `beta`, pass 0"),
    ("gap_stays_unset", "uninitialized-read", "reads element 2 of `x`"),
    ("unset_through_kernel_and_copy", "uninitialized-read", "the value starts here"),
    ("product_in_place", "data-race", "the same memory as `A`"),
    ("kernel_in_other_stream", "stream-race", "`cublasSscal`"),
    ("host_reads_too_soon", "stream-race", "`cublasSscal`"),
    ("result_in_capture", "api-error", "`cublasSasum`"),
    ("destroyed_handle", "lifecycle", "a cuBLAS handle that was already destroyed"),
    ("null_generator", "lifecycle", "CURAND_STATUS_NOT_INITIALIZED"),
    ("short_host_vector", "out-of-bounds", "it needs 16,384 bytes"),
    ("count_in_bytes", "out-of-bounds", "a `sizeof` too many here"),
    ("odd_count_of_normals", "api-error", "must be a multiple of 2"),
]


def scene(name):
    source = TESTS / "programs/library_scenes.cu"
    program = nvcc("-g", "-lineinfo", "-std=c++17", "-arch=sm_90", source, "-lcublas", "-lcurand", *LINK)
    return warpsan("--device", "h100,h100", program, name)


def probe(name, *flags):
    return nvcc("-O1", "-std=c++17", TESTS / f"hardware/{name}_probe.cpp", *flags, *LINK)


@pytest.mark.parametrize(("name", "kind", "text"), MISTAKES, ids=[mistake[0] for mistake in MISTAKES])
def test_mistake_is_one_error_that_names_its_function(name, kind, text):
    run = scene(name)
    assert (run.status, run.kinds()) == (FOUND_ERRORS, [kind]), run.stderr
    assert name in [location["function"] for location in run.findings[0]["locations"]]
    assert run.says(text), run.stderr


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("only_what_is_used_is_read", ""),
        ("rows_in_two_streams", ""),
        ("captured_iteration", ""),
        ("large_product", ""),
        ("least_squares", ""),
        ("poisson_numbers", "not those of a GPU"),
        ("mersenne_twister", "MT19937 gives other numbers"),
    ],
)
def test_right_use_is_clean(name, note):
    run = scene(name)
    assert (run.status, run.kinds(), run.stdout) == (0, [], "true\n"), run.stderr
    assert run.says(note)


def test_what_works_on_a_gpu_is_a_warning():
    run = scene("device_result_of_dot")
    assert (run.status, run.kinds("warning"), run.stdout) == (0, ["invalid-address"], "true\n"), run.stderr


def test_other_routine_is_unsupported_by_name():
    run = scene("unsupported_routine")
    assert (run.status, run.kinds()) == (FAILED, ["unsupported"])
    assert run.says("does not support `cublasLoggerConfigure`")


@pytest.mark.parametrize("linking", [("-shared", "-Xcompiler=-fPIC"), ("-c",)], ids=["shared", "static"])
def test_other_library_is_one_finding_that_names_it(linking, tmp_path):
    source = TESTS / "programs/parts/vendor.cpp"
    library = tmp_path / ("libcusparse.so" if "-shared" in linking else "cusparse.o")
    shutil.copy(nvcc("-DLIBRARY", "-cudart=none", *linking, source), library)
    run = warpsan(nvcc("-g", source, library))
    assert (run.status, run.kinds(), run.stdout) == (FAILED, ["unsupported"], "10: not supported by warpsan\n")
    assert run.says("the program uses cuSPARSE")
    assert run.findings[0]["count"] == 2


@pytest.mark.parametrize("part", ["results", "mistakes"])
def test_cublas_opened_with_dlopen_matches_an_h100(part):
    run = warpsan(probe("cublas", "-ldl"), part, LIBRARIES / "libcublas.so")
    assert run.stdout.splitlines() == recording(f"cublas_probe.{part}"), run.stderr
    assert set(run.kinds()) == (set() if part == "results" else {"api-error", "invalid-address", "lifecycle"})


def test_legacy_xt_and_lt_match_an_h100():
    run = warpsan(probe("cublas_interfaces", "-lcublas", "-lcublasLt"))
    assert run.stdout.splitlines() == recording("cublas_interfaces_probe"), run.stderr
    assert (run.status, run.kinds()) == (0, []), run.stderr


@pytest.mark.parametrize("where", [(), ("host",)], ids=["device", "host"])
def test_curand_numbers_match_an_h100(where):
    run = warpsan(probe("curand", "-lcurand"), "results", *where)
    sums = re.compile(r"(?<=~)\S+")
    # After a new seed, MTGP32 on a device first gives out what it has made ahead. On the host it does not.
    left_out = re.compile("^141 seeded again.*" if where else "^$", re.M)
    found, expected = (left_out.sub("", text) for text in (run.stdout, "\n".join(recording("curand_probe.results"))))
    assert sums.sub("", found).splitlines() == sums.sub("", expected).splitlines(), run.stderr
    # Each sums up to 300,002 numbers, and a GPU's sine is off by up to 4e-7.
    assert list(map(float, sums.findall(found))) == pytest.approx(list(map(float, sums.findall(expected))), abs=0.02)
    assert (run.status, run.kinds()) == (0, []), run.stderr


def test_curand_statuses_match_an_h100():
    run = warpsan(probe("curand", "-lcurand"), "mistakes")
    assert run.stdout.splitlines() == recording("curand_probe.mistakes"), run.stderr
