"""Real workers, training for a few seconds."""

import json
import os
import subprocess
import sys
import zlib
from pathlib import Path

import psutil
import pytest

from lost_cities.sdk.connection import connect
from lost_cities.v1 import training_pb2 as pb
from lost_cities.v1.lost_cities_pb2 import NewGameRequest
from lost_cities.v1.lost_cities_pb2_grpc import LostCitiesStub
from lost_cities.v1.training_pb2_grpc import JobsStub
from tests.support.policies import worker
from tests.support.servers import cli, redis_of
from tests.support.waiting import TRAINING_SECONDS, have_ended, wait_until

pytest.importorskip("torch")
pytestmark = pytest.mark.timeout(900)  # at low priority, on a machine that may be busy

CHECKPOINT = "lc:job:1:checkpoint"


def job_of(server):
    with connect(server.address, server.operator_token) as channel:
        return JobsStub(channel).GetJob(pb.JobRef(job_id=1))


def wait_for_end(server):
    with connect(server.address, server.operator_token) as channel:
        return list(JobsStub(channel).WatchJob(pb.JobRef(job_id=1)))[-1]


def family_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def test_a_job_outlives_its_worker_and_becomes_an_opponent(own_server, tmp_path):
    # Work that is fixed and seeded, so that how well it learns does not depend on the machine.
    terms = ("--iterations", 50, "--seed", 1, "--rules", "classic")
    submitted = cli("job", "submit", "learner", *terms, server=own_server)
    assert "waiting for a worker; none is running" in submitted.stdout
    with worker(own_server, tmp_path / "first.log", "--lease", "2") as first:
        wait_until(lambda: redis_of(own_server).exists(CHECKPOINT), seconds=TRAINING_SECONDS)
        family = family_of(first)
        (option,) = (
            word
            for word in psutil.Process(first.pid).children()[0].cmdline()
            if word.startswith("--run-dir=")
        )
        first.kill()
        wait_until(lambda: have_ended(family))
        assert not Path(option.partition("=")[2]).exists()
    with worker(own_server, tmp_path / "second.log"):
        assert wait_for_end(own_server).state == pb.JOB_STATE_REGISTERED
    assert "resuming from a checkpoint" in (tmp_path / "second.log").read_text()
    assert not redis_of(own_server).exists(CHECKPOINT)

    job = json.loads(cli("job", "watch", 1, "--json", server=own_server).stdout)
    assert (job["registered"], job["version"], job["progress"]) == (True, 1, 1)
    assert [match["opponent"] for match in job["gate"]] == ["random", "discard-only"]
    games = [point["games"] for point in job["curve"]]
    assert games == sorted(games) and games[-1] == job["games"]
    with connect(own_server.address) as channel:
        request = NewGameRequest(session_id="s", opponent="learner", seat=1)
        seen = LostCitiesStub(channel).NewGame(request)
    assert (seen.opponent, seen.state_version) == ("learner@1", 2)
    match = cli("match", "learner", "random", "--games", 40, "--json", server=own_server)
    assert json.loads(match.stdout)["mean_margin"] > 0


def test_a_stopped_worker_hands_back_a_checkpoint_that_the_next_one_reads(own_server, tmp_path):
    cli("job", "submit", "long", "--minutes", 600, "--from", "deep-cfr", server=own_server)
    with worker(own_server, tmp_path / "first.log", "--lease", "3600") as first:
        wait_until(lambda: job_of(own_server).curve, seconds=TRAINING_SECONDS)
        assert {one.nice() for one in family_of(first)} == {min(19, os.nice(0) + 10)}
    assert first.returncode == 0
    assert job_of(own_server).state == pb.JOB_STATE_QUEUED
    redis_of(own_server).lset(CHECKPOINT, 0, zlib.compress(b"damaged"))
    with worker(own_server, tmp_path / "second.log"):
        wait_for_end(own_server)
    done = cli("job", "watch", 1, server=own_server, check=False)
    assert done.returncode == 3
    assert "failed" in done.stdout and "checkpoint is corrupt" in done.stdout


def test_a_worker_is_healthy_rides_out_a_restart_and_obeys_a_cancel(own_server, tmp_path):
    def healthy():
        return not cli("worker", "--check", "--data-dir", own_server.folder, check=False).returncode

    assert not healthy()
    with worker(own_server, tmp_path / "worker.log") as process:
        cli("job", "submit", "long", "--minutes", 600, server=own_server)
        wait_until(lambda: len(family_of(process)) > 1, seconds=TRAINING_SECONDS)
        family = family_of(process)
        command = [sys.executable, "-m", "lost_cities", "job", "watch", "1", "--json"]
        command += ["--server", own_server.address, f"--token={own_server.operator_token}"]
        watcher = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert b"training" in watcher.stderr.readline()
        own_server.kill()
        own_server.start()
        wait_until(healthy)
        assert not have_ended(family)
        cli("job", "cancel", 1, server=own_server)
        wait_until(lambda: have_ended(family))
        assert process.poll() is None
        assert json.loads(watcher.communicate()[0])["state"] == "cancelled"
        assert watcher.returncode == 3
    assert not healthy()
    assert "cancelled" in cli("job", "list", server=own_server).stdout
