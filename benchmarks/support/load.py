"""Clients that keep a server busy while costing little themselves."""

import asyncio
import random
import time
import uuid
from collections.abc import Awaitable

import psutil

from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1 import play_pb2
from lost_cities.v1.identities_pb2 import IdentityRef
from lost_cities.v1.identities_pb2_grpc import IdentitiesStub
from tests.support.servers import Client, Stream, plain_move, unique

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


async def connected_pairs(
    server: LocalServer, pairs: int, at_once: int, games: int
) -> list[Stream]:
    """New bots, each on a connection of its own, in matches of two."""
    operator, streams = Client(server.address, server.operator_token), []
    for _ in range(pairs):
        names = [unique("bot"), unique("bot")]
        for name in names:
            issued = await operator.stub(IdentitiesStub).IssueToken(IdentityRef(name=name))
            streams.append(await Client(server.address, issued.token).stream(max_games=at_once))
        await operator.match(*names, games, move_seconds=600)
    return streams


async def paced_play(
    stream: Stream, until: float, turns_a_second: float | None, waits: list[float]
) -> None:
    """Answer whatever is waiting, at that mean rate or flat out, and note each move's latency."""
    next_send = time.perf_counter() + random.random() / 10
    while (now := time.perf_counter()) < until:
        if turns_a_second:
            await asyncio.sleep(next_send - now)
        while not stream.turns:
            await stream.read()
        turns, stream.turns = stream.turns, []
        sent = time.perf_counter()
        await stream.send(*map(plain_move, turns))
        while len(stream.receipts) < len(turns):
            await stream.read()
        assert not any(receipt.refusal for receipt in stream.receipts)
        waits += [time.perf_counter() - sent] * len(turns)
        stream.receipts.clear()
        stream.results.clear()
        next_send += len(turns) / (turns_a_second or 1)


async def streamed_games(stream: Stream, games: int, batch: int, whole_turns: bool) -> int:
    """Play one seat of that many games, with one message of up to `batch` moves in flight."""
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
