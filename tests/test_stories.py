"""The commands in docs/stories.md print what the page shows."""

import subprocess

import pytest
from harness import PATIENCE, TESTS, WARPSAN, fits, nvcc, transcript

ROOT = TESTS.parent
STORIES = dict(story.split("\n", 1) for story in (ROOT / "docs/stories.md").read_text().split("\n## ")[1:])


def test_page_has_five_stories_with_commands():
    assert [len(list(transcript(story))) >= 2 for story in STORIES.values()] == [True] * 5


@pytest.mark.parametrize("title", STORIES)
def test_story(title, tmp_path):
    app = tmp_path / "app"
    for (tool, *words), shown in transcript(STORIES[title]):
        if tool == "nvcc":
            assert words[-2:] == ["-o", "app"]
            app.unlink(missing_ok=True)
            app.symlink_to(nvcc(*words[:-3], ROOT / words[-3]))
            continue
        assert tool == "warpsan"
        command = [WARPSAN, *(app if word == "./app" else word for word in words)]
        # Off a terminal, a trace does not keep step with the program's own output.
        errors = subprocess.PIPE if "--trace" in words else subprocess.STDOUT
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
        result = subprocess.run(command, cwd=ROOT, text=True, timeout=PATIENCE, **streams)
        output = result.stderr or result.stdout
        assert fits(shown, output.replace(str(app), "./app")), output
