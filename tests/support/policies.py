"""Policy files of known strength, made in an instant, and a worker as a process."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np

from lost_cities_engine import Rules
from lost_cities_engine.policy import features
from lost_cities_engine.policy.file import Metadata, PolicyFile, Stage, shipped
from lost_cities_engine.policy.network import weight_shapes

CLASSIC = (Rules(),)


def strong(tag="", rules=CLASSIC):
    """The shipped weights. Each tag gives another digest."""
    return _file(shipped().policy.weights, tag, rules)


def weak(tag="", rules=CLASSIC):
    """It always takes the first legal action."""
    return _file({name: 0 * value for name, value in shipped().policy.weights.items()}, tag, rules)


def untrained(rules):
    """Small random networks, for any rules."""
    rng, ranks = np.random.default_rng(0), rules.n_ranks
    policy, critic = (
        {
            name: rng.normal(0, 0.1, shape).astype(np.float32)
            for name, shape in weight_shapes(inputs(ranks), outputs(ranks), 32, 2).items()
        }
        for inputs, outputs in (
            (features.policy_inputs, features.policy_outputs),
            (features.critic_inputs, features.critic_outputs),
        )
    )
    return PolicyFile(policy, critic, Metadata((rules,)))


def _file(weights, tag, rules):
    stage = Stage(config={"tag": tag}, workers=1, iterations=1, games=7)
    return PolicyFile(weights, shipped().critic.weights, Metadata(rules, (stage,)))


@contextmanager
def worker(server, log, *options):
    command = [sys.executable, "-m", "lost_cities", "worker", "--data-dir", server.folder]
    with log.open("w") as errors, subprocess.Popen([*command, *options], stderr=errors) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text()
