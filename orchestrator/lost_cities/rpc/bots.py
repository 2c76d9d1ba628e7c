"""The Bots service: the stream that a bot dials out on, and its unary stand-in."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, suppress

from lost_cities.matches import limits, rulings
from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.mailbox import Mail, Mailbox
from lost_cities.matches.refusal import RefusalError
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import allow
from lost_cities.rpc.inbox import Inbox
from lost_cities.rpc.sessions import labels
from lost_cities.store.model import Game
from lost_cities.store.presence import Declaration
from lost_cities.v1 import play_pb2 as pb
from lost_cities.wire.encode import Encoder
from lost_cities.wire.messages import result_to_wire
from lost_cities_engine import InputError

_WAIT_SECONDS = 20
_HELLO_SECONDS = 30
_MOVES_A_CALL = 32  # streamed moves that cost the server about as much as one call
_UPDATE_BYTES = 2**20  # where an Update is split, well under the 4 MiB that clients accept


class BotService:
    descriptor = pb.DESCRIPTOR.services_by_name["Bots"]

    def __init__(self, venue: Venue) -> None:
        self._lobby, self._time, self._quotas = venue.lobby, venue.time, venue.quotas

    @allow(Role.BOT)
    async def Play(
        self, messages: AsyncIterator[pb.BotMessage], caller: Caller
    ) -> AsyncIterator[bytes]:
        first = None
        with suppress(TimeoutError):
            async with asyncio.timeout(_HELLO_SECONDS):
                first = await anext(messages, None)
        if first is None or not first.HasField("hello"):
            raise InputError("the stream must open with a hello")
        hello, encoder, sent = first.hello, Encoder(), asyncio.Event()
        async with self._connect(caller, hello) as mailbox:
            inbox = Inbox(first, self._paced(messages, caller), self._time)
            # A task of its own, so that a bot's moves count even while it is slow to read.
            ruling = asyncio.create_task(self._rule(inbox, mailbox, encoder, hello, sent))
            ruling.add_done_callback(lambda _: mailbox.wake.set())
            try:
                greeted = last = False
                while not last:
                    await mailbox.wake.wait()
                    mailbox.wake.clear()
                    last = ruling.done()
                    mail = await mailbox.collect()
                    if len(encoder) or mail.turns or mail.results or not greeted:
                        greeted = True
                        for update in self._updates(encoder, mail, caller, hello.packed_views):
                            yield update
                    sent.set()
                ruling.result()
            finally:
                inbox.reader.cancel()
                ruling.cancel()

    @allow(Role.BOT)
    async def WaitForTurn(self, hello: pb.Hello, caller: Caller) -> bytes:
        async with self._connect(caller, hello) as mailbox:
            mail = await mailbox.collect()
            with suppress(TimeoutError):
                async with asyncio.timeout(_WAIT_SECONDS):
                    while not (mail.turns or mail.results):
                        await mailbox.wake.wait()
                        mailbox.wake.clear()
                        mail = await mailbox.collect()
        # Turns that do not fit are still waiting at the next call.
        return next(self._updates(Encoder(), mail, caller, hello.packed_views))

    def _connect(self, caller: Caller, hello: pb.Hello) -> AbstractAsyncContextManager[Mailbox]:
        declared = Declaration(hello.max_games or 1, hello.version, hello.instance)
        cursor = hello.results_cursor if hello.HasField("results_cursor") else None
        return self._lobby.connect(caller, declared, cursor)

    async def _paced(
        self, messages: AsyncIterator[pb.BotMessage], caller: Caller
    ) -> AsyncIterator[pb.BotMessage]:
        async for message in messages:
            yield message
            await self._quotas.pace(caller, 1 + len(message.moves) // _MOVES_A_CALL)

    async def _rule(
        self, inbox: Inbox, mailbox: Mailbox, encoder: Encoder, hello: pb.Hello, sent: asyncio.Event
    ) -> None:
        only_refusals = hello.only_refusals
        while taken := await inbox.take():
            mailbox.check_open()
            verdicts = await self._lobby.play(mailbox.caller, *taken)
            for move, verdict in zip(taken[0], verdicts, strict=True):
                if isinstance(verdict, RefusalError):
                    game_id = move.game_id[: limits.NAME_LENGTH]
                    encoder.receipt(game_id, move.state_version, verdict.why, str(verdict))
                elif not only_refusals:
                    encoder.receipt(move.game_id, move.state_version)
            if len(encoder):
                mailbox.wake.set()
            while len(encoder) > _UPDATE_BYTES:  # a bot that never reads is held up here
                sent.clear()
                await sent.wait()

    def _updates(
        self, encoder: Encoder, mail: Mail, caller: Caller, packed: bool
    ) -> Iterator[bytes]:
        results = [_game_over(game, caller) for game in mail.results]
        head = pb.Update(results=results, results_cursor=mail.results_cursor).SerializeToString()
        now = self._time.now
        for game in mail.turns:
            seat = game.state.current_player
            time_left = rulings.time_left(game, now)
            view = game.state.view(seat)
            encoder.turn(view, labels(game, seat), time_left, game.strikes[seat], packed)
            if len(encoder) > _UPDATE_BYTES:
                yield encoder.take(head)
                head = b""
        if head or len(encoder):
            yield encoder.take(head)


def _game_over(game: Game, caller: Caller) -> pb.GameOver:
    seat = game.seat_of(caller.name)
    assert seat is not None and game.seats is not None and game.result is not None
    return pb.GameOver(
        game_id=game.id,
        match_id=game.match_id,
        seat=seat,
        opponent=game.seats[1 - seat].label,
        result=result_to_wire(game.result, game.secret),
    )
