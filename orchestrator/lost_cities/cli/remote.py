"""What the commands that talk to a server share."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import click
import grpc

from lost_cities.cli.output import warn
from lost_cities.sdk.connection import DEFAULT_ADDRESS, connect, may_pass
from lost_cities.v1 import matches_pb2 as pb
from lost_cities.v1.matches_pb2_grpc import MatchesStub
from lost_cities.wire.messages import rules_to_wire
from lost_cities_engine import InputError, Rules
from lost_cities_engine.game.record import Record

_Command = TypeVar("_Command", bound=Callable[..., Any])
_Reply = TypeVar("_Reply")

_OUTAGE_SECONDS = 300


def server_options(command: _Command) -> _Command:
    """Adds the parameters `server` and `token`."""
    command = click.option(
        "--token", envvar="LOST_CITIES_TOKEN", show_envvar=True, help="Who is calling."
    )(command)
    return click.option(
        "--server",
        envvar="LOST_CITIES_SERVER",
        show_envvar=True,
        default=DEFAULT_ADDRESS,
        metavar="HOST:PORT",
        help="The server; https://HOST:PORT for TLS.",
    )(command)


def patiently(call: Callable[[], _Reply]) -> _Reply:
    """Repeat a call that is safe to repeat, through an outage of up to five minutes."""
    give_up, warned = time.monotonic() + _OUTAGE_SECONDS, False
    while True:
        try:
            return call()
        except grpc.RpcError as error:
            if not may_pass(error) or time.monotonic() > give_up:
                raise
        if not warned:
            warn("The server is not answering; waiting for it.")
            warned = True
        time.sleep(0.5)


def play_match(
    server: str,
    token: str | None,
    first: str,
    second: str,
    rules: Rules,
    games: int,
    seed: int | None,
    on_progress: Callable[[int], None],
) -> list[Record]:
    """Have the server play a match, and return its records in order. Ctrl-C cancels it."""
    try:
        request = pb.CreateMatchRequest(
            first=first, second=second, games=games, config=rules_to_wire(rules, seed)
        )
    except ValueError as error:
        raise InputError(f"cannot send that match: {error}") from None
    request.request_id = uuid.uuid4().hex
    with connect(server, token) as channel:
        stub = MatchesStub(channel)
        match = stub.CreateMatch(request)
        ref, announced = pb.MatchRef(match_id=match.match_id), set[str]()
        try:
            while not match.done:
                for name in set(match.offline) - announced:
                    warn(f"Waiting for {name} to connect (lost-cities bot run).")
                    announced.add(name)
                time.sleep(0.1)
                match = patiently(lambda: stub.GetMatch(ref))
                on_progress(match.finished)
        except KeyboardInterrupt:
            with suppress(grpc.RpcError):
                stub.CancelMatch(ref, timeout=2)
            raise
        listing = pb.ListRecordsRequest(match_id=match.match_id)
        return patiently(lambda: [Record.from_json(r.json) for r in stub.ListRecords(listing)])
