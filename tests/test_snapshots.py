"""Whole reports, as users see them. snapshots/NAME.txt holds the report on the buggy build of the case NAME."""

import re

import pytest
from harness import CASES, TESTS


@pytest.mark.parametrize("snapshot", sorted((TESTS / "snapshots").glob("*.txt")), ids=lambda path: path.stem)
def test_report(snapshot, request):
    report = re.sub(r"0x[0-9a-f]{9,}", "0xADDRESS", CASES[snapshot.stem].run("bug").stderr)
    if request.config.getoption("--update-snapshots"):
        snapshot.write_text(report)
    assert report == snapshot.read_text()
