"""Plays a bot's games on a server, through any number of lost connections."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import NamedTuple

import grpc

from lost_cities.sdk.connection import DEFAULT_ADDRESS, ServerError, aio_channel, credentials
from lost_cities.sdk.minds import Answer, Minds
from lost_cities.v1 import play_pb2 as pb
from lost_cities.v1.lost_cities_pb2 import END_REASON_CRASHED
from lost_cities.v1.play_pb2_grpc import BotsStub
from lost_cities.wire.messages import result_from_wire
from lost_cities_engine import InputError, View
from lost_cities_engine.agents.bot import Player
from lost_cities_engine.game.result import Result

_RETRY_SECONDS = 0.2
_MOVES_PER_MESSAGE = 256  # with the longest notes, still under the message limit
_FINAL = ("UNAUTHENTICATED", "FORBIDDEN", "MALFORMED", "REPLACED")


class Finished(NamedTuple):
    game_id: str
    seat: int
    opponent: str
    result: Result


class Runner:
    """`report` hears of connections and of the bot's faults, one line at a time."""

    def __init__(
        self,
        player: Player,
        token: str,
        address: str = DEFAULT_ADDRESS,
        *,
        max_games: int = 1,
        version: str = "",
        report: Callable[[str], None] = lambda line: None,
    ) -> None:
        if not token:
            raise InputError("a bot needs a token; the operator runs `lost-cities token issue`")
        self._player, self._address, self._report = player, address, report
        self._metadata = credentials(token)
        self._hello = pb.Hello(
            max_games=max_games,
            version=version,
            instance=secrets.token_hex(8),
            packed_views=True,
            only_refusals=True,
        )
        # Per live game, the position last asked about and, once it is ready, our move.
        self._turns: dict[str, tuple[View, pb.Move | None]] = {}
        self._outbox: list[pb.Move] = []
        self._moves_ready = asyncio.Event()

    async def results(self) -> AsyncGenerator[Finished]:
        """Play for as long as this is iterated, yielding each game as it ends."""
        finished: asyncio.Queue[Finished | None] = asyncio.Queue()
        # In a task of its own, so that a slow reader of results costs no clock time.
        playing = asyncio.create_task(self._play(finished.put_nowait))
        playing.add_done_callback(lambda _: finished.put_nowait(None))
        try:
            while game := await finished.get():
                yield game
            playing.result()
        finally:
            playing.cancel()
            await asyncio.wait([playing])

    async def _play(self, finish: Callable[[Finished], None]) -> None:
        minds = Minds(self._player, self._send)
        connected: bool | None = None
        try:
            async with aio_channel(self._address) as channel:
                while True:
                    try:
                        async for update in self._updates(channel):
                            if not connected:
                                connected = True
                                self._report(f"Connected to {self._address}")
                            self._read(update, minds, finish)
                    except grpc.aio.AioRpcError as error:
                        failure = ServerError(self._address, error)
                        unknown = error.code() is grpc.StatusCode.UNIMPLEMENTED
                        if failure.reason in _FINAL or (unknown and connected is None):
                            raise failure from None
                        if connected is not False:
                            connected = False
                            self._report(f"Trying again until it works: {failure}")
                    await asyncio.sleep(_RETRY_SECONDS)
        finally:
            minds.close()

    async def _updates(self, channel: grpc.aio.Channel) -> AsyncIterator[pb.Update]:
        self._outbox.clear()  # the server will ask again for the moves that it lacks
        call = BotsStub(channel).Play(metadata=self._metadata)
        writer = asyncio.create_task(self._write(call))
        try:
            async for update in call:
                yield update
        except asyncio.CancelledError:
            # grpc cancels the reader itself when a write fails on a broken link.
            task = asyncio.current_task()
            if task is None or task.cancelling():
                raise
        finally:
            writer.cancel()
            call.cancel()

    async def _write(self, call: "grpc.aio.StreamStreamCall[pb.BotMessage, pb.Update]") -> None:
        try:
            await call.write(pb.BotMessage(hello=self._hello))
            while True:
                while not self._outbox:
                    self._moves_ready.clear()
                    await self._moves_ready.wait()
                moves = self._outbox[:_MOVES_PER_MESSAGE]
                del self._outbox[:_MOVES_PER_MESSAGE]
                await call.write(pb.BotMessage(moves=moves))
        except (grpc.RpcError, asyncio.InvalidStateError):
            pass  # the reader meets the same end, and reports it

    def _read(self, update: pb.Update, minds: Minds, finish: Callable[[Finished], None]) -> None:
        fresh = []
        for turn in update.turns:
            game_id, view = turn.game_id, View.from_bytes(turn.packed_view)
            asked, move = self._turns.get(game_id, (None, None))
            if view != asked:  # not by version: a server restored from a backup goes back
                self._turns[game_id] = view, None
                fresh.append((game_id, view))
            elif move is not None:  # a bot is asked about a position only once
                self._outbox.append(move)
                self._moves_ready.set()
        minds.think(fresh)
        for over in update.results:
            self._turns.pop(over.game_id, None)
            minds.forget(over.game_id)
            finish(Finished(over.game_id, over.seat, over.opponent, result_from_wire(over.result)))
        if update.HasField("results_cursor"):
            self._hello.results_cursor = update.results_cursor

    def _send(self, answers: list[Answer]) -> None:
        for game_id, view, actions, note, fault in answers:
            if self._turns.get(game_id) != (view, None):
                continue  # the game ended while the bot was thinking
            version = view.version
            move = pb.Move(game_id=game_id, state_version=version, note=note)
            if fault is not None:
                # The cause goes in the private note: it may quote the bot's own secrets.
                move.give_up, move.note = END_REASON_CRASHED, str(fault)
                self._report(f"Game {game_id}, move {version + 1}: the bot {fault}")
            else:
                move.action_id = actions[0]
                if len(actions) > 1:
                    move.draw_action_id = actions[1]
            self._turns[game_id] = view, move
            self._outbox.append(move)
        self._moves_ready.set()
