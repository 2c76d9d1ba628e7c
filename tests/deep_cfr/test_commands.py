"""`train` and `exploit`, as their users run them."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from click.testing import CliRunner

from lost_cities.cli.main import main
from lost_cities_engine import Rules
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.arena.statistics import summarize
from lost_cities_engine.deep_cfr.run_folder import RunFolder
from lost_cities_engine.policy.file import PolicyFile, shipped
from tests.support.waiting import TRAINING_SECONDS, wait_until

TINY = [
    "--rules=n_colors=2,n_ranks=4,hand_size=3,expedition_penalty=-5",
    *("--set=width=16", "--set=blocks=1", "--set=games=8", "--set=reservoir=500"),
]
TRAIN = ["-m", "lost_cities", "train", "--json"]


def invoke(*words, code=0):
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    assert result.exit_code == code, result.output
    return result


def train(out, *words):
    lines = invoke("train", "--json", "--out", out, *words).stdout.splitlines()
    return [json.loads(line) for line in lines]


@contextmanager
def running(out, *words):
    """A run in its own process group, from its first checkpoint on."""
    command = [sys.executable, *TRAIN, f"--out={out}", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, process_group=0, text=True, **pipes) as process:

        def has_checkpoint():
            assert process.poll() is None, process.stderr.read()
            return (out.with_suffix(".run") / "checkpoint.safetensors").exists()

        try:
            wait_until(has_checkpoint, seconds=TRAINING_SECONDS)
            yield process
        finally:
            process.kill()


def test_a_few_seconds_of_training_beat_the_baselines(tmp_path):
    out = tmp_path / "new folder" / "policy"
    reports = train(out, "--iterations=100", "--rules=classic", "--set=games=64", "--set=width=32")
    file, folder = PolicyFile.load(out), out.with_suffix(".run")
    for rival, least in (("random", 40), ("discard-only", 5)):
        games = play_games(NeuralAgent(file), built_in(rival, 0), Rules(), 200, seed=0)
        assert summarize(games).mean_margin > least
    trials = [report for report in reports if report["event"] == "trial"]
    assert {trial["candidate"] for trial in trials} == {"average", "strategy"}
    assert trials[-1]["against_heuristic"] > trials[0]["against_heuristic"] + 20
    [stage] = file.metadata.training
    assert stage.iterations == [trial for trial in trials if trial["kept"]][-1]["iterations"]
    assert stage.config["width"] == 32
    assert (reports[-1]["event"], reports[-1]["progress"]) == ("finished", 1)
    assert list(map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())) == reports
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert not (folder / "checkpoint.safetensors").exists()


def test_a_seeded_run_repeats_to_the_byte(tmp_path):
    files = []
    for seed in (1, 1, 2):
        train(tmp_path / "policy", *TINY, "--iterations=3", f"--seed={seed}")
        files.append(PolicyFile.load(tmp_path / "policy"))
    assert files[0].to_bytes() == files[1].to_bytes()
    assert (files[0].policy.weights["input"] != files[2].policy.weights["input"]).any()


def test_a_run_that_only_does_harm_ships_the_policy_that_it_started_from(tmp_path):
    harm = ("--set=learning_rate=0.05,0.05", "--set=games=8", "--rules=classic")
    reports = train(tmp_path / "policy", "--from=deep-cfr", "--iterations=1", *harm)
    assert [report["kept"] for report in reports if report["event"] == "trial"] == [False]
    assert PolicyFile.load(tmp_path / "policy").digest == shipped().digest


def test_a_policy_can_be_taught_other_rules(tmp_path):
    words = ("--from=deep-cfr", "--rules=n_colors=3", "--minutes=0.0001", "--set=games=8")
    train(tmp_path / "policy", *words)
    metadata = PolicyFile.load(tmp_path / "policy").metadata
    assert metadata.rules == (Rules(n_colors=3),)
    assert metadata.training[:-1] == shipped().metadata.training


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_an_ended_run_of_two_workers_leaves_no_process_and_resumes(tmp_path, how):
    out, words = tmp_path / "policy", [*TINY, "--iterations=40"]
    with running(out, *words, "--workers=2") as process:
        followers = psutil.Process(process.pid).children()
        (os.kill if how == signal.SIGKILL else os.killpg)(process.pid, how)
        _, errors = process.communicate()  # returns once no process holds the pipes
    assert followers
    assert "Traceback" not in errors
    assert process.returncode == (130 if how == signal.SIGTERM else -how)
    assert not out.exists()

    refusal = invoke("train", "--out", out, *words, "--seed=9", code=1).output
    assert "unfinished run with another seed" in refusal
    reports = train(out, *words)
    assert reports[0]["iterations"] > 4
    lines = (out.with_suffix(".run") / "metrics.jsonl").read_text().splitlines()
    trials = [r["iterations"] for r in map(json.loads, lines) if r.get("candidate") == "average"]
    assert trials == [8, 16, 24, 32, 40]
    assert PolicyFile.load(out).metadata.training[-1].games > 0


def test_two_ranks_under_torchrun_make_the_same_policy_as_two_workers(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    words = [*TINY, "--iterations=4"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(
        [sys.executable, *torchrun, f"--master-port={port}", *TRAIN, *words, f"--out={tmp_path}/a"],
        env=os.environ | loopback,
        check=True,
    )
    both = train(tmp_path / "b", *words, "--workers=2")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert both[-1]["games"] > 1.5 * train(tmp_path / "c", *words)[-1]["games"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--minutes=0"], "> 0.0 - at `$.minutes`"),
        (["--minutes=nan"], "$.minutes"),
        (["--minutes=1", "--iterations=1"], "either minutes or iterations"),
        (["--set=widht=32"], "unknown field `widht`"),
        (["--set=width=50"], "multiple of 16"),
        (["--rules=classic", "--rules=n_ranks=5"], "may differ only in"),
        (["--from=deep-cfr", "--rules=n_ranks=5"], "may differ only in"),
        (["--from=deep-cfr", "--set=width=32"], "keeps that policy's width"),
        (["--from=absent"], "cannot read the policy file absent"),
    ],
)
def test_a_bad_command_names_its_fault(tmp_path, words, cause):
    assert cause in invoke("train", "--out", tmp_path / "policy", *words, code=1).output


def test_a_folder_in_use_or_with_a_spoiled_checkpoint_is_refused(tmp_path):
    words = ("train", "--out", tmp_path / "policy", "--run-dir", tmp_path)
    with RunFolder.claim(tmp_path):
        assert "another run is using" in invoke(*words, code=1).output
    (tmp_path / "checkpoint.safetensors").write_bytes(b"half a file")
    assert "checkpoint is corrupt" in invoke(*words, code=1).output


def test_exploit_reports_a_margin_and_saves_the_responder(tmp_path):
    words = ("deep-cfr", "--iterations=2", "--set=games=8", "--games=20", "--json")
    result = json.loads(invoke("exploit", *words, "--out", tmp_path / "responder").stdout)
    assert (result["games"], result["rules"]) == (20, "classic")
    assert abs(result["mean_margin"]) < 30
    stage = PolicyFile.load(tmp_path / "responder").metadata.training[-1]
    assert stage.config["responds_to"] == shipped().digest
    refusal = invoke("exploit", "deep-cfr", "--rules=n_colors=3", code=1).output
    assert "not trained for the rules n_colors=3" in refusal
