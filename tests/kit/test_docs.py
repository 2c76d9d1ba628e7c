"""Runs a page's examples in order, in an empty folder.

A block whose first line is a comment with a file name is saved as that file. Any other `python`
or `sh` block is run, and must succeed.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RUNNERS = {"python": [sys.executable, "-c"], "sh": ["sh", "-ec"]}


@pytest.mark.parametrize("page", ["bots.md", "statistics.md"])
def test_examples(page):
    Path("examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    text, ran = (ROOT / "docs" / page).read_text(), 0
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if named := re.match(r"(?:#|//) (\w+\.\w+)\n", code):
            Path(named[1]).write_text(code)
        elif language in RUNNERS:
            done = subprocess.run(
                [*RUNNERS[language], code],
                capture_output=True,
                text=True,
                env={**os.environ, "PATH": path},
            )
            assert done.returncode == 0, code + done.stdout + done.stderr
            assert "Forfeit:" not in done.stderr, code + done.stderr
            ran += 1
    assert ran
