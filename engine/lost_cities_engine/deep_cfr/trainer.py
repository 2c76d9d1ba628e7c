"""A whole training run: iterations, trials between policies, checkpoints and reports."""

import math
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, Literal

import msgspec

from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.arena.luck import luck_of_moves
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.deep_cfr.config import Config
from lost_cities_engine.deep_cfr.learner import Learner
from lost_cities_engine.deep_cfr.report import Report
from lost_cities_engine.deep_cfr.run_folder import RunFolder, Standing, unpack
from lost_cities_engine.deep_cfr.team import Team, assemble, will_lead
from lost_cities_engine.policy.file import Metadata, PolicyFile, Stage, Weights

TRIALS = 5
TRIAL_SHARE = 0.02  # games in a trial, for each game trained since the last
FEWEST_PAIRS, MOST_PAIRS = 128, 6_000
REPORT_SECONDS = 1.0
CHECKPOINTS = 10  # at the least, and one every CHECKPOINT_SECONDS
CHECKPOINT_SECONDS = 30.0


def train(
    config: Config,
    out: Path,
    folder: Path,
    *,
    start: PolicyFile | None = None,
    workers: int = 1,
    device: str = "cpu",
    on_report: Callable[[Report], object] = lambda report: None,
    stop: Event | None = None,
) -> bool:
    """Train, or resume the run in `folder`, and write its best policy to `out`.

    Setting `stop` saves a checkpoint instead, and makes this return False.
    """
    if start is not None:
        Metadata((*start.metadata.rules, *config.rules))  # checks that its networks fit them
        blocks, *_, width = start.policy.weights["blocks"].shape
        config = msgspec.structs.replace(config, width=width, blocks=blocks)
    joined = assemble(workers, device, partial(_follow, config))
    if not will_lead():
        with joined as team:
            return _follow(config, team, stop)
    with RunFolder.claim(folder) as disk:
        checkpoint = disk.resume(config, start.digest if start else None)
        with joined as team:
            run = _Run(
                config, team, start.to_bytes() if start else b"", checkpoint, disk, on_report
            )
            if not run.carry_on(stop or Event()):
                return False
        run.best.save(out)
        disk.finish()
        run.report("finished")
        return True


def _follow(config: Config, team: Team, stop: Event | None = None) -> bool:
    return _Run(config, team).carry_on(stop or Event())


