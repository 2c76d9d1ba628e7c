"""The ladder: its terms, its bots' recent form, its latest ratings and their history."""

from collections.abc import Mapping, Sequence

import msgspec
from redis.asyncio import Redis

from lost_cities.store.books import Writes
from lost_cities.store.model import Clock, Seat
from lost_cities_engine import Rules

GROUP_PREFIX = "ladder:"

_TERMS = "lc:ladder"  # the Terms
_ROUND = "lc:ladder:round"  # the Round
_FORM = "lc:ladder:form"  # hash: identity -> Form
# Each + a group.
_COUNTED = "lc:ladder:counted:"  # the number of rated games
_FITTED = "lc:ladder:fitted:"  # the Fitted
_HISTORY = "lc:ladder:history:"  # + a newline and a name. A list of Points, oldest first


class Terms(msgspec.Struct, frozen=True):
    rules: Rules
    clock: Clock
    anchor: Seat
    games_per_hour: int  # for each player
    running: bool = True

    @property
    def group(self) -> str:
        """Each rule set has ratings of its own."""
        return GROUP_PREFIX + self.rules.packed.hex()


class Round(msgspec.Struct, frozen=True):
    number: int = 0
    next_at: int = 0  # arena time
    matches: dict[str, tuple[Seat, Seat]] = {}  # by id, those not yet seen to be done


class Form(msgspec.Struct):
    """How a bot's present version has been doing."""

    version: str = ""
    failures: int = 0  # a bit for each recent game, the latest lowest
    benchings: int = 0  # in a row
    benched_until: float = 0  # seconds since the epoch
    reason: str = ""


class Rated(msgspec.Struct, array_like=True, gc=False):
    name: str
    version: str
    rating: float
    standard_error: float
    games: int
    points: float
    forfeits: int
    charted_games: int = 0  # as of its latest Point
    charted_at: float = 0


class Fitted(msgspec.Struct, frozen=True):
    games: int = 0
    anchor: Seat | None = None
    players: list[Rated] = []


class Point(msgspec.Struct, frozen=True, array_like=True, gc=False):
    at: float  # seconds since the epoch
    version: str
    rating: float
    error: float  # half of the 95% interval
    games: int


_decode_form = msgspec.json.Decoder(Form).decode


class LadderStore:
    """Methods that take `writes` are for a change to the Books."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def terms(self) -> Terms | None:
        terms = await self._redis.get(_TERMS)
        return msgspec.json.decode(terms, type=Terms) if terms else None

    async def round(self) -> Round:
        return msgspec.json.decode(await self._redis.get(_ROUND) or b"{}", type=Round)

    async def forms(self, names: Sequence[str]) -> dict[str, Form]:
        found = await self._redis.hmget(_FORM, list(names)) if names else []
        return {name: _decode_form(form or b"{}") for name, form in zip(names, found, strict=True)}

    async def counted(self, group: str) -> int:
        return int(await self._redis.get(_COUNTED + group) or 0)

    async def fitted(self, group: str) -> Fitted:
        return msgspec.json.decode(await self._redis.get(_FITTED + group) or b"{}", type=Fitted)

    async def history(self, group: str, name: str, most: int) -> list[Point]:
        """Thinned evenly to about `most` points, keeping the latest."""
        found = await self._redis.lrange(f"{_HISTORY}{group}\n{name}", 0, -1)
        kept = found[:: -(len(found) // most + 1)]
        return [msgspec.json.decode(point, type=Point) for point in reversed(kept)]

    def save_terms(self, writes: Writes, terms: Terms) -> None:
        writes.set(_TERMS, msgspec.json.encode(terms))

    def save_round(self, writes: Writes, round: Round) -> None:
        writes.set(_ROUND, msgspec.json.encode(round))

    def save_forms(self, writes: Writes, forms: Mapping[str, Form]) -> None:
        if forms:
            writes.hset(_FORM, mapping={n: msgspec.json.encode(f) for n, f in forms.items()})

    def count(self, writes: Writes, group: str, games: int) -> None:
        writes.incrby(_COUNTED + group, games)

    def save_fit(
        self, writes: Writes, group: str, fitted: Fitted, points: Sequence[tuple[str, Point]]
    ) -> None:
        writes.set(_FITTED + group, msgspec.json.encode(fitted))
        for name, point in points:
            writes.rpush(f"{_HISTORY}{group}\n{name}", msgspec.json.encode(point))
