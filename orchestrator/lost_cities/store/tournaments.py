"""Tournaments: their terms, their schedules, and the list of each one's finished games."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from lost_cities.store.books import Writes
from lost_cities.store.model import Clock, Seat
from lost_cities.store.replies import text, texts
from lost_cities_engine.arena.plan import Plan

_ALL = "lc:tournaments"  # list: ids, oldest first
_NAMES = "lc:tournaments:names"  # hash: name -> the id of the latest of that name
_RUNNING = "lc:tournaments:running"  # set: ids
_UNADJUSTED = "lc:tournaments:unadjusted"  # set: ids of those with games whose luck is not known
# Each + an id.
_TERMS = "lc:tournament:terms:"  # the Tournament
_PAIRINGS = "lc:tournament:pairings:"  # its Pairings
_GAMES = "lc:tournament:games:"  # list: ids of its games, in the order that they ended
_ADJUSTED = "lc:tournament:adjusted:"  # how far along that list the luck is known
_LUCK = "lc:tournament:luck:"  # hash: game -> seat 0's luck
_VOID = "lc:tournament:void:"  # set: games that do not count


class State(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    CANCELLED = "cancelled"


class Pairing(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A match between two entrants, by their numbers. A bye has no match and no games."""

    round: int
    first: int
    second: int
    games: int = 0
    match_id: str = ""


class Tournament(msgspec.Struct):
    id: str
    plan: Plan
    clock: Clock
    seats: tuple[Seat, ...]  # of the plan's entrants, with built-ins' versions pinned
    created_at: float  # seconds since the epoch
    critic: str = ""  # the digest of the policy file that measures its luck
    luck_note: str = ""  # why luck is not measured, if it is not
    state: State = State.RUNNING
    round: int = 0
    games: int = 0  # how many will count in the end, as far as is known
    voided: int = 0
    withdrawn: tuple[int, ...] = ()
    revision: int = 0


class Entry(NamedTuple):
    tournament: Tournament
    ended: int  # games in its list, void ones too
    adjusted: int  # how many of those the luck work has passed


_decode = msgspec.json.Decoder(Tournament).decode
_decode_pairings = msgspec.json.Decoder(list[Pairing]).decode


class TournamentStore:
    """Methods that take `writes` are for a change to the Books."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def entries(self, ids: Sequence[str]) -> list[Entry]:
        """Those that exist."""
        async with self._redis.pipeline() as pipe:
            for id in ids:
                pipe.get(_TERMS + id)
                pipe.llen(_GAMES + id)
                pipe.get(_ADJUSTED + id)
            replies = iter(await pipe.execute())
        return [
            Entry(_decode(terms), ended, int(adjusted or 0))
            for terms, ended, adjusted in zip(replies, replies, replies, strict=True)
            if terms
        ]

    async def get(self, id: str) -> Tournament:
        return _decode(await self._redis.get(_TERMS + id) or b"")

    async def pairings(self, id: str) -> list[Pairing]:
        return _decode_pairings(await self._redis.get(_PAIRINGS + id) or b"[]")

    async def latest_named(self, name: str) -> str | None:
        return text(await self._redis.hget(_NAMES, name))

    async def newest(self, start: int, count: int) -> list[str]:
        return texts(await self._redis.lrange(_ALL, -start - count, -start - 1))[::-1]

    async def running(self) -> list[str]:
        return texts(await self._redis.smembers(_RUNNING))

    async def unadjusted(self) -> list[str]:
        return texts(await self._redis.smembers(_UNADJUSTED))

    async def game_ids(self, id: str, start: int, stop: int) -> list[str]:
        return texts(await self._redis.lrange(_GAMES + id, start, stop - 1)) if stop else []

    async def marks(self, id: str, game_ids: list[str]) -> dict[str, tuple[bool, float | None]]:
        """For each game, whether it is void, and seat 0's luck if that is known."""
        if not game_ids:
            return {}
        async with self._redis.pipeline() as pipe:
            pipe.smismember(_VOID + id, game_ids)
            pipe.hmget(_LUCK + id, game_ids)
            rows = zip(game_ids, *await pipe.execute(), strict=True)
        return {game: (bool(void), luck and float(luck)) for game, void, luck in rows}

    def save(
        self, writes: Writes, tournament: Tournament, pairings: list[Pairing] | None = None
    ) -> None:
        id = tournament.id
        if not tournament.revision:
            writes.rpush(_ALL, id)
            writes.hset(_NAMES, tournament.plan.name, id)
        tournament = msgspec.structs.replace(tournament, revision=tournament.revision + 1)
        writes.set(_TERMS + id, msgspec.json.encode(tournament))
        if pairings is not None:
            writes.set(_PAIRINGS + id, msgspec.json.encode(pairings))
        (writes.sadd if tournament.state is State.RUNNING else writes.srem)(_RUNNING, id)

    def list_games(self, writes: Writes, id: str, game_ids: Sequence[str]) -> None:
        writes.rpush(_GAMES + id, *game_ids)
        writes.sadd(_UNADJUSTED, id)

    def void(self, writes: Writes, id: str, game_ids: Sequence[str]) -> None:
        writes.sadd(_VOID + id, *game_ids)

    def note_luck(
        self, writes: Writes, entry: Entry, adjusted: int, luck: Mapping[str, float]
    ) -> None:
        id = entry.tournament.id
        writes.set(_ADJUSTED + id, adjusted)
        if luck:
            writes.hset(_LUCK + id, mapping={game: repr(luck[game]) for game in luck})
        if adjusted == entry.ended:
            writes.srem(_UNADJUSTED, id)
