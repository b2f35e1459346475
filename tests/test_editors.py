"""`warpsan debug --dap`, driven as an editor drives it."""

import contextlib
import json
import signal
import subprocess
import threading

import pytest
from harness import FOUND_ERRORS, PATIENCE, TESTS, WARPSAN, marked_line, nvcc

SOURCE = TESTS / "programs/editor.cu"


def line(mark):
    return marked_line(SOURCE, mark)


class Editor:
    def __init__(self, process):
        self.process, self.sent, self.unread, self.printed = process, 0, [], {}

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def write_body(self, body):
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def wait(self, **fields):
        """Takes the first message with these fields. Each byte of the stream has to be part of a message."""
        while not (found := [each for each in self.unread if fields.items() <= each.items()]):
            name, _, length = self.process.stdout.readline().partition(b": ")
            assert (name, self.process.stdout.readline()) == (b"Content-Length", b"\r\n"), self.unread
            message = json.loads(self.process.stdout.read(int(length)).decode())
            self.unread.append(message)
            if message.get("event") == "output":
                category = message["body"]["category"]
                self.printed[category] = self.printed.get(category, "") + message["body"]["output"]
        self.unread.remove(found[0])
        return found[0]

    def answer(self, command, **arguments):
        self.sent += 1
        request = {"seq": self.sent, "type": "request", "command": command, "arguments": arguments}
        self.write_body(json.dumps(request).encode())
        return self.wait(request_seq=self.sent, command=command)

    def ask(self, command, **arguments):
        response = self.answer(command, **arguments)
        assert response["success"], response
        return response.get("body")

    def refusal(self, command, **arguments):
        response = self.answer(command, **arguments)
        assert not response["success"]
        return response["message"]

    def launch(self, **arguments):
        assert self.ask("initialize", adapterID="warpsan")["supportsDataBreakpoints"]
        self.ask("launch", **{"program": str(nvcc("-g", "-G", "-arch=sm_90", SOURCE))} | arguments)
        self.wait(event="initialized")

    def break_at(self, *breakpoints):
        return self.ask("setBreakpoints", source={"path": str(SOURCE)}, breakpoints=breakpoints)["breakpoints"]

    def stops(self, reason):
        """Gives the function and line of each frame."""
        self.stop = self.wait(event="stopped")["body"]
        assert self.stop["reason"] == reason
        frames = self.ask("stackTrace", threadId=self.stop["threadId"])["stackFrames"]
        self.frames = [frame["id"] for frame in frames]
        assert frames[0]["source"]["path"] == str(SOURCE)
        return [(frame["name"], frame["line"]) for frame in frames]

    def move(self, command, reason="step"):
        self.ask(command, threadId=self.stop["threadId"])
        return self.stops(reason)

    def evaluate(self, text, context="watch", frame=0):
        return self.ask("evaluate", expression=text, context=context, frameId=self.frames[frame])["result"]

    def children(self, parent, **arguments):
        listed = self.ask("variables", variablesReference=parent["variablesReference"], **arguments)["variables"]
        return {variable["name"]: variable for variable in listed}

    def scope(self, name):
        return next(each for each in self.ask("scopes", frameId=self.frames[0])["scopes"] if each["name"] == name)

    def ends(self):
        self.ask("continue", threadId=self.stop["threadId"])
        status = self.wait(event="exited")["body"]["exitCode"]
        self.wait(event="terminated")
        return status


@pytest.fixture
def editor():
    command = ["env", "--default-signal=TERM", WARPSAN, "debug", "--dap"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        yield Editor(process)
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()
        status = process.wait()
        watchdog.cancel()
    assert status == 0


def test_breakpoints_steps_and_variables(editor):
    editor.launch()
    wanted = [{"line": line("call"), "condition": "i == 70"}, {"line": line("launch")}, {"line": 9, "condition": "i ="}]
    good, on_host, malformed = editor.break_at(*wanted)
    assert (good["verified"], on_host["verified"], malformed["verified"]) == (True, False, False)
    assert "host code" in on_host["message"]
    editor.ask("configurationDone")
    assert editor.stops("breakpoint") == [("fill", line("call")), ("main", line("launch"))]
    assert editor.stop["hitBreakpointIds"] == [good["id"]]
    assert editor.printed["stdout"] == "Content-Length: 2\r\n\r\n\ufffd café -1\n"

    threads = {thread["id"]: thread["name"] for thread in editor.ask("threads")["threads"]}
    assert threads[editor.stop["threadId"]] == "block (1,0,0) thread (6,0,0)"
    assert len(threads) == 1 + 32 + 1

    variables = editor.children(editor.scope("Locals"))
    assert (variables["i"]["value"], variables["squares"]["indexedVariables"]) == ("70", 64)
    members = editor.children(variables["sample"])
    assert editor.children(members["at"])["y"] == {
        "name": "y",
        "value": "<uninitialised>",
        "type": "float",
        "evaluateName": "sample.at.y",
        "variablesReference": 0,
    }

    assert editor.move("stepIn")[:2] == [("squared", line("squared")), ("fill", line("call"))]
    assert (editor.evaluate("n"), editor.evaluate("n", frame=1)) == ("70", "100")
    assert editor.move("stepOut")[0] == ("fill", line("call"))
    assert "Value returned = 4900" in editor.printed["console"]
    assert editor.move("next")[0] == ("fill", line("barrier"))
    assert "not known at this stop" in editor.refusal("variables", variablesReference=999)
    variables = editor.children(editor.scope("Locals"))
    squares = editor.children(variables["squares"], start=5, count=2)
    assert {name: each["value"] for name, each in squares.items()} == {"[5]": "4761", "[6]": "4900"}

    editor.break_at({"line": line("store"), "condition": "i == 99"})
    editor.move("continue", "breakpoint")
    sample = editor.children(editor.scope("Locals"))["sample"]
    assert (
        editor.ask("setVariable", variablesReference=sample["variablesReference"], name="id", value="i + 1")["value"]
        == "100"
    )
    assert editor.ends() == 0
    assert editor.printed["stderr"] == "last 100\n"
    assert "no errors" in editor.printed["console"]
    editor.ask("disconnect")


def test_console_takes_expressions_and_commands(editor, tmp_path):
    (tmp_path / "input").write_text("A")
    editor.launch(stopOnEntry=True, cwd=str(tmp_path), stdin="input", options=["--json", "report.json"])
    editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "squared", "condition": "n == 3"}])
    editor.ask("configurationDone")
    assert editor.stops("entry")[0][0] == "fill"
    assert editor.printed["stdout"].endswith(" 65\n")
    assert editor.evaluate("n", "repl") == "100"
    assert editor.evaluate("print/x n", "repl").endswith("= 0x64")
    assert "No variable `c`" in editor.refusal("evaluate", expression="c", context="repl")
    assert "Did you mean `sample`?" in editor.refusal("evaluate", expression="smaple + 1", context="repl")
    assert {"label": "at"} in editor.ask("completions", text="sample.a", column=9)["targets"]

    editor.evaluate("continue", "repl")
    assert editor.stops("breakpoint")[0] == ("squared", line("squared"))
    editor.evaluate("thread 9", "repl")
    editor.stops("goto")
    assert editor.evaluate("n") == "9"

    assert editor.ask("dataBreakpointInfo", name="nothing", frameId=editor.frames[0])["dataId"] is None
    watched = editor.ask("dataBreakpointInfo", name="samples[80].id", frameId=editor.frames[1])["dataId"]
    assert editor.ask("setDataBreakpoints", breakpoints=[{"dataId": watched}])["breakpoints"][0]["verified"]
    editor.move("continue", "data breakpoint")
    assert editor.evaluate("i") == "80"
    assert editor.ends() == 0
    assert json.loads((tmp_path / "report.json").read_text())["findings"] == []


