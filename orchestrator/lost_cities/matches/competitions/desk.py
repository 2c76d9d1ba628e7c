"""What every part of the competitions works with."""

from redis.asyncio import Redis

from lost_cities.matches.backroom import Backroom
from lost_cities.matches.built_ins import BuiltIns
from lost_cities.matches.matches import Matches
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.books import Books
from lost_cities.store.games import GameStore
from lost_cities.store.ladder import LadderStore
from lost_cities.store.presence import PresenceStore
from lost_cities.store.tallies import TallyStore
from lost_cities.store.tournaments import TournamentStore

POLL_SECONDS = 0.2


class Desk:
    def __init__(
        self,
        redis: Redis,
        games: GameStore,
        matches: Matches,
        presence: PresenceStore,
        built_ins: BuiltIns,
        arena_time: ArenaTime,
    ) -> None:
        self.games, self.matches, self.presence = games, matches, presence
        self.built_ins, self.time = built_ins, arena_time
        self.books, self.tallies = Books(redis), TallyStore(redis)
        self.tournaments, self.ladder = TournamentStore(redis), LadderStore(redis)
        self.backroom = Backroom()
