"""Training jobs, the claims that workers hold on them, and their checkpoints."""

import secrets
import zlib
from collections.abc import AsyncIterator, Callable, Iterable
from enum import StrEnum, auto
from typing import Any

import msgspec
from msgspec.structs import replace
from redis.asyncio import Redis

from lost_cities.store.replies import texts
from lost_cities_engine import Rules
from lost_cities_engine.deep_cfr.report import Report

_LAST_ID = "lc:jobs:last"  # ids count from 1
_OPEN = "lc:jobs:open"  # sorted set: each job that has not ended -> its id
_WORKERS = "lc:workers"  # sorted set: worker -> the time until which it counts as alive
_JOB = "lc:job:{}"
_CURVE = "lc:job:{}:curve"
_CHECKPOINT = "lc:job:{}:checkpoint"  # list: the file, in pieces that are each compressed
_DRAFT = "lc:job:{}:draft:{}"  # the same while it is being sent
_DRAFT_SECONDS = 600


class State(StrEnum):
    """In the order of JobState on the wire."""

    QUEUED = auto()
    TRAINING = auto()
    GATING = auto()
    REGISTERED = auto()
    REJECTED = auto()
    FAILED = auto()
    CANCELLED = auto()


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    minutes: float | None
    iterations: int | None
    rules: tuple[Rules, ...]
    workers: int
    seed: int
    start: str = ""  # the label of the policy to go on from
    start_digest: str = ""


class GateMatch(msgspec.Struct, frozen=True):
    opponent: str
    games: int
    win_rate: float
    mean_margin: float
    margin_error: float
    passed: bool


class Job(msgspec.Struct, frozen=True):
    """Times are Redis's own, in Unix seconds, so that workers' clocks need not agree."""

    id: int
    terms: Terms
    submitted_at: float
    state: State = State.QUEUED
    detail: str = ""
    worker: str = ""
    claim: str = ""  # every write of a worker's is made only if this is still its own
    claimed_until: float = 0
    deaths: int = 0  # claims that have lapsed since the last checkpoint
    progress: float = 0
    games: int = 0
    candidate: str = ""  # the digest of the policy that it trained
    gate: tuple[GateMatch, ...] = ()
    version: int = 0  # what it was registered as

    @property
    def ended(self) -> bool:
        return self.state not in (State.QUEUED, State.TRAINING, State.GATING)

    @property
    def passed(self) -> bool:
        return bool(self.gate) and all(match.passed for match in self.gate)


class ClaimLostError(Exception):
    """The job was cancelled, or another worker has it."""


Change = Callable[[Job, float], Job]  # from the job and the time; it may be called again

_decode = msgspec.json.Decoder(Job).decode
_decode_curve = msgspec.json.Decoder(list[Report]).decode


class JobStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def now(self) -> float:
        return await _now(self._redis)

    async def add(self, terms: Terms) -> Job:
        job = Job(await self._redis.incr(_LAST_ID), terms, await self.now())
        async with self._redis.pipeline() as pipe:
            pipe.set(_JOB.format(job.id), msgspec.json.encode(job))
            pipe.zadd(_OPEN, {str(job.id): job.id})
            await pipe.execute()
        return job

    async def load(self, job_ids: Iterable[int]) -> list[Job]:
        """Those that exist."""
        names = [_JOB.format(job_id) for job_id in job_ids]
        return [_decode(job) for job in await self._redis.mget(names) if job] if names else []

    async def latest(self, count: int) -> list[Job]:
        last = int(await self._redis.get(_LAST_ID) or 0)
        return await self.load(range(last, 0, -1)[:count])

    async def open_ids(self) -> list[int]:
        """Oldest first."""
        found: list[Any] = await self._redis.zrange(_OPEN, 0, -1)
        return list(map(int, found))

    async def curve(self, job_id: int) -> list[Report]:
        return _decode_curve(await self._redis.get(_CURVE.format(job_id)) or "[]")

    async def revise(
        self, job_id: int, change: Change, *, curve: list[Report] | None = None, draft: str = ""
    ) -> Job:
        """Apply the change atomically, and with it any new curve or checkpoint."""
        key, checkpoint = _JOB.format(job_id), _CHECKPOINT.format(job_id)

        async def attempt(pipe: Any) -> Job:
            job = change(_decode(await pipe.get(key)), await _now(pipe))
            drafted = draft and await pipe.exists(draft)  # not if this is a repeat
            pipe.multi()
            if job.ended:
                job = replace(job, claim="", claimed_until=0)
                pipe.zrem(_OPEN, job_id)
            if job.ended or job.candidate:
                pipe.unlink(checkpoint)
            elif drafted:
                pipe.rename(draft, checkpoint)
                pipe.persist(checkpoint)
            if curve is not None:
                pipe.set(_CURVE.format(job_id), msgspec.json.encode(curve))
            pipe.set(key, msgspec.json.encode(job))
            return job

        job: Job = await self._redis.transaction(attempt, key, value_from_callable=True)
        return job

    async def draft_checkpoint(self, job_id: int, pieces: Iterable[bytes]) -> str:
        """Send a checkpoint in pieces, so that moves are stored between them. For `revise`."""
        draft = _DRAFT.format(job_id, secrets.token_hex(8))
        for piece in pieces:
            async with self._redis.pipeline() as pipe:
                pipe.rpush(draft, zlib.compress(piece, 1))
                pipe.expire(draft, _DRAFT_SECONDS)
                await pipe.execute()
        return draft

    async def checkpoint(self, job_id: int) -> AsyncIterator[bytes]:
        """In pieces. It can change only under the job's claim."""
        key = _CHECKPOINT.format(job_id)
        for index in range(await self._redis.llen(key)):
            if isinstance(piece := await self._redis.lindex(key, index), bytes):
                yield zlib.decompress(piece)

    async def check_in(self, worker: str, seconds: float) -> None:
        """Count the worker as alive for that long."""
        now = await self.now()
        async with self._redis.pipeline() as pipe:
            pipe.zadd(_WORKERS, {worker: now + seconds})
            pipe.zremrangebyscore(_WORKERS, 0, now)
            await pipe.execute()

    async def workers(self) -> list[str]:
        return texts(await self._redis.zrangebyscore(_WORKERS, await self.now(), "+inf"))


async def _now(redis: Any) -> float:
    seconds, microseconds = await redis.time()
    return float(seconds + microseconds / 1e6)
