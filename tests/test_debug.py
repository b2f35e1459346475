"""`warpsan debug`, driven as a script would drive it, and on a terminal."""

import itertools
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time

import pytest
from harness import CASES, FOUND_ERRORS, PATIENCE, TESTS, WARPSAN, bare, fits, nvcc, started, transcript
from test_gpu import WILD, job, machine  # noqa: F401

SOURCE = TESTS / "programs/debugged.cu"
PROMPT = "(warpsan) "
LINE = {word: n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) for word in re.findall(r"// (\w+)$", text)}
STORIES = re.findall(r"^## Example: (.*?)\n(.*?)(?=^## )", (TESTS.parent / "docs/debug.md").read_text(), re.M | re.S)


def program():
    return nvcc("-g", "-G", "-arch=sm_90", SOURCE)


def output_of(*words, commands, cwd=SOURCE.parent):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [WARPSAN, "debug", *words]
    return subprocess.run(command, input=commands, cwd=cwd, text=True, timeout=PATIENCE, check=False, **streams).stdout


def check(words, script):
    """Each line of the script is a command, with what it must print after ` -> `. `{word}` is a line's number."""
    steps = [line.strip().format(**LINE).partition(" -> ") for line in script.strip().splitlines()]
    shown = output_of(*words, commands="".join(f"{command}\n" for command, _, _ in steps))
    answers = [answer.partition("\n")[2] for answer in shown.split(PROMPT)[1:]]
    assert len(answers) == len(steps), shown
    for (command, _, expected), answer in zip(steps, answers, strict=True):
        assert fits(expected or "...", answer), f"`{command}` in:\n{shown}"


def test_page_has_both_examples():
    assert len(STORIES) == 2


@pytest.mark.parametrize("story", dict(STORIES).values(), ids=list(dict(STORIES)))
def test_example(story):
    (build, _), (command, shown) = transcript(story)
    assert (build[0], build[-2:], command) == ("nvcc", ["-o", "app"], ["warpsan", "debug", "./app"])
    source = CASES[build[-3].removesuffix(".cu")].path
    typed = "".join(re.findall(rf"^{re.escape(PROMPT)}(.*\n)", shown, re.M))
    output = output_of(nvcc(*build[1:-3], source), commands=typed, cwd=source.parent)
    assert fits(shown, output), output


def test_steps_go_into_over_and_out_of_calls():
    check(
        [program(), "calls"],
        """
        break calls -> Breakpoint 1: calls at debugged.cu:{first}
        run -> [Launch 1: calls<<<1, 40>>>, from main at debugged.cu:{launch}] Breakpoint 1, ... lanes 0-31) {first} ...
        info args -> out = ... origin = {{x = 1.5, y = 2.5}} rounds = 3
        lane 5
        next 3 -> ... {add} sum += ...
        step -> square<int> at debugged.cu:{product}, block 0, thread 5 ...
        backtrace -> #0 square<int> (value=5) ... #1 calls (... at debugged.cu:{add} #2 launched from main at ...
        finish -> calls at debugged.cu:{add}, ...
        until -> {loop} ...
        until -> {fib} ...
        print sum -> $1 = 110
        step -> fib at debugged.cu:{base}, ...
        next -> [lanes 2-5,8-11,...] {recurse} ...
        step -> fib at debugged.cu:{base}, ...
        up -> #1 fib (n=5) at debugged.cu:{recurse} ...
        down -> #0 fib (n=4) ...
        finish -> ... Value returned: 3
        advance {atomic} -> calls at debugged.cu:{fib}, ... Value returned: 5
        advance {atomic} -> sum 5 ... {atomic} ...
        step -> ... out[2 + t] = ...
        who out[1] -> Updated atomically by block 0, thread 31, in calls at debugged.cu:{atomic}. ...
        print out[1] + $1 -> $2 = 142
        list -> ... => out[2 + t] ...
        stepi -> ... out[2 + t] = sum + origin.x; ld.f32 %f...
        continue -> Breakpoint 1, ... thread 32 (warp 1, lanes 0-7) ...
        continue -> result 6 warpsan: no errors in 1 kernel launch ...
        """,
    )