@pytest.mark.parametrize("filters", [["findings"], []])
def test_finding_is_an_exception(editor, filters):
    editor.launch(args=["overflow"])
    editor.ask("setExceptionBreakpoints", filters=filters)
    editor.ask("configurationDone")
    if filters:
        assert editor.stops("exception")[0] == ("fill", line("store"))
        assert editor.evaluate("i") == "100"
        assert editor.ask("exceptionInfo", threadId=editor.stop["threadId"])["exceptionId"] == "out-of-bounds"
        assert editor.ends() == FOUND_ERRORS
    else:
        assert editor.wait(event="exited")["body"]["exitCode"] == FOUND_ERRORS
    assert "error[out-of-bounds]" in editor.printed["console"]


@pytest.mark.parametrize("ending", ["terminate", "signal", "end of input"])
def test_running_kernel_can_be_changed_paused_and_ended(editor, ending):
    editor.launch(args=["endless"])
    editor.break_at({"line": line("loop"), "condition": "*counter == 0 && i == 0"})
    editor.ask("configurationDone")
    editor.wait(event="output")
    assert editor.ask("threads") == {"threads": [{"id": 1, "name": "host"}]}
    editor.break_at({"line": line("loop"), "hitCondition": "5"})
    assert editor.stops("breakpoint")[0] == ("count", line("loop"))
    editor.break_at()
    editor.ask("continue", threadId=editor.stop["threadId"])
    assert "not stopped" in editor.refusal("stackTrace", threadId=1)
    assert editor.move("pause", "pause")[0][0] == "count"
    assert int(editor.evaluate("*counter")) >= 4
    editor.ask("continue", threadId=editor.stop["threadId"])
    if ending == "terminate":
        editor.ask("terminate")
    elif ending == "signal":
        editor.process.send_signal(signal.SIGTERM)
    else:
        editor.process.stdin.close()
    editor.wait(event="terminated")


def test_malformed_messages_get_an_error_and_the_session_goes_on(editor):
    for body, reason in [
        (b"{", "not JSON"),
        (b'"\xff"', "not JSON"),
        (b"[]", "must be a JSON object"),
        (b'{"seq": "1", "type": "request", "command": "threads"}', "a number as"),
        (b'{"seq": 1, "type": "request", "command": "threads", "arguments": 3}', "must be an object"),
        (b"[" * 100_000, "nested more than 64 deep"),
    ]:
        editor.write_body(body)
        assert reason in editor.wait(success=False)["message"]
    for header in [b"Content-Length: -1\r\n\r\n{}", b"Content-Length: 99999999\r\n\r\n", b"hello\n\n", b"x" * 9000]:
        editor.write(header)
        assert "Content-Length: N" in editor.wait(success=False)["message"]
        assert editor.ask("threads")
    assert "does not support" in editor.refusal("attach")
    assert "no program has been launched" in editor.refusal("configurationDone")
    assert "must name a `program`" in editor.refusal("launch")
    assert "`args` is wrong" in editor.refusal("launch", program="x", args="a b")
    assert "no program `missing`" in editor.refusal("launch", program="missing")
    assert "unknown option `--devise`" in editor.refusal("launch", program="true", options=["--devise", "t4"])
    editor.launch()
    assert "`path` is missing" in editor.refusal("setBreakpoints", source={})
    assert "whole number" in editor.break_at({"line": -3})[0]["message"]
    assert "not stopped" in editor.refusal("next", threadId=1)
