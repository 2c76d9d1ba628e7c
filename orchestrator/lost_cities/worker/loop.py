"""A worker's life: taking one job after another, and showing that it is alive."""

import asyncio
import os
import signal
import socket
from contextlib import suppress

import structlog
from redis.asyncio import Redis
from redis.exceptions import RedisError

from lost_cities.settings import Settings
from lost_cities.store.connection import check_fitness, connect
from lost_cities.store.jobs import ClaimLostError, JobStore
from lost_cities.store.own_redis import own_redis_url
from lost_cities.store.policies import PolicyStore
from lost_cities.worker.claim import Claim
from lost_cities.worker.shift import Shift

log = structlog.get_logger()

NICENESS = 10  # the referee gets nine tenths of any core that the two both want
_IDLE_SECONDS = 0.5
_BEAT_SECONDS = 2


async def work(settings: Settings, lease_seconds: float) -> None:
    """Run until SIGINT or SIGTERM."""
    async with connect(_redis_url(settings)) as redis:
        worker = Worker(redis, lease_seconds)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, worker.stop.set)
        await worker.run()


async def is_alive_here(settings: Settings) -> bool:
    """Whether a worker of this host's has reached Redis within its lease."""
    with suppress(RedisError):
        async with connect(_redis_url(settings)) as redis:
            hosts = [name.rpartition(":")[0] for name in await JobStore(redis).workers()]
            return socket.gethostname() in hosts
    return False


def _redis_url(settings: Settings) -> str:
    if settings.redis_url:
        return settings.redis_url.get_secret_value()
    return own_redis_url(settings.data_dir)


class Worker:
    def __init__(self, redis: Redis, lease_seconds: float) -> None:
        self.name, self.stop = f"{socket.gethostname()}:{os.getpid()}", asyncio.Event()
        self._redis, self._lease = redis, lease_seconds
        self._jobs, self._policies = JobStore(redis), PolicyStore(redis)
        self._claim: Claim | None = None
        self._connected: bool | None = None

    async def run(self) -> None:
        if not await self._wait_for_redis():
            return
        await check_fitness(self._redis)
        done = asyncio.Event()
        beating = asyncio.create_task(self._beat(done))
        try:
            while not self.stop.is_set():
                with suppress(RedisError):
                    if claim := await Claim.take_next(self._jobs, self.name, self._lease):
                        await self._serve(claim)
                await _pause(self.stop, _IDLE_SECONDS)
        finally:
            done.set()
            await beating

    async def _wait_for_redis(self) -> bool:
        while not self.stop.is_set():
            try:
                await self._jobs.workers()
                return True
            except RedisError as error:
                self._note_redis(error)
            await _pause(self.stop, _IDLE_SECONDS)
        return False

    async def _serve(self, claim: Claim) -> None:
        log.info("took a job", job=claim.job.id, policy=claim.job.terms.name)
        self._claim = claim
        try:
            await Shift(claim, self._jobs, self._policies, self.stop).run()
            job = claim.job
            log.info(
                "ended a job" if job.ended else "handed a job back", job=job.id, why=job.detail
            )
        except ClaimLostError:
            log.info("the job was cancelled, or another worker has it", job=claim.job.id)
        finally:
            self._claim = None

    async def _beat(self, done: asyncio.Event) -> None:
        """In a task of its own, so that neither a slow copy nor the gate lets the claim lapse."""
        while not done.is_set():
            try:
                await self._jobs.check_in(self.name, self._lease)
                self._note_redis(None)
                if self._claim:
                    with suppress(ClaimLostError):  # its next write tells the shift
                        await self._claim.update()
            except RedisError as error:
                self._note_redis(error)
            await _pause(done, min(_BEAT_SECONDS, self._lease / 4))
        with suppress(RedisError):
            await self._jobs.check_in(self.name, 0)

    def _note_redis(self, error: RedisError | None) -> None:
        if error is None and not self._connected:
            log.info("ready for jobs", worker=self.name)
        elif error and self._connected is not False:
            advice = "is a server running with this --data-dir or --redis-url?"
            log.warning(f"waiting for Redis; {advice}", error=str(error))
        self._connected = error is None


async def _pause(until: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await until.wait()