def test_each_warp_and_block_can_be_looked_at_and_moved():
    check(
        [program(), "reverse"],
        """
        break {minority} block 1
        run -> ... block 1, thread 24 (warp 0, lanes 24-31) ...
        info lanes -> warp 0, lanes 0-23 ... diverged, ... * warp 0, lanes 24-31 ...:{minority}: can run
        delete
        next 2 -> ... {barrier} ...
        lanes odd -> 0-23: <uninitialised> 24: 24 ... 31: 31
        block 3 thread 70 -> ... block 3, thread 70 (warp 2, lane 6) ...
        until {mirror} -> ... {mirror} int mirrored ...
        print tile[0]@2 -> $1 = {{288, 289}}
        info blocks -> block 0: ended block 1 ... block 2: not started * block 3 96 threads ...
        cuda block 1 warp 0 -> reverse at debugged.cu:{barrier}, block 1, ...
        print tile[31]@2 -> $2 = {{127, <uninitialised>}}
        tbreak {fill} thread 64
        next -> Breakpoint 2, ... thread 64 ...
        info warps -> warps 0-1, lanes 0-31 ... waiting at the barrier for warp 2 * warp 2, ...
        block 0 -> That block has ended; ...
        rewind block 0 -> ... block 0, thread 64 ...
        print data[0] -> $3 = 0
        continue -> result 93 warpsan: no errors in 2 kernel launches ...
        """,
    )


def test_step_shows_no_line_of_a_branch_that_the_thread_does_not_take():
    check(
        [program(), "reverse"],
        """
        tbreak {decide} thread 0
        run
        next -> [lanes 0-23] {majority} ...
        next -> [lanes 0-31] {back} ...
        """,
    )


def test_blocks_that_wait_for_each_other_can_be_stepped():
    check(
        [program(), "together"],
        """
        tbreak {meet} block 1
        run
        info blocks -> block 0 ... together at debugged.cu:{meet}: waiting in ...sync ... * block 1 ...
        next -> {met} ...
        next
        print far -> $1 = 2
        continue -> result 0 warpsan: no errors ...
        """,
    )


@pytest.mark.parametrize("tier", ["never", "always"])
@pytest.mark.parametrize("options", [[], ["--seed", "5"]], ids=["rising", "shuffled"])
def test_history_has_the_thread_and_line_of_stores_made_at_full_speed(monkeypatch, tier, options):
    monkeypatch.setenv("WARPSAN_COMPILE", tier)
    check(
        [*options, program(), "reverse", "300"],
        """
        break {number} if i == 7
        break {mirror} if base + t == 28799
        run -> ...Breakpoint 1, number ...
        who data[7] -> Written by cudaMemset, in main at debugged.cu:{clear}. ...
        who data[count] -> Not written by any kernel or copy.
        disable 1
        continue -> ... block 299, thread 95 ...
        who data[base + t] -> Written by block 299, thread 95 of launch 1, in number at debugged.cu:{number}. ...
        who tile[31]@2 -> [0]: written by block 299, thread 31, in reverse at debugged.cu:{fill} [1]: ... thread 32, ...
        who t -> `t` is not in shared or global memory.
        """,
    )


def test_condition_on_an_index_stops_in_each_block_where_it_holds():
    check(
        [program(), "reverse"],
        """
        break {number} if i == count - 1 || i / 2 == 100
        run -> ... block 2, thread 8 (warp 0, lanes 8-9) ...
        info blocks -> blocks 0 to 1: ended * block 2 ...
        who data[191] -> Written by block 1, thread 95, ...
        continue -> ... block 3, thread 95 (warp 2, lane 31) ...
        """,
    )


