"""Training jobs as the operator sees them: submitting, following and cancelling."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence

from msgspec.structs import replace

from lost_cities.matches.policies import Policies
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.jobs import Job, JobStore, State, Terms
from lost_cities_engine import PRESETS, InputError, Rules
from lost_cities_engine.deep_cfr.config import Config
from lost_cities_engine.deep_cfr.report import Report
from lost_cities_engine.policy.file import Metadata

LISTED_JOBS = 100
OPEN_JOBS = 1_000
JOB_WORKERS = 256
_WATCH_SECONDS = 0.25


class Jobs:
    def __init__(self, store: JobStore, policies: Policies) -> None:
        self.store, self._policies = store, policies

    async def submit(
        self,
        name: str,
        *,
        minutes: float | None = None,
        iterations: int | None = None,
        rules: Sequence[Rules] = (),
        start: str | None = None,
        workers: int = 1,
        seed: int | None = None,
    ) -> Job:
        """`start` is a policy to go on from: "" for none, and by default the current version."""
        await self._policies.check_name(name)
        if not 1 <= workers <= JOB_WORKERS:
            raise InputError(f"a job has 1 to {JOB_WORKERS} workers")
        if len(await self.store.open_ids()) >= OPEN_JOBS:
            raise RefusalError(Why.OVER_LIMIT, f"{OPEN_JOBS} jobs are waiting already")
        lineage = await self._policies.lineage(name)
        current = first = lineage.get(lineage.current)
        label = lineage.label(current) if current else ""
        if start is not None:
            family, first = await self._policies.find(start) if start else (lineage, None)
            label = family.label(first) if first else ""
        model = current or first
        covered = tuple(dict.fromkeys(rules or (model.rules if model else PRESETS.values())))
        if current and (lost := [one.name for one in current.rules if one not in covered]):
            raise InputError(
                f"{lineage.label(current)} also plays {'; '.join(lost)}, so its successor must"
            )
        if first:
            Metadata((*first.rules, *covered))  # checks that its networks fit these rules
        seed = secrets.randbelow(10**9) if seed is None else seed
        Config.checked(
            {"minutes": minutes, "iterations": iterations, "rules": covered, "seed": seed}
        )
        terms = Terms(
            name=name,
            minutes=minutes,
            iterations=iterations,
            rules=covered,
            workers=workers,
            seed=seed,
            start=label,
            start_digest=first.digest if first else "",
        )
        (job,) = await self._as_shown([await self.store.add(terms)])
        return job

    async def get(self, job_id: int) -> Job:
        for job in await self._as_shown(await self.store.load([job_id])):
            return job
        raise RefusalError(Why.NOT_FOUND, f"there is no job {job_id}")

    async def latest(self, count: int = LISTED_JOBS) -> list[Job]:
        """Newest first."""
        return await self._as_shown(await self.store.latest(count))

    async def curve(self, job_id: int) -> list[Report]:
        """Every trial, and at most a few hundred progress reports, in order."""
        return await self.store.curve(job_id)

    async def watch(self, job_id: int) -> AsyncIterator[Job]:
        """The job now and after each change, until it has ended."""
        shown = None
        while not (shown and shown.ended):
            if (job := await self.get(job_id)) != shown:
                yield (shown := job)
            else:
                await asyncio.sleep(_WATCH_SECONDS)

    async def cancel(self, job_id: int) -> Job:
        def change(job: Job, _: float) -> Job:
            if job.ended and job.state is not State.CANCELLED:
                raise RefusalError(Why.WRONG_STATE, f"job {job_id} has ended: {job.detail}")
            if job.passed:
                raise RefusalError(Why.WRONG_STATE, f"job {job_id} is being registered")
            return replace(job, state=State.CANCELLED, detail="cancelled by the operator")

        await self.get(job_id)
        return await self.store.revise(job_id, change)

    async def policy_file(self, job_id: int) -> bytes:
        job = await self.get(job_id)
        if not job.candidate:
            raise RefusalError(Why.WRONG_STATE, f"job {job_id} has not finished training")
        return await self._policies.store.file(job.candidate)

    async def _as_shown(self, jobs: list[Job]) -> list[Job]:
        """Without the claims, and as queued again where a claim has lapsed."""
        now, workers = await self.store.now(), await self.store.workers()
        waiting = "waiting for a worker" + ("" if workers else "; none is running")
        return [
            replace(job, claim="", claimed_until=0)
            if job.ended or job.claimed_until > now
            else replace(job, claim="", claimed_until=0, state=State.QUEUED, detail=waiting)
            for job in jobs
        ]