class _Run:
    """Every rank runs this alike, on totals that they share. Only the leader has the `disk`."""

    def __init__(
        self,
        config: Config,
        team: Team,
        start: bytes = b"",
        checkpoint: bytes = b"",
        disk: RunFolder | None = None,
        on_report: Callable[[Report], object] = lambda report: None,
    ) -> None:
        self._config, self._team, self._disk, self._on_report = config, team, disk, on_report
        start, checkpoint = team.share(start), team.share(checkpoint)
        self._start = PolicyFile.from_bytes(start) if start else None
        self._standing = Standing(config=config, start=self._start.digest if self._start else None)
        tensors = None
        if checkpoint:
            self._standing, tensors = unpack(checkpoint)
        elif self._start and all(map(self._start.covers, config.rules)):
            self._standing.best = start
        self._learner = Learner(
            config, team, self._start, None, self._standing.iterations, self._standing.progress
        )
        if tensors:
            self._learner.load_state_dict(tensors)

    @property
    def best(self) -> PolicyFile:
        return PolicyFile.from_bytes(self._standing.best or b"")

    def carry_on(self, stop: Event) -> bool:
        standing = self._standing
        began = time.monotonic() - standing.seconds
        reported = saved = standing.seconds
        recent: Counter[str] = Counter()
        while standing.progress < 1:
            before = standing.progress
            totals = self._learner.iterate(before)
            stopping = self._count(totals, time.monotonic() - began, stop.is_set())
            recent.update(totals)
            if standing.seconds >= reported + REPORT_SECONDS or standing.progress == 1:
                self._report_play(recent)
                recent, reported = Counter(), standing.seconds
            if before < 1 - self._config.polish <= standing.progress:
                self._try("strategy", self._learner.fit_strategy())
            if int(before * TRIALS) < int(standing.progress * TRIALS):
                self._try("average", self._learner.mean_actor.export())
                standing.games_at_last_trial = standing.games
            due = int(before * CHECKPOINTS) < int(standing.progress * CHECKPOINTS)
            due |= standing.seconds >= saved + CHECKPOINT_SECONDS
            if standing.progress < 1 and (stopping or due):
                if self._disk:
                    self._disk.save(standing, self._learner.state_dict())
                saved = standing.seconds
                if stopping:
                    self.report("stopped")
                    return False
        return True

    def _count(self, totals: Counter[str], seconds: float, stopping: bool) -> bool:
        """Make the totals the whole team's, and go by the leader's clock. Any rank may stop."""
        standing = self._standing
        standing.seconds, stops, *sums = self._team.totals(
            seconds * self._team.leads, stopping, *totals.values()
        )
        for name, total in zip(totals, sums, strict=True):
            totals[name] = round(total)
        standing.games += totals["games"]
        standing.iterations += 1
        standing.progress = self._config.progress(standing.seconds, standing.iterations)
        return stops > 0

    def report(self, event: Any, **fields: Any) -> None:
        if self._disk:
            now = self._standing
            fields = {name: round(v, 2) if type(v) is float else v for name, v in fields.items()}
            report = Report(
                event=event,
                progress=round(now.progress, 4),
                seconds=round(now.seconds, 2),
                iterations=now.iterations,
                games=now.games,
                **fields,
            )
            self._disk.log(report)
            self._on_report(report)

    def _report_play(self, totals: Counter[str]) -> None:
        games = totals["games"] or 1
        self.report(
            "progress",
            turns=totals["turns"] / games,
            handshakes=totals["handshakes"] / games / 2,
            expeditions=totals["expeditions"] / games / 2,
            critic_error=(totals["squared_error"] / totals["decisions"]) ** 0.5,
        )

    def _try(self, candidate: Literal["average", "strategy"], policy: Weights) -> None:
        """Keep a policy only if it does no worse than the best so far, head to head."""
        config, standing = self._config, self._standing
        stage = Stage(
            msgspec.to_builtins(config), self._team.size, standing.iterations, standing.games
        )
        earlier = self._start.metadata.training if self._start else ()
        metadata = Metadata(tuple(dict.fromkeys(config.rules)), (*earlier, stage))
        file = PolicyFile(policy, self._learner.mean_critic.export(), metadata)
        pairs = TRIAL_SHARE * (standing.games - standing.games_at_last_trial)
        pairs = min(max(pairs, FEWEST_PAIRS), MOST_PAIRS)
        margin = self._margin(file, NeuralAgent(self.best), pairs) if standing.best else None
        if kept := margin is None or margin >= 0:
            standing.best = file.to_bytes()
        self.report(
            "trial",
            candidate=candidate,
            against_best=margin,
            against_heuristic=self._margin(file, built_in("heuristic", config.seed), pairs / 4),
            kept=kept,
        )

    def _margin(self, file: PolicyFile, rival: Agent, pairs: float) -> float:
        """Less luck, over paired deals that no other trial uses, split among rules and ranks."""
        config, team = self._config, self._team
        games = 2 * math.ceil(pairs / team.size / len(config.rules))
        total = 0.0
        for turn, rules in enumerate(config.rules):
            seed = hash((config.seed, self._standing.iterations, team.rank, turn))
            for game in play_games(NeuralAgent(file), rival, rules, games, seed=seed):
                luck = sum(luck_of_moves(file.critic, game.state))
                total += game.result.adjusted_margin(game.seat, luck)
        return team.totals(total)[0] / (games * team.size * len(config.rules))
