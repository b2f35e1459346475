"""`warpsan vary`, and the options that it varies, on the scenes in programs/varying.cu."""

import shlex

import pytest
from harness import CASES, FAILED, FOUND_ERRORS, TESTS, marked_line, nvcc, warpsan

SOURCE = TESTS / "programs/varying.cu"


def program(*flags):
    return nvcc("-g", "-lineinfo", "-std=c++17", "-arch=sm_75", *flags, SOURCE)


def line_of(comment):
    return marked_line(SOURCE, comment)


def vary(scene, *options, **how):
    return warpsan("vary", *options, program(), scene, **how)


def outcomes(run):
    """Of the factors that make any difference."""
    return {each["factor"]: each["outcome"] for each in run.json["variations"] if each["outcome"] != "same"}


def variation(run, factor):
    (found,) = (each for each in run.json["variations"] if each["factor"] == factor)
    return found


@pytest.mark.parametrize("scene", ["steady", "ordered", "sized", "child"])
def test_right_program_does_not_vary(scene):
    run = vary(scene)
    assert (run.status, outcomes(run), run.json["varies"], run.json["complete"]) == (0, {}, False, True), run.stderr
    assert [len(each["tried"]) >= 1 for each in run.json["variations"]] == [True] * 4
    assert run.stderr.endswith(f"the result did not vary in {run.json['runs']} runs\n")


@pytest.mark.parametrize(
    "name",
    [
        "clean-stream-ordered-allocator-reuse",
        "clean-cooperative-tiles-and-grid-sync",
        "clean-acquire-release-chain",
        "compute-stream-never-waits-for-upload",
        "graph-copies-freed-buffer",
    ],
)
def test_fixed_case_does_not_vary(name):
    run = warpsan("vary", "--seeds", "2", CASES[name].build("fixed"))
    assert (run.status, run.stdout.split()[-1], run.json["varies"]) == (0, "ok", False), run.stderr


@pytest.mark.parametrize(
    ("scene", "factor", "launch", "work", "buffer", "causes"),
    [
        ("lanes", "order", 1, "last_thread_wins", "values", ["data-race"]),
        ("blocks", "order", 2, "last_thread_wins", "values", ["data-race"]),
        ("exchange", "order", 1, "exchange", "values", []),
        ("shared", "fill", 1, "add_to_fresh_shared", "values", ["uninitialized-read"]),
        ("streams", "streams", 2, "double_up", "other", ["stream-race"]),
        ("device", "device", 1, "count_up", "values", []),
    ],
)
def test_names_factor_launch_buffer_and_cause(scene, factor, launch, work, buffer, causes):
    run = vary(scene)
    assert (run.status, outcomes(run)) == (FOUND_ERRORS, {factor: "changes"}), run.stderr
    assert run.says(f"first in: launch {launch}, of `{work}`, where it writes `{buffer}`")
    assert [cause["kind"] for cause in variation(run, factor)["causes"]] == causes


@pytest.mark.parametrize(
    ("scene", "factor"), [("blocks", "order"), ("fresh", "fill"), ("callback", "streams"), ("device", "device")]
)
def test_printed_command_repeats_the_other_result(scene, factor, tmp_path):
    link = tmp_path / "my $app"
    link.symlink_to(program())
    run = warpsan("vary", "--only", factor, link, scene)
    found = variation(run, factor)
    (line,) = found["lines"]
    first, varied = (line[side].split(" after ")[0] for side in ("first", "varied"))
    assert first != varied
    assert run.stdout.startswith(first)
    assert f"repeat: {found['command']}\n" in run.stderr
    assert warpsan(*shlex.split(found["command"])[1:]).stdout.startswith(varied)


def test_first_difference_has_its_lines_and_values():
    first = variation(vary("blocks", "--only", "order"), "order")["first_difference"]
    assert {place["role"]: place["line"] for place in first["locations"]} == {
        "write": line_of("racy store"),
        "allocation": line_of("values allocated"),
        "launch": line_of("racy launch"),
    }
    assert first["elements"] == [{"what": "values[0]", "first": "7", "varied": "0"}]


