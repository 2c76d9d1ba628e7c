"""Deleting old records, for an operator who asks for it. Outcomes, and so ratings, are kept."""

import asyncio

from redis.asyncio import Redis

from lost_cities.store import keys
from lost_cities.store.games import GameStore
from lost_cities.store.replies import text

_PAGE = 1_000
_REST_SECONDS = 5


async def delete_old_records(redis: Redis, games: GameStore, days: float) -> None:
    while True:
        seconds, _ = await redis.time()
        cutoff_ms = 1000 * (seconds - days * 24 * 3600)
        done = text(await redis.get(keys.RETENTION_CURSOR)) or "0"
        page = await games.outcomes(done, _PAGE)
        # A cursor begins with the time at which its game ended.
        old = [entry for entry in page if int(entry[0].partition("-")[0]) < cutoff_ms]
        if old:
            ids = [outcome.game_id for _, outcome in old]
            notes = [keys.notes(game_id, seat) for game_id in ids for seat in (0, 1)]
            await redis.unlink(*map(keys.game, ids), *notes)
            await redis.set(keys.RETENTION_CURSOR, old[-1][0])
        if len(old) < _PAGE:
            await asyncio.sleep(_REST_SECONDS)
