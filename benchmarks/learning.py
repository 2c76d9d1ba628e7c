"""Serving a policy, the traversal, training's throughput, and convergence on a small game."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from benchmarks.figure import Figure, per_cpu_second
from lost_cities_engine import PRESETS, Rules
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.deep_cfr.best_response import GameTree
from lost_cities_engine.deep_cfr.config import Config
from lost_cities_engine.deep_cfr.learner import DECISIONS, Learner
from lost_cities_engine.deep_cfr.networks import Network, fresh_weights
from lost_cities_engine.deep_cfr.team import Team
from lost_cities_engine.deep_cfr.traversal import Traversal
from lost_cities_engine.policy.file import Metadata, PolicyFile, shipped
from lost_cities_engine.policy.network import Policy

SMALL = Rules(n_colors=1, n_ranks=5, n_handshakes=1, hand_size=1, expedition_penalty=-4)


def serving() -> Iterator[Figure]:
    agent = NeuralAgent(shipped())
    for name, rules in PRESETS.items():
        games = [game.state for game in play_games(agent, agent, rules, 4, seed=0)]
        states = [game.at(version) for game in games for version in range(game.version)]
        views = [state.view(state.current_player) for state in states]
        for label, work, most in (
            ("A decision alone", lambda v=views: len(list(map(agent, v))), 50),
            ("A decision in a batch", lambda v=views: len(agent.decide(v)), 15),
            ("A critic's value", lambda s=states: len(shipped().critic.values(s)), None),
        ):
            yield Figure(f"{label}, {name}", 1e6 / per_cpu_second(work, 0.3), "µs", most=most)


def traversal_alone() -> Figure:
    """With the shipped policy's outputs, worked out beforehand on a twin of the same seed."""
    new_traversal = partial(Traversal, Rules(), 256, DECISIONS, seed=0)
    actor, twin, outputs = Network(shipped().policy.weights), new_traversal(), []
    for _ in range(8):
        twin.restart_record()
        outputs.append(iteration := list[Any]())
        for _ in range(DECISIONS):
            iteration.append(actor(torch.from_numpy(twin.features)).numpy(force=True))
            twin.advance(iteration[-1], 0.05, 0)

    def replay() -> int:
        traversal = new_traversal()
        for iteration in outputs:
            traversal.restart_record()
            for step in iteration:
                traversal.advance(step, 0.05, 0)
        return len(outputs) * DECISIONS * traversal.n_games

    rate = per_cpu_second(replay) / 1e6
    return Figure("Traversal without the networks", rate, "M decisions/s", least=1)


def share_in_networks(name: str, config: Config, start: PolicyFile | None) -> Iterator[Figure]:
    """Forward passes, backward passes and the optimizer's steps, by the CPU clock."""
    learner, inside = Learner(config, Team(), start), 0.0

    def timed(function: Any) -> Any:
        def wrapped(*arguments: Any) -> Any:
            nonlocal inside
            inside -= time.thread_time()
            result = function(*arguments)
            inside += time.thread_time()
            return result

        return wrapped

    for owner, method in (
        (learner.actor, "forward"),
        (learner.critic, "forward"),
        (learner, "_descend"),
    ):
        setattr(owner, method, timed(getattr(owner, method)))
    learner.iterate(0.5)
    inside, began = 0.0, time.thread_time()
    for _ in range(5):
        learner.iterate(0.5)
    spent = time.thread_time() - began
    yield Figure(f"Training, {name}", 5 * config.games * DECISIONS / spent, "decisions/s")
    yield Figure(f"CPU time inside the networks, {name}", 100 * inside / spent, "%", least=85)


def workers_at_work(workers: int) -> tuple[float, float]:
    """Games a second through the command, start-up aside, and a bound on its memory in GB."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lost_cities", "train", "--json", "--from=deep-cfr"]
        command += ["--minutes=0.15", "--set=games=256", f"--workers={workers}"]
        with Path(folder, "reports").open("w+") as reports:
            child = subprocess.Popen([*command, f"--out={folder}/policy"], stdout=reports)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            reports.seek(0)
            first, *_, last = map(json.loads, reports)
    rate = (last["games"] - first["games"]) / (last["seconds"] - first["seconds"])
    return rate, workers * usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def convergence() -> Iterator[Figure]:
    tree = GameTree(SMALL)
    start = PolicyFile(*fresh_weights(SMALL, 32, 1, seed=0), Metadata((SMALL,)))
    label = "Exact exploitability on six cards"
    yield Figure(f"{label}, uniform", tree.exploitability(start.policy.probabilities), "points")
    for length in (10, 40, 160):
        config = Config(rules=(SMALL,), iterations=length, polish=0, games=64, exploration=0.1)
        learner = Learner(config, Team(), start)
        for progress in np.arange(length) / length:
            learner.iterate(progress)
        gap = tree.exploitability(Policy(learner.fit_strategy(), [SMALL]).probabilities)
        yield Figure(f"{label}, {length} iterations", gap, "points")


def run() -> Iterator[Figure]:
    torch.set_num_threads(1)
    yield from serving()
    yield traversal_alone()
    yield from share_in_networks("default size", Config(rules=(Rules(),), minutes=1), None)
    large = Config(rules=(Rules(),), minutes=1, games=1024)
    yield from share_in_networks("shipped size", large, shipped())
    (one, _), (two, memory) = workers_at_work(1), workers_at_work(2)
    yield Figure("Games of two workers over one's", two / one, "x", least=1.7)
    yield Figure("Memory of two workers", memory, "GB", most=4)
    yield from convergence()
