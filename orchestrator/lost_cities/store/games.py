"""Reading games, and writing them by compare-and-set."""

import itertools
import secrets
import struct
import time
from collections.abc import Callable, Mapping, Sequence

import msgspec
from redis.asyncio import Redis

from lost_cities.store import bookkeeping, keys
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.committer import Committer
from lost_cities.store.model import Game, Match, Outcome
from lost_cities.store.replies import texts
from lost_cities_engine import GameState
from lost_cities_engine.game.record import Record

_FORMAT = b"\x01"  # a stored game is this byte, its 8-byte stamp, and the Game as MessagePack
_WRITE_HEADER = struct.Struct("<QQddIIIII").pack  # read by commit.lua
_encode = msgspec.msgpack.Encoder(enc_hook=GameState.to_bytes).encode
_decode = msgspec.msgpack.Decoder(Game, dec_hook=lambda _, data: GameState.from_bytes(data)).decode
_decode_outcome = msgspec.json.Decoder(Outcome).decode

_CACHE_SECONDS = 30
_CACHE_GAMES = 200_000
_RELEASED_SECONDS = 600


class GameStore:
    """`cache` holds guesses only: a write checks them, and a read or a refusal goes to Redis."""

    def __init__(self, redis: Redis, arena_time: ArenaTime, idle_seconds: int) -> None:
        self.cache: dict[bytes, Game] = {}
        self.watchers: list[Callable[[list[Game]], None]] = []  # told of our own writes
        self.doubters: list[Callable[[], None]] = []  # told when watchers may have missed some
        self.committer = Committer(redis, arena_time, self._stored, self.doubt)
        self._redis, self._time, self._idle_seconds = redis, arena_time, idle_seconds
        self._stamps = itertools.count(secrets.randbits(63) + 1)
        self._cache_expiry = 0.0

    async def load(self, game_keys: Sequence[bytes]) -> list[Game | None]:
        values = await self._redis.mget(game_keys) if game_keys else []
        return [_parse(value) if isinstance(value, bytes) else None for value in values]

    async def load_ids(self, game_ids: Sequence[str]) -> list[Game]:
        """Those of the games that exist."""
        return [game for game in await self.load(list(map(keys.game, game_ids))) if game]

    async def records(self, games: Sequence[Game], reader: str) -> list[Record]:
        """The records of those that are finished, each with the reader's own notes only."""
        records = []
        for game in games:
            if game.result is not None:
                seat, notes = game.seat_of(reader), {}
                if seat is not None and game.note_lengths[seat]:
                    notes = await self._redis.hgetall(keys.notes(game.id, seat))
                ordered = sorted(zip(map(int, notes), texts(notes.values()), strict=True))
                records.append(game.record(dict(ordered)))
        return records

    async def save(self, games: list[Game]) -> bytes:
        """Write changed copies or new games. Returns b"1" for each that was stored, else b"0"."""
        parts: list[bytes] = []
        for game in games:
            commands = []
            if game.new_note is not None:
                commands.append(bookkeeping.on_note(game.id, *game.new_note))
                game.new_note = None
            if game.result is not None and not game.filed:
                game.filed = game.revision + 1
                commands += bookkeeping.on_end(game, self._time.now)
            parts += self._write(game, msgspec.json.encode(([], commands)) if commands else b"")
        return await self.committer.submit(games, b"".join(parts))

    async def start(self, dealt: list[tuple[Game, Match, int]], places: Mapping[str, int]) -> bytes:
        """Add match games, each only if it is its match's next and its bots have room."""
        parts: list[bytes] = []
        for game, match, index in dealt:
            game.filed = int(game.result is not None)
            extra = msgspec.json.encode(bookkeeping.on_start(game, match, index, places))
            parts += self._write(game, extra)
        return await self.committer.submit([game for game, _, _ in dealt], b"".join(parts))

    async def due(self, now: int, count: int) -> list[bytes]:
        found = await self._redis.zrangebyscore(keys.DEADLINES, 0, now, start=0, num=count)
        return [key for key in found if isinstance(key, bytes)]

    async def live(self, name: str) -> list[Game]:
        """The match games that a bot is playing."""
        return await self.load_ids(texts(await self._redis.smembers(keys.live_games(name))))

    async def some_live(self, count: int) -> tuple[int, list[Game]]:
        """The number of live match games, and a few of them."""
        total = await self._redis.zcard(keys.DEADLINES)
        found = await self._redis.zrange(keys.DEADLINES, -count, -1)
        games = await self.load([key for key in found if isinstance(key, bytes)])
        return total, [game for game in games if game]

    async def played_count(self, name: str) -> int:
        return await self._redis.llen(keys.played_games(name))

    async def played(self, name: str, start: int, count: int) -> list[str]:
        """Ids of a player's finished games, oldest first, from that position."""
        return texts(await self._redis.lrange(keys.played_games(name), start, start + count - 1))

    async def outcomes(self, after: str, count: int) -> list[tuple[str, Outcome]]:
        """Listed games in the order that they ended, each with its cursor. Start from "0"."""
        entries = await self._redis.execute_command(  # type: ignore[no-untyped-call]
            "XRANGE", keys.OUTCOMES, f"({after}", "+", "COUNT", count
        )
        return [(cursor.decode(), _decode_outcome(fields[b"o"])) for cursor, fields in entries]

    def doubt(self) -> None:
        """Bots may not have heard of their turns: stop the clocks, and tell them again."""
        self._time.hold()
        for doubter in self.doubters:
            doubter()

    def _write(self, game: Game, extra: bytes) -> tuple[bytes, ...]:
        expected, game.stamp = game.stamp, next(self._stamps)
        game.revision += 1
        key, seats = game.key, game.seats
        ttl, started, due, audience = 0, -1, 0, b""
        if game.clock is None or seats is None:
            ttl = _RELEASED_SECONDS if game.released else self._idle_seconds
        else:
            audience = f"\n{seats[0].name}\n{seats[1].name}".encode()
            if game.result is None:
                due = game.due
                if game.last_illegal is None:  # an illegal move leaves the clock running
                    started = game.waiting_since
        value = b"" if game.released and seats is None else _encode(game)
        header = _WRITE_HEADER(
            expected, game.stamp, started, due, ttl, len(key), len(audience), len(extra), len(value)
        )
        return header, key, audience, extra, value

    def _stored(self, games: list[Game]) -> None:
        cache = self.cache
        if len(cache) > _CACHE_GAMES or time.monotonic() > self._cache_expiry:
            cache.clear()  # live games come back at their next move; abandoned ones do not
            self._cache_expiry = time.monotonic() + _CACHE_SECONDS
        for game in games:
            if game.filed or game.released:
                cache.pop(game.key, None)
            else:
                cache[game.key] = game
        for watcher in self.watchers:
            watcher(games)


def _parse(value: bytes) -> Game:
    if value[:1] != _FORMAT:
        raise ValueError(f"a stored game has format version {value[0]}")
    return _decode(memoryview(value)[9:])
