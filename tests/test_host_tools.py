"""Host code under gdb, valgrind and the sanitizers, while warpsan runs the kernels."""

import os
import re

from harness import FAILED, FOUND_ERRORS, TESTS, TIERS, assert_refused, bare, marked_line, nvcc, warpsan

SOURCE = TESTS / "programs/host_tools.cu"
RESULT = "sum 40100, managed 8\n"
UNGUARDED = "the host's own reads and writes of pinned and managed memory are not checked"


def program(*flags):
    return nvcc("-g", "-lineinfo", "-arch=sm_90", *flags, SOURCE)


def at(mark):
    return f"host_tools.cu:{marked_line(SOURCE, mark)}"


def gdb(commands, *arguments, **options):
    words = [word for command in commands for word in ("-ex", command)]
    return warpsan("gdb", "-nx", "-batch", *words, "--args", program(), *arguments, **options)


def test_gdb_stops_for_breakpoints_and_nothing_else(tmp_path):
    commands = ["break cudaMalloc", "run", "backtrace", "delete", "finish", "next", "next", "print n", "continue"]
    run = gdb(commands, "kernel", env=os.environ | {"WARPSAN_COMPILE": "always", "XDG_CACHE_HOME": str(tmp_path)})
    assert re.search(rf"#\d .* double_and_sum \(n=20050, extra=1\) at \S+{at('malloc')}\n", run.stdout)
    assert " = 20050\n" in run.stdout
    assert RESULT in run.stdout
    assert "exited normally" in run.stdout, run.stderr
    assert not re.search("SIG[A-Z]+|New Thread|Detaching", run.stdout + run.stderr)
    assert (run.status, set(run.kinds())) == (FOUND_ERRORS, {"out-of-bounds"})
    assert run.says(UNGUARDED)


def test_gdb_shows_a_crash_where_it_happens_and_keeps_ctrl_c():
    run = gdb(["run", "shell kill -INT $(cut -d ' ' -f 4 /proc/$PPID/stat)", "backtrace"], "crash")
    assert run.stdout.count("received signal SIGSEGV") == 1
    assert re.search(rf"#0 .* main .*{at('crash')}\n", run.stdout)
    assert (run.status, run.kinds("error")) == (0, [])


def test_gdb_session_that_ends_inside_a_kernel_is_not_called_clean():
    run = gdb(["set breakpoint pending on", "break warpsan::engine::Block::run_rounds", "run"])
    assert run.status == FAILED
    assert run.says("killed while a kernel ran")


def test_valgrind_shows_the_programs_own_mistakes_and_no_others():
    run = warpsan("valgrind", "--leak-check=full", program(), "host")
    assert run.stdout == RESULT
    assert re.search(
        rf"Invalid read of size.*{at('overflow')}.*24 bytes .* definitely lost.*{at('leak')}", run.stderr, re.S
    )
    assert re.search(r"ERROR SUMMARY: \d+ errors from 2 contexts", run.stderr)
    assert "Warning" not in run.stderr
    assert run.findings == []


def test_address_sanitizer_shows_the_programs_own_mistakes_and_no_others():
    sanitized = program("-Xcompiler=-fsanitize=address")
    run = warpsan(sanitized, "kernel")
    assert (run.stdout, set(run.kinds())) == (RESULT, {"out-of-bounds"})
    assert "Sanitizer" not in run.stderr
    assert re.search(f"heap-buffer-overflow.*{at('overflow')}", warpsan(sanitized, "host").stderr, re.S)


def test_thread_sanitizer_shows_the_programs_own_mistakes_and_no_others():
    sanitized = program("-Xcompiler=-fsanitize=thread")
    run = warpsan(sanitized, "kernel", env=os.environ | TIERS["compiled"])
    assert (run.stdout, set(run.kinds())) == (RESULT, {"out-of-bounds"})
    assert "Sanitizer" not in run.stderr
    assert re.search(f"data race.*{at('race')}", warpsan(sanitized, "race").stderr, re.S)


def test_missing_tool_is_named():
    assert_refused(bare("valgrind", "true", env={"PATH": "/nowhere"}), "install the package `valgrind`")
