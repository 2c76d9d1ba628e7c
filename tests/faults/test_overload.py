"""More moves at once than Redis can take within the clocks' tolerance."""

import asyncio

from lost_cities.matches import dealing, rulings
from lost_cities.matches.referee import Referee
from lost_cities.store import committer, keys
from lost_cities.store.arena_time import TOLERANCE_MS, ArenaTime
from lost_cities.store.games import GameStore
from lost_cities.store.model import Clock, Match, Seat
from lost_cities_engine import Rules
from tests.support.waiting import eventually

GAMES = 40


async def test_a_backlog_of_moves_is_stored_without_a_retry(redis, monkeypatch):
    arena_time, players = ArenaTime(redis), (Seat("ann"), Seat("bob"))
    games = GameStore(redis, arena_time, idle_seconds=60)
    committing = asyncio.create_task(games.committer.run())
    match = Match("m", players, GAMES, Rules(), Clock(), "operator")
    dealt = [dealing.match_game(match, index, players, 0) for index in range(GAMES)]
    await games.save(dealt)
    send, batches = games.committer._send_until_answered, []

    async def slowly(writes):
        batches.append(writes)
        await redis.hincrby(keys.CLOCK, "now", TOLERANCE_MS // 6)
        return await send(writes)

    def discard(_, game):
        return rulings.move(game, 0, 0, (1, 16), 0, arena_time.now)

    monkeypatch.setattr(committer, "_BATCH_BYTES", 1)
    monkeypatch.setattr(games.committer, "_send_until_answered", slowly)
    referee = Referee(games, arena_time)
    moves = asyncio.gather(*(referee.revise_one(game.key, discard) for game in dealt))
    try:
        moved = await asyncio.wait_for(moves, 30)
    finally:
        committing.cancel()
        await asyncio.wait([committing])
    assert [game.state.version for game in moved] == [2] * GAMES
    assert len(batches) == GAMES
    assert not games.committer.crowded


async def test_the_clocks_stop_while_moves_have_long_waited_for_room(redis):
    arena_time = ArenaTime(redis)
    await arena_time.tick()
    arena_time.queueing_since.append(0)
    ticking = asyncio.create_task(arena_time.run())

    async def held():
        arena_time.echoed()
        return int(await redis.hget(keys.CLOCK, "held_until"))

    await eventually(held)
    ticking.cancel()
    await asyncio.wait([ticking])
    assert arena_time.now == 1