def test_watch_points():
    check(
        [program(), "reverse"],
        """
        start -> ... number at ...
        watch data[300] -> Watch point 1: writes to data[300] (4 bytes of global memory)
        continue -> Watch point 1: data[300] Old value = 0 New value = 300 number ... block 3, thread 12 ...
        tbreak reverse
        continue
        watch tile if t == 70
        rwatch tile[5]
        continue -> Watch point 3: tile[70] Old value = <uninitialised> New value = 70 ... thread 70 ...
        continue -> Watch point 4: tile[5] Value = 5 reverse at debugged.cu:{mirror}, block 0, thread 90 ...
        watch mirrored -> ... (its value in this thread)
        continue -> Watch point 5: mirrored Old value = <uninitialised> New value = 5 ...
        continue -> ... New value = 371 reverse at debugged.cu:{back}, block 3, thread 12 ... point 3 has gone ...
        """,
    )


def test_watch_point_finds_writers_among_blocks_at_full_speed():
    check(
        [program(), "reverse", "300"],
        """
        start
        watch data[9599]@2
        continue -> Watch point 1: data[9599]@2[0] Old value = 0 New value = 9599 ... block 99, thread 95 ...
        continue -> ... New value = 9600 ... block 100, thread 0 ...
        continue -> [Launch 2... Old value = 9599 New value = 9504 ... block 99, thread 95 ...
        print data[0] -> $1 = 95
        continue -> ... Old value = 9600 New value = 9695 ... block 100, thread 0 ...
        continue -> result 93 warpsan: no errors in 2 kernel launches ...
        """,
    )


def test_changed_variables_change_the_result():
    check(
        [program(), "calls"],
        """
        break {fib} thread 0
        run
        set var sum = 1000
        set var origin.x = 20
        delete
        continue -> sum 1000 result 1020 ...
        """,
    )


FINDINGS = {
    "overrun": """
        run -> error[out-of-bounds]... accumulate at debugged.cu:{before}, block 3, thread 95 ...
        print data[i - 1] -> $1 = <uninitialised>
        other -> There is no other side...
        continue -> result 2 error[out-of-bounds]... warpsan: 1 error ...
        """,
    "freed": """
        run -> error[use-after-free]... accumulate at debugged.cu:{before}, block 0, thread 0 ...
        print data[i] -> Memory that has been freed.
        """,
    "heap": """
        run -> error[out-of-bounds]... [Launch 2... borrow at debugged.cu:{borrow}, block 0, thread 3 ...
        rewind -> This launch cannot be run again...
        """,
    "assert": """
        run -> error[device-assert]... accumulate at debugged.cu:{assert}, block 0, thread 70 ...
        print before -> $1 = 70
        print data[0]@3 -> $2 = {{10, 11, 2}}
        """,
    "race": """
        run -> error[data-race]... [Replay of launch 2... debugged.cu:{take}, block 3, thread 32 ... the race's read...
        print data[0] -> $1 = 65
        other -> shift at debugged.cu:{put}, block 0, thread 0 ... the race's write...
        print data[0] -> $2 = 0
        set var data[2] = 5 -> The launch has ended, so its global memory cannot be changed.
        continue -> result 67 ...
        """,
    "stuck": """
        run -> error[deadlock]... stuck at debugged.cu:{spin}, block 0, thread 40 ...
        info warps -> warp 0, ... for warp 1 warp 1, lanes 0-7,9-31 ... for lane 8 * warp 1, lane 8 ... in a loop
        """,
    "host": """
        run -> error[bad-copy]... Stopped in host code, main at debugged.cu:{misuse} ...
        print data -> The program is in host code; ...
        set findings off
        run -> result 2 error[bad-copy]...
        """,
}


@pytest.mark.parametrize("scene", FINDINGS)
def test_it_stops_at_a_finding_in_the_thread_at_fault(scene):
    check(["-j1", program(), scene], FINDINGS[scene])


