"""What users stored with any release still opens, whole."""

import json
from pathlib import Path

import pytest

from lost_cities.sdk.local_server import LocalServer
from tests.formats.readings import read_files, read_server
from tests.support.servers import cli

pytestmark = pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("v*")), ids=lambda folder: folder.name
)


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def test_files_read_as_they_did(folder):
    assert read_files(folder) == expected(folder)["files"]


async def test_a_backup_serves_as_it_did(folder, tmp_path):
    cli("restore", folder / "arena.rdb", "--data-dir", tmp_path)
    with LocalServer(tmp_path) as server:
        assert await read_server(server, expected(folder)["token"]) == expected(folder)["server"]
