"""A worker's hold on a job. It lapses unless renewed, and then another worker may take the job."""

import secrets
from typing import Any, Self

from msgspec.structs import replace

from lost_cities.store.jobs import ClaimLostError, Job, JobStore, State
from lost_cities_engine.deep_cfr.report import Report

MOST_DEATHS = 3  # then it is taken to be the job that kills its workers


class _TakenError(Exception):
    pass


class Claim:
    def __init__(self, store: JobStore, job: Job, seconds: float) -> None:
        self.job = job  # as last written
        self._store, self._token, self._seconds = store, job.claim, seconds

    @classmethod
    async def take_next(cls, store: JobStore, worker: str, seconds: float) -> Self | None:
        """The oldest job that nobody holds."""
        token = secrets.token_hex(8)

        def take(job: Job, now: float) -> Job:
            if job.claim == token:
                return job
            if job.ended or job.claimed_until > now:
                raise _TakenError
            deaths = job.deaths + bool(job.claim)
            if deaths >= MOST_DEATHS:
                detail = f"it was killed {deaths} times with no new checkpoint; is memory short?"
                return replace(job, state=State.FAILED, detail=detail)
            state = State.GATING if job.candidate else State.TRAINING
            job = replace(job, state=state, detail="", deaths=deaths)
            return replace(job, worker=worker, claim=token, claimed_until=now + seconds)

        now = await store.now()
        for waiting in await store.load(await store.open_ids()):
            if waiting.claimed_until <= now:
                try:
                    job = await store.revise(waiting.id, take)
                except _TakenError:
                    continue
                if not job.ended:
                    return cls(store, job, seconds)
        return None

    async def update(
        self, *, curve: list[Report] | None = None, draft: str = "", **fields: Any
    ) -> None:
        """Renew the claim and set the job's fields, or raise ClaimLostError and change nothing."""

        def change(job: Job, now: float) -> Job:
            if job.claim != self._token:
                raise ClaimLostError
            return replace(job, **{"claimed_until": now + self._seconds, **fields})

        self.job = await self._store.revise(self.job.id, change, curve=curve, draft=draft)

    async def hand_back(self, *, died: bool = False) -> None:
        """Let any worker take the job at once."""
        await self.update(claim="", claimed_until=0, deaths=self.job.deaths + died)