def test_step_onto_a_mistake_stops_there_and_only_once():
    check(
        [program(), "overrun"],
        """
        break accumulate block 3 thread 95
        run
        next 2 -> ... error[out-of-bounds]... block 3, thread 95 ...
        continue -> result 2 ...
        """,
    )


def test_lineinfo_alone_gives_lines_registers_and_memory():
    case = CASES["burg-relies-on-zeroed-shared"]
    check(
        [case.build("fixed")],
        """
        break 16
        run -> ... burg at ...:16, block 0, thread 0 ...
        next -> 20 cross += ...
        info args -> param_0 = ... param_2 = 128
        info registers -> ...$r1 = ...
        x/2fw param_0 -> ...: 0 0.644217...
        print ((float*)pool)[256]@2 -> $1 = {{1, 0}}
        who ((float*)pool)[5] -> Written by block 0, thread 5, in burg at ...:11. ...
        print t -> No variable `t` ... -G ...
        """,
    )


def test_mistakes_get_messages_and_debugging_goes_on():
    check(
        [program(), "calls"],
        """
        next -> The program is not running...
        brake 3 -> There is no command `brake`; did you mean `break`?
        w -> `w` may be `watch`, ...
        info wraps -> ... did you mean `warps`?
        break -> This command needs a line...
        break 0 -> `0` is not a line's number.
        break {launch} -> Line {launch} of debugged.cu is in no kernel or device function...
        break main -> `main` is host code...
        break {first} if t = 1 -> That condition assigns...
        break {first} if t ==( -> ...
        break {first} block x -> A block is written as 3, or as (3,1,0).
        delete 7 -> There is no breakpoint 7.
        source /nowhere -> Cannot read ...
        run "open -> A quotation is not closed.
        break fob -> Breakpoint 1: fob (pending: ... did you mean `fib`?)
        break {add} if nothing > 1
        run -> ... Its condition cannot be evaluated: No variable `nothing` ...
        print *(int*)8 -> No device memory at 0x8.
        print out[768] -> Just past the end of 3072 bytes of global memory.
        block 1 -> There is no such block...
        warp 2 -> The block has 2 warps.
        frame 9 -> There is no frame 9.
        print rounds -> $1 = 3
        delete 2
        continue -> ... Breakpoint 1 was never set: ...
        """,
    )


def test_scripts_and_options(tmp_path):
    script = tmp_path / "a script"
    lines = [f"break {LINE['add']} thread 2", "commands", "# a comment", "print sum", "continue", "end", "ignore 1 1"]
    script.write_bytes(b"\xef\xbb\xbf" + "\r\n".join(lines).encode())
    result = bare("debug", "-batch", "-x", script, "-ex", "run calls", "-ex", "info b", "--args", program())
    assert (result.returncode, re.findall(r"^\$\d = (.*)", result.stdout, re.M)) == (0, ["4", "13"])
    assert "hit 3 times" in result.stdout

    report = tmp_path / "report.json"
    result = bare("debug", "--json", report, "-batch", "-ex", "run", program(), "race")
    assert result.returncode == FOUND_ERRORS
    assert '"data-race"' in report.read_text()


def test_program_reads_its_own_input_and_not_the_commands(tmp_path):
    (tmp_path / "in").write_text("42")
    shown = output_of(program(), "input", commands=f"run\n7\nrun < {tmp_path}/in\n")
    assert re.findall(r"^read .*", shown, re.M) == ["read 42"]
    assert "read 5" in bare("debug", "-batch", "-ex", "run", program(), "input", input="5").stdout


def test_only_plain_signs_redirect(tmp_path):
    (tmp_path / "in").write_text("kept")
    shown = output_of("printf", commands="run << in\nrun >\nrun '%s|' '>in' \\<in >out\n", cwd=tmp_path)
    assert "`<<` is not `<`, `>` or `>>`" in shown
    assert "needs a file" in shown
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"in": "kept", "out": ">in|<in|"}


