"""A trained best response. What it wins is a lower bound on a policy's exploitability."""

import time
from collections.abc import Callable

import msgspec

from lost_cities_engine.deep_cfr.config import Config
from lost_cities_engine.deep_cfr.learner import Learner
from lost_cities_engine.deep_cfr.team import assemble
from lost_cities_engine.policy.file import Metadata, PolicyFile, Stage


def train_responder(
    target: PolicyFile,
    config: Config,
    start: PolicyFile,
    device: str = "cpu",
    on_progress: Callable[[float], object] = lambda progress: None,
) -> PolicyFile:
    """Go on from `start`, against the target as it is served: always its likeliest action."""
    with assemble(1, device, lambda team: None) as team:
        learner = Learner(config, team, start, rival=target)
        began, progress, games = time.monotonic(), 0.0, 0
        while progress < 1:
            games += learner.iterate(progress)["games"]
            progress = config.progress(time.monotonic() - began, learner.iteration)
            on_progress(progress)
    settings = msgspec.to_builtins(config) | {"responds_to": target.digest}
    stages = (*start.metadata.training, Stage(settings, 1, learner.iteration, games))
    return PolicyFile(
        learner.mean_actor.export(), learner.mean_critic.export(), Metadata(config.rules, stages)
    )
