"""`warpsan explain`, for CUDA's errors."""

import re

import pytest
from harness import FAILED, TESTS, TOOLKIT, consult


def explain(*words):
    return consult("explain", *words)


def errors_in(run):
    return [(name, int(code)) for name, code in re.findall(r"^(\w+) \((\d+)\)", run.stdout, re.M)]


@pytest.mark.parametrize(
    "words",
    [
        ["700"],
        ["0x2bc"],
        ["cudaErrorIllegalAddress"],
        ["illegaladdress"],
        ["CUDA_ERROR_ILLEGAL_ADDRESS"],
        ["an", "illegal", "memory", "access", "was", "encountered"],
        ["RuntimeError: CUDA error: an illegal memory access was encountered\r\n"],
        ["CUDA error at app.cu:2 code=700(cudaErrorIllegalAddress)"],
        ["app.cu:2: failed with error 700"],
    ],
    ids=" ".join,
)
def test_every_way_to_name_an_error(words):
    run = explain(*words)
    assert (run.status, errors_in(run)) == (0, [("cudaErrorIllegalAddress", 700)])
    for text in ["sticks: yes", "Usual causes:", "Next:"]:
        assert run.says(text)


@pytest.mark.parametrize(
    ("number", "errors"),
    [
        ("2", [("cudaErrorMemoryAllocation", 2)]),
        ("4", [("cudaErrorCudartUnloading", 4), ("cudaErrorLaunchFailure", 719)]),
        ("77", [("cudaErrorIllegalAddress", 700)]),
    ],
)
def test_number_from_before_cuda_10_1(number, errors):
    run = explain(number)
    assert errors_in(run) == errors
    assert run.says("Old programs and old answers") == (number != "2")


@pytest.mark.parametrize(
    ("header", "pattern"), [("driver_types.h", r"cudaError[A-Z]\w+"), ("cuda.h", r"CUDA_ERROR_\w+")]
)
def test_knows_every_error_of_the_toolkit(header, pattern):
    codes = dict(re.findall(rf"^ +({pattern}) += +(\d+)", (TOOLKIT / "include" / header).read_text(), re.M))
    assert len(codes) > 50
    run = explain(*codes)
    assert {code for _, code in errors_in(run)} >= set(map(int, codes.values())), run.stderr


def test_each_section_of_the_page_is_shown_for_its_error():
    for name, body in re.findall(
        r"^## (\w+)\n\n(.*?)(?=^## |\Z)", (TESTS.parent / "docs/errors.md").read_text(), re.M | re.S
    ):
        assert explain(name).says(body), name


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("illegaladress", "did you mean cudaErrorIllegalAddress?"),
        ("data-rac", "did you mean data-race?"),
        ("698", "700 (cudaErrorIllegalAddress)"),
        ("CUBLAS_STATUS_NOT_INITIALIZED", "is a library's status"),
        ("", "give an error's number, name or message"),
    ],
)
def test_unknown_word_gets_the_nearest(word, text):
    run = explain(word)
    assert (run.status, run.stdout) == (FAILED, "")
    assert run.says(text)