def test_kernels_of_a_child_process_stop_too():
    check(
        ["sh", "-c", f"{program()} calls; {program()} calls"],
        """
        break fib if n == 5 -> Breakpoint 1: fib, ... (pending: ...)
        run -> ... Breakpoint 1, fib at debugged.cu:{base}, block 0, thread 5 (warp 0, lanes 5,11,...,29) ...
        condition 1 n == 5 && threadIdx.x == 5
        continue -> ... result 6 ... Breakpoint 1, fib ...
        continue -> ... no errors in 2 kernel launches ...
        """,
    )


def test_captured_launch_is_debugged_like_a_program(machine, tmp_path):  # noqa: F811
    capture = tmp_path / "fault.capture"
    bare("gpu", "--capture", capture, *job(), env=machine, input=WILD)
    check(
        [capture],
        """
        break gather block 1
        run -> ... Breakpoint 1, gather at ..., block 1, thread 0 ...
        delete
        continue -> error[out-of-bounds]... gather at ...mock_kernels.cu:3, block 3, thread 4 ...
        """,
    )


def test_interrupt_shows_a_block_at_full_speed_and_a_new_breakpoint_starts_it_again():
    with started([WARPSAN, "debug", program(), "endless"], cwd=SOURCE.parent) as process:

        def answer(command, interrupts_after=None):
            process.stdin.write(f"{command}\necho\n")
            process.stdin.flush()
            process.stdout.readline()
            if interrupts_after:
                time.sleep(interrupts_after)
                process.send_signal(signal.SIGINT)
            shown = "".join(itertools.takewhile(lambda line: line != f"{PROMPT}echo\n", process.stdout))
            return shown + process.stdout.readline()

        # An interrupt that comes before the launch stops it at its start.
        assert any("runs at full speed" in answer("run", 0.2 * 2**attempt) for attempt in range(8))
        assert int(answer("print round").removeprefix("$1 = ")) > 0
        answer(f"break {LINE['endless']}")
        assert fits("... Breakpoint 1, endless ... has started again...", answer("continue"))


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.unread = descriptor, ""

    def type(self, keys, until):
        """Gives what is shown, up to a text that must come."""
        os.write(self.descriptor, keys.encode())
        while until not in self.unread:
            assert select.select([self.descriptor], [], [], PATIENCE)[0], self.unread
            self.unread += os.read(self.descriptor, 4096).decode()
        shown, _, self.unread = self.unread.partition(until)
        return shown

    def enter(self, keys, until):
        return self.type(keys + "\r", until) + self.type("", PROMPT)


def test_terminal_has_completion_history_and_ctrl_c(tmp_path):
    own, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "XDG_STATE_HOME": str(tmp_path)}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with started([WARPSAN, "debug", program(), "endless"], env=environment, **streams) as process:
        terminal = Terminal(own)
        terminal.type("", PROMPT)
        terminal.enter("tb\tendl\t", "breakpoint 1: endless")
        terminal.enter("run", "Breakpoint 1")
        terminal.enter("p lim\t", "$1 = -1")
        terminal.enter("\x1b[A", "$2 = -1")
        terminal.enter("next", "long total")
        terminal.enter("", "for (long round")

        terminal.type("half a line", "half a line")
        process.send_signal(signal.SIGINT)
        terminal.type("", PROMPT)
        terminal.type("continue\r", "continue")
        terminal.type("", "\n")
        process.send_signal(signal.SIGINT)
        terminal.type("", "Interrupted in endless")
        terminal.type("", PROMPT)
        terminal.enter("p limit", "$3 = -1")
        assert not termios.tcgetattr(theirs)[3] & termios.ICANON
        os.write(own, b"\x04")
        assert process.wait(PATIENCE) == 0
    os.close(own)
    os.close(theirs)
    assert "limit" in (tmp_path / "warpsan/history").read_text()
