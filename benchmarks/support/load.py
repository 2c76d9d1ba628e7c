"""Clients that keep a server busy while costing little themselves."""

import asyncio
import uuid
from collections.abc import Awaitable

import psutil

from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1 import play_pb2
from tests.support.servers import Client, plain_move

ACTIONS_A_GAME = 88  # when every turn draws from the deck
_CALLERS = 16


async def cpu_spent(pids: list[int], work: Awaitable[int]) -> list[float]:
    """Microseconds of each process's CPU for each unit of the work."""
    processes = [psutil.Process(pid) for pid in pids]
    before = [sum(process.cpu_times()[:2]) for process in processes]
    units = await work
    after = [sum(process.cpu_times()[:2]) for process in processes]
    return [1e6 * (end - start) / units for start, end in zip(before, after, strict=True)]


async def unary_games(client: Client, games_each: int, echo: bool = False) -> int:
    async def play() -> None:
        for _ in range(games_each):
            session = uuid.uuid4().hex
            if not echo:
                await client.games.NewGame(pb.NewGameRequest(session_id=session))
            for version in range(ACTIONS_A_GAME):
                if echo:
                    await client.games.GetObservation(pb.SessionRef(session_id=session))
                    continue
                await client.games.ApplyAction(
                    pb.ApplyActionRequest(
                        session_id=session,
                        action_id=16 if version % 2 else 1,
                        expected_state_version=version,
                    )
                )

    await asyncio.gather(*(play() for _ in range(_CALLERS)))
    return _CALLERS * games_each * ACTIONS_A_GAME


async def streamed_games(client: Client, games: int, batch: int, whole_turns: bool) -> int:
    """Play one seat of that many games, with one message of up to `batch` moves in flight."""
    stream = await client.stream(max_games=3 * batch)
    unanswered = 0
    while len(stream.results) < games:
        nearly_done = games - len(stream.results) < 3 * batch
        if not unanswered and len(stream.turns) >= (1 if nearly_done else batch):
            turns, stream.turns = stream.turns[:batch], stream.turns[batch:]
            await stream.send(*map(plain_move if whole_turns else _one_action, turns))
            unanswered = len(turns)
        await stream.read()
        assert not any(receipt.refusal for receipt in stream.receipts)
        unanswered -= len(stream.receipts)
        stream.receipts.clear()
    stream.call.cancel()
    return games * ACTIONS_A_GAME // 2


def _one_action(turn: play_pb2.Turn) -> play_pb2.Move:
    version = turn.state_version
    action = 16 if version % 2 else 1
    return play_pb2.Move(game_id=turn.game_id, state_version=version, action_id=action)
