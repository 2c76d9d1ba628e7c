"""One server's share of the arena, put together. It holds nothing that a restart would lose."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import structlog
from redis.asyncio import Redis
from redis.exceptions import RedisError

from lost_cities.matches.built_ins import BuiltIns
from lost_cities.matches.competitions.desk import Desk
from lost_cities.matches.competitions.office import Office
from lost_cities.matches.identities import Identities
from lost_cities.matches.jobs import Jobs
from lost_cities.matches.lobby import Lobby
from lost_cities.matches.matches import Matches
from lost_cities.matches.proxy_watch import ProxyWatch
from lost_cities.matches.quotas import Quotas
from lost_cities.matches.referee import Referee
from lost_cities.matches.scheduler import Scheduler
from lost_cities.matches.sessions import Sessions
from lost_cities.matches.thinker import Thinker
from lost_cities.settings import Settings
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.connection import is_outage
from lost_cities.store.games import GameStore
from lost_cities.store.identities import IdentityStore
from lost_cities.store.jobs import JobStore
from lost_cities.store.matches import MatchStore
from lost_cities.store.model import Game
from lost_cities.store.presence import PresenceStore
from lost_cities.store.retention import delete_old_records
from lost_cities.store.sessions import SessionCounts

log = structlog.get_logger()

Duty = Callable[[], Awaitable[None]]  # a loop that runs for as long as the server does


class Venue:
    def __init__(self, redis: Redis, operator_token: str, settings: Settings) -> None:
        self.redis = redis
        self.time = time = ArenaTime(redis)
        self.games = games = GameStore(redis, time, settings.idle_seconds)
        self.presence = presence = PresenceStore(redis)
        self.built_ins = built_ins = BuiltIns(redis)
        self.jobs = Jobs(JobStore(redis), built_ins.policies)
        identity_store, match_store = IdentityStore(redis), MatchStore(redis)
        self.identities = Identities(
            identity_store, built_ins, operator_token, settings.admits_anonymous
        )
        self.quotas = Quotas(settings.calls_per_second)
        referee = Referee(games, time)
        thinker = Thinker(games, referee, built_ins, time)
        self.scheduler = scheduler = Scheduler(games, match_store, presence, time)
        counts = SessionCounts(redis, settings.max_sessions, settings.idle_seconds)
        self.sessions = Sessions(games, referee, thinker, built_ins, counts, time)
        self.lobby = lobby = Lobby(redis, games, presence, self.identities, referee, thinker, time)
        self.matches = Matches(
            match_store, games, identity_store, presence, built_ins, scheduler, time
        )
        self.office = Office(Desk(redis, games, self.matches, presence, built_ins, time))
        lobby.on_arrival.append(scheduler.wake)
        games.watchers.append(_log_forfeits)
        self.duties: list[Duty] = [
            time.run,
            games.committer.run,
            referee.keep_clocks,
            thinker.run,
            thinker.take_over,
            scheduler.run,
            lobby.keep_leases,
            lobby.follow_other_servers,
            *self.office.duties,
        ]
        if days := settings.retention_days:
            self.duties.append(lambda: delete_old_records(redis, games, days))
        if url := settings.proxy_health_url:
            self.duties.append(ProxyWatch(str(url), time).run)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with suppress(RedisError):  # if it is full, the retention duty may yet make room
            await self.time.tick()
        tasks = {asyncio.create_task(_keep_up(duty)) for duty in self.duties}
        try:
            yield
        finally:
            # Again and again, since Python 3.11's wait_for can swallow a cancellation.
            while tasks:
                for task in tasks:
                    task.cancel()
                _, tasks = await asyncio.wait(tasks, timeout=0.5)
            await self.time.leave()


async def _keep_up(duty: Duty) -> None:
    """Duties keep their state in Redis, so starting one again is always safe."""
    while True:
        try:
            await duty()
        except Exception as error:
            if is_outage(error):
                log.warning("redis failed", duty=duty.__qualname__, error=type(error).__name__)
            else:
                log.exception("a duty failed", duty=duty.__qualname__)
        await asyncio.sleep(0.5)


def _log_forfeits(games: list[Game]) -> None:
    for game in games:
        if game.result and game.result.forfeited and game.match_id:
            log.info("forfeit", game=game.id, reason=game.result.reason, detail=game.result.detail)
