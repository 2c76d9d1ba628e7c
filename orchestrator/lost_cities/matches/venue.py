"""One server's share of the arena, put together. It holds nothing that a restart would lose."""

import asyncio
from collections.abc import Awaitable, Callable

import structlog
from redis.asyncio import Redis
from redis.exceptions import RedisError

from lost_cities.matches.built_ins import BuiltIns
from lost_cities.matches.identities import Identities
from lost_cities.matches.lobby import Lobby
from lost_cities.matches.matches import Matches
from lost_cities.matches.referee import Referee
from lost_cities.matches.scheduler import Scheduler
from lost_cities.matches.sessions import Sessions
from lost_cities.matches.thinker import Thinker
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.games import GameStore
from lost_cities.store.identities import IdentityStore
from lost_cities.store.matches import MatchStore
from lost_cities.store.model import Game
from lost_cities.store.presence import PresenceStore

log = structlog.get_logger()

Duty = Callable[[], Awaitable[None]]  # a loop that runs for as long as the server does


class Venue:
    def __init__(
        self, redis: Redis, operator_token: str, allow_anonymous: bool, idle_seconds: int
    ) -> None:
        self.redis = redis
        self.time = time = ArenaTime(redis)
        self.games = games = GameStore(redis, time, idle_seconds)
        self.presence = presence = PresenceStore(redis)
        self.built_ins = built_ins = BuiltIns(redis)
        identity_store, match_store = IdentityStore(redis), MatchStore(redis)
        self.identities = Identities(identity_store, built_ins, operator_token, allow_anonymous)
        referee = Referee(games, time)
        thinker = Thinker(games, referee, built_ins, time)
        self.scheduler = scheduler = Scheduler(games, match_store, presence, time)
        self.sessions = Sessions(games, referee, thinker, built_ins, time)
        self.lobby = lobby = Lobby(redis, games, presence, self.identities, referee, thinker, time)
        self.matches = Matches(
            match_store, games, identity_store, presence, built_ins, scheduler, time
        )
        lobby.on_arrival.append(scheduler.wake)
        games.watchers.append(_log_forfeits)
        self.duties: list[Duty] = [
            time.run,
            games.committer.run,
            referee.keep_clocks,
            thinker.run,
            scheduler.run,
            lobby.keep_leases,
            lobby.follow_other_servers,
        ]

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for duty in self.duties:
                group.create_task(_keep_up(duty))


async def _keep_up(duty: Duty) -> None:
    """Duties keep their state in Redis, so starting one again is always safe."""
    while True:
        try:
            await duty()
        except RedisError as error:
            log.warning("redis failed", duty=duty.__qualname__, error=type(error).__name__)
        except Exception:
            log.exception("a duty failed", duty=duty.__qualname__)
        await asyncio.sleep(0.5)


def _log_forfeits(games: list[Game]) -> None:
    for game in games:
        if game.filed and game.match_id and game.result and game.result.forfeited:
            log.info("forfeit", game=game.id, reason=game.result.reason, detail=game.result.detail)