@pytest.mark.parametrize(
    ("scene", "outcome", "status", "text"),
    [
        ("rounding", "rounding", 0, "except in rounding"),
        ("exact", "changes", FOUND_ERRORS, "compare with a tolerance"),
        ("queue", "reordered", 0, "the same values in another order"),
        ("greet", "reordered", 0, "the same lines, in another order"),
        ("unprinted", "unprinted", 0, "only unprinted data varied"),
    ],
)
def test_weighs_what_the_order_changes(scene, outcome, status, text):
    run = vary(scene, "--only", "order")
    assert (outcomes(run), run.status) == ({"order": outcome}, status), run.stderr
    assert run.says(text)


def test_race_is_not_blamed_for_the_rounding_of_atomics_beside_it():
    run = warpsan("vary", "--only", "order", CASES["trapezoid-tail-guarded-still-racy"].build("bug"))
    assert (outcomes(run), run.status) == ({"order": "rounding"}, FOUND_ERRORS), run.stderr
    assert run.says("but the error above may show on a GPU")


@pytest.mark.parametrize(
    ("scene", "options", "changer", "kind"),
    [
        ("windows", [], "--os windows", "host-access"),
        ("ordered", ["--against", "a100,p100"], "p100", "no-kernel-image"),
    ],
)
def test_error_that_only_another_machine_has(scene, options, changer, kind):
    found = variation(vary(scene, "--only", "device", *options), "device")
    assert (found["outcome"], [error["kind"] for error in found["new_errors"]]) == ("changes", [kind])
    assert changer in found["command"]


def test_error_that_only_the_first_machine_has_is_the_cause():
    run = warpsan("vary", "--device", "h100", "--only", "device", CASES["kernel-never-runs"].build("bug"))
    assert [cause["kind"] for cause in variation(run, "device")["causes"]] == ["no-kernel-image"], run.stderr


def test_source_is_built_for_the_other_devices_too(tmp_path):
    (tmp_path / "app.cu").write_text("__global__ void idle() {}\nint main() { idle<<<1, 1>>>(); }\n")
    run = warpsan("vary", "--only", "device", "--against", "t4", tmp_path / "app.cu")
    assert (run.status, outcomes(run), variation(run, "device")["tried"]) == (0, {}, ["--device t4"]), run.stderr


def test_other_machine_has_as_many_gpus():
    machine = TESTS.parent / "examples/workstation.toml"
    run = vary("ordered", "--only", "device", "--device", machine, "--against", "a100")
    assert variation(run, "device")["tried"] == ["--device a100,a100"]


def test_says_how_the_launch_differs_on_another_gpu():
    run = vary("device", "--only", "device", "--against", "t4")
    assert run.says("launch: 64 blocks of 16 threads in the first run, and 40 blocks of 16 threads in this one")


def test_every_run_gets_the_input():
    run = vary("input", stdin="5\n")
    assert (run.status, run.stdout, outcomes(run)) == (0, f"sum {sum(range(5, 69))}\n", {})


@pytest.mark.parametrize("flags", [[], ["-DSEEDS_EACH_SECOND"]], ids=["process", "time"])
def test_program_that_does_not_repeat_itself_is_not_blamed_on_a_factor(flags):
    run = warpsan("vary", program(*flags), "random")
    assert (run.status, run.json["varies"], run.json["complete"]) == (FAILED, False, False)
    assert run.says("two runs with the same options differ, first in `values`")


def test_first_run_that_does_not_end_is_compared_with_nothing():
    run = vary("hang", "--timeout", "0.3")
    assert (run.status, run.json["runs"], run.json["variations"]) == (FAILED, 1, [])


@pytest.mark.parametrize(("fill", "output"), [("ZERO", "0 0\n"), ("0x7f7f0102", "7f7f0102 7f7f0102\n")])
def test_fill(fill, output):
    assert warpsan("--fill", fill, program(), "fresh").stdout == output


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("vary --only ordr", "--only takes order, fill, streams or device"),
        ("vary --against t5", "did you mean `t4`?"),
        ("vary --seeds 0", "--seeds takes a number from 1"),
        ("vary --trace", "--trace is for one run"),
        ("--seeds 2", "an option of `warpsan vary`"),
        ("--fill 12", "eight hex digits"),
        ("--streams soon", "eager, late or reversed"),
    ],
)
def test_bad_option(words, text):
    run = warpsan(*words.split(), program(), "ordered")
    assert (run.status, run.stdout) == (FAILED, "")
    assert run.says(text)
