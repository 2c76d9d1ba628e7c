import random
import sys
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from lost_cities.cli.main import main


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Loading a bot changes the import path and seeds `random`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    state = random.getstate()
    yield
    random.setstate(state)


@pytest.fixture
def write():
    def write(name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(textwrap.dedent(text))
        return name

    return write


@pytest.fixture
def run():
    def run(*words, code=0):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
