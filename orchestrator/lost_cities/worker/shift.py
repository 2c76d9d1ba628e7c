"""One worker's time on one job: training, the gate and registration, from wherever it had got."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import structlog
from redis.exceptions import RedisError

from lost_cities.store.jobs import GateMatch, JobStore, State
from lost_cities.store.policies import Lineage, PolicyStore
from lost_cities.worker.claim import Claim
from lost_cities.worker.gate import play_gate
from lost_cities.worker.trainer import Trainer
from lost_cities_engine import InputError
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.deep_cfr.report import Report
from lost_cities_engine.policy.file import PolicyFile

log = structlog.get_logger()

_Result = TypeVar("_Result")

_POLL_SECONDS = 0.25
_CHECKPOINT_SECONDS = 30  # the least between two copies to Redis, which writes each to its disk
_STOP_SECONDS = 15  # for the trainer to save a checkpoint when the worker is told to stop
_CURVE_POINTS = 200
_DETAIL_LENGTH = 300


class Shift:
    def __init__(
        self, claim: Claim, jobs: JobStore, policies: PolicyStore, stop: asyncio.Event
    ) -> None:
        self._claim, self._jobs, self._policies, self._stop = claim, jobs, policies, stop
        self._id, self._terms = claim.job.id, claim.job.terms
        self._origin = f"job {self._id}"
        self._curve: list[Report] = []

    async def run(self) -> None:
        """Returns once the job has ended or been handed back. Raises ClaimLostError."""
        try:
            if not self._claim.job.candidate:
                await self._train()
            if self._claim.job.candidate:
                await self._gate()
        except InputError as error:
            await self._update(state=State.FAILED, detail=str(error)[:_DETAIL_LENGTH])

    async def _train(self) -> None:
        with (
            TemporaryDirectory(prefix="lost-cities-job-", ignore_cleanup_errors=True) as folder,
            closing(Trainer(self._terms, Path(folder))) as trainer,
        ):
            await self._patiently(partial(self._restore, trainer))
            trainer.launch()
            await self._follow(trainer)
            if trainer.exit_code == 0:
                file = PolicyFile.load(trainer.policy)
                await self._patiently(partial(self._policies.keep, file.digest, file.to_bytes()))
                await self._update(state=State.GATING, candidate=file.digest, deaths=0)
            elif self._stop.is_set() or _was_killed(trainer):
                await self._patiently(partial(self._save_checkpoint, trainer))
                await self._patiently(partial(self._claim.hand_back, died=not self._stop.is_set()))
            else:
                log.error("the trainer failed", job=self._id, stderr=trainer.errors()[-4000:])
                cause = trainer.errors().rpartition("\n")[2].removeprefix("Error: ")
                raise InputError(f"the trainer failed: {cause}")

    async def _restore(self, trainer: Trainer) -> None:
        self._curve = await self._jobs.curve(self._id)
        if self._terms.start:
            trainer.start.write_bytes(await self._policies.file(self._terms.start_digest))
        if saved := [piece async for piece in self._jobs.checkpoint(self._id)]:
            trainer.checkpoint.write_bytes(b"".join(saved))
            log.info("resuming from a checkpoint", job=self._id)

    async def _follow(self, trainer: Trainer) -> None:
        """Until the trainer exits, or has had its time to stop."""
        next_checkpoint = 0.0
        while trainer.exit_code is None and not self._stop.is_set():
            await asyncio.sleep(_POLL_SECONDS)
            await self._report(trainer)
            if time.monotonic() > next_checkpoint and trainer.has_new_checkpoint():
                await self._patiently(partial(self._save_checkpoint, trainer))
                next_checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
        trainer.interrupt()
        for _ in range(round(_STOP_SECONDS / _POLL_SECONDS)):
            if trainer.exit_code is None:
                await asyncio.sleep(_POLL_SECONDS)
        await self._report(trainer)

    async def _report(self, trainer: Trainer) -> None:
        if reports := trainer.new_reports():
            before, latest = self._curve, reports[-1]
            for report in reports:
                self._curve = extended_curve(self._curve, report)
            curve = None if self._curve == before else self._curve
            await self._update(progress=latest.progress, games=latest.games, curve=curve)

    async def _save_checkpoint(self, trainer: Trainer) -> None:
        if trainer.has_new_checkpoint():
            draft = await self._jobs.draft_checkpoint(self._id, trainer.checkpoint_pieces())
            await self._update(draft=draft, deaths=0)

    async def _gate(self) -> None:
        """Played again if the current version changes meanwhile, so none is replaced unbeaten."""
        file = await self._load(self._claim.job.candidate)
        lineage = await self._patiently(partial(self._policies.lineage, self._terms.name))
        while not (made := [one for one in lineage.versions if one.origin == self._origin]):
            if self._stop.is_set():
                return await self._patiently(self._claim.hand_back)
            await self._update(gate=())
            current, rival = lineage.get(lineage.current), None
            if current:
                rival = NeuralAgent(await self._load(current.digest), lineage.label(current))
            gate = await asyncio.to_thread(play_gate, file, rival)
            if lost := [match for match in gate if not match.passed]:
                return await self._update(gate=gate, state=State.REJECTED, detail=_lost(lost[0]))
            await self._update(gate=gate)  # from here on, the job cannot be cancelled
            change = partial(self._registered, file, lineage.current)
            lineage = await self._patiently(partial(self._policies.revise, lineage.name, change))
        detail = f"registered as {lineage.label(made[0])}"
        return await self._update(state=State.REGISTERED, version=made[0].number, detail=detail)

    def _registered(self, file: PolicyFile, beaten: int, lineage: Lineage) -> Lineage:
        done = any(version.origin == self._origin for version in lineage.versions)
        return (
            lineage if done or lineage.current != beaten else lineage.extended(file, self._origin)
        )

    async def _load(self, digest: str) -> PolicyFile:
        return PolicyFile.from_bytes(await self._patiently(partial(self._policies.file, digest)))

    async def _update(self, **fields: Any) -> None:
        await self._patiently(partial(self._claim.update, **fields))

    async def _patiently(self, call: Callable[[], Awaitable[_Result]]) -> _Result:
        """Repeat through an outage of Redis, in which the trainer carries on."""
        while not self._stop.is_set():
            with suppress(RedisError):
                return await call()
            await asyncio.sleep(_POLL_SECONDS)
        return await call()


def extended_curve(curve: list[Report], report: Report) -> list[Report]:
    """Thinned as it grows. A run that resumes replaces what came after its checkpoint."""
    if report.event not in ("progress", "trial"):
        return curve
    kept = [
        point
        for point in curve
        if point.iterations < report.iterations
        or (point.iterations == report.iterations and _kind(point) != _kind(report))
    ]
    last = max((point.progress for point in kept if point.event == "progress"), default=-1)
    crowded = report.event == "progress" and report.progress < last + 1 / _CURVE_POINTS
    return kept if crowded else [*kept, report]


def _kind(report: Report) -> tuple[str, str | None]:
    return report.event, report.candidate


def _was_killed(trainer: Trainer) -> bool:
    """By a signal, which is no verdict on the job: the system may have been short of memory."""
    return trainer.exit_code is None or not 0 <= trainer.exit_code < 128


def _lost(match: GateMatch) -> str:
    margin = f"{match.mean_margin:+.1f} ± {match.margin_error:.1f} points a game"
    return f"not shown to be better than {match.opponent}: {margin}"
