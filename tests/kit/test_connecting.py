"""The pages whose examples need a server, and the pytest fixture."""

import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.kit import test_docs


@pytest.fixture
def as_operator(own_server, monkeypatch):
    monkeypatch.setenv("LOST_CITIES_SERVER", own_server.address)
    monkeypatch.setenv("LOST_CITIES_TOKEN", own_server.operator_token)


@pytest.mark.skipif(
    not all(map(shutil.which, ("node", "npm", "grpcurl"))), reason="needs node, npm and grpcurl"
)
def test_connecting_examples(as_operator):
    test_docs.test_examples("connecting.md")


def test_policies_examples(as_operator):
    test_docs.test_examples("policies.md")


def test_the_fixture_stops_its_server_and_redis_after_a_failure(write):
    write(
        "test_user.py",
        """
        import pathlib, psutil, sys

        def test_no_cost_until_used():
            assert "grpc" not in sys.modules

        def test_fails(lost_cities_server):
            server = psutil.Process(lost_cities_server.pid)
            family = [server, *server.children(recursive=True)]
            kept = [p.pid for p in family if p is server or p.name().endswith("-server")]
            pathlib.Path("pids").write_text(" ".join(map(str, kept)))
            raise RuntimeError
        """,
    )
    command = [sys.executable, "-m", "pytest", "test_user.py", "--basetemp", "temp"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "1 failed, 1 passed" in done.stdout
    pids = list(map(int, Path("pids").read_text().split()))
    assert len(pids) == 2
    assert not any(map(psutil.pid_exists, pids))
