"""The `lost-cities tournament` commands that take a tournament's file: check, start and run."""

import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import click
import grpc
from click.core import ParameterSource

from lost_cities.cli import tables
from lost_cities.cli.messages import plain
from lost_cities.cli.options import records_option
from lost_cities.cli.output import json_option, print_json, progress, say, warn
from lost_cities.cli.remote import patiently, server_options
from lost_cities.cli.tournament_file import read_plan
from lost_cities.sdk.connection import ServerError, connect
from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.v1.tournaments_pb2_grpc import TournamentsStub
from lost_cities_engine import InputError
from lost_cities_engine.agents.lookup import BUILT_INS

_POLL_SECONDS = 0.2
_PLAN_FAULTS = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.ALREADY_EXISTS,
)

file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@click.command()
@file_argument
@server_options
@json_option
def check(file: Path, server: str, token: str | None, as_json: bool) -> None:
    """Check a tournament's file, show who is online, and estimate how long it will take."""
    plan = read_plan(file)
    with _host(file, plan, server, token) as stub:
        preview = stub.PreviewTournament(plan)
    if as_json:
        print_json(plain(preview))
    else:
        tables.print_entrants(preview.entrants)
        say(tables.forecast(preview))


@click.command()
@file_argument
@server_options
@json_option
def start(file: Path, server: str, token: str | None, as_json: bool) -> None:
    """Start a tournament, and leave it to the server."""
    plan = read_plan(file)
    with calling_about(file, server, token) as stub:
        show_status(_start(stub, plan), as_json)


@click.command()
@file_argument
@records_option
@server_options
@json_option
def run(file: Path, records: Path | None, server: str, token: str | None, as_json: bool) -> None:
    """Start a tournament, wait for it, and print the standings.

    If it is under way already, only wait. Given no server, a tournament between built-ins runs
    on a temporary one.
    """
    plan = read_plan(file)
    with _host(file, plan, server, token) as stub, ExitStack() as stack:
        tournament = _start(stub, plan)
        out = stack.enter_context(records.open("wb")) if records else None
        ref = pb.TournamentRef(tournament=tournament.id)
        try:
            _wait(stub, ref)
        except KeyboardInterrupt:
            if not _is_temporary(plan):
                warn(f"It goes on. To end it: lost-cities tournament cancel {tournament.id}")
            raise
        report = patiently(lambda: stub.GetStandings(ref))
        if out:
            write_records(stub, ref, out)
    if as_json:
        print_json(plain(report))
    else:
        tables.print_standings(report)
    if report.tournament.state == "cancelled":
        raise InputError("the tournament was cancelled")


def show_status(tournament: pb.Tournament, as_json: bool) -> None:
    if as_json:
        print_json(plain(tournament))
    else:
        say(tables.headline(tournament))


def write_records(stub: TournamentsStub, ref: pb.TournamentRef, out: BinaryIO) -> None:
    out.writelines(f"{record.json}\n".encode() for record in stub.ListTournamentRecords(ref))


def _start(stub: TournamentsStub, plan: pb.TournamentPlan) -> pb.Tournament:
    preview = stub.PreviewTournament(plan)
    warn(tables.forecast(preview))
    if away := tables.offline(preview.entrants):
        warn(f"Offline, and forfeiting unless they connect within join_seconds: {away}")
    return stub.StartTournament(plan)


def _wait(stub: TournamentsStub, ref: pb.TournamentRef) -> None:
    now = first = patiently(lambda: stub.GetTournament(ref))
    began = time.monotonic()
    with progress(now.name, now.games) as update:
        while now.state in ("running", "paused") or (now.state == "finished" and now.luck_pending):
            status = "measuring luck" if now.state == "finished" else now.state
            if now.state == "running" and (done := now.finished - first.finished) > 0:
                left = (time.monotonic() - began) * (now.games - now.finished) / done
                status = f"about {tables.duration(left)} left"
            update(now.finished, status)
            time.sleep(_POLL_SECONDS)
            now = patiently(lambda: stub.GetTournament(ref))


def _is_temporary(plan: pb.TournamentPlan) -> bool:
    unnamed = click.get_current_context().get_parameter_source("server") is ParameterSource.DEFAULT
    return unnamed and all(name in BUILT_INS for name in plan.entrants)


@contextmanager
def _host(
    file: Path, plan: pb.TournamentPlan, server: str, token: str | None
) -> Iterator[TournamentsStub]:
    with ExitStack() as stack:
        if _is_temporary(plan):
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the server would stay
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="lost-cities-"))
            local = stack.enter_context(LocalServer(Path(folder)))
            server, token = local.address, local.operator_token
        try:
            with calling_about(file, server, token) as stub:
                yield stub
        except ServerError as error:
            others = [name for name in plan.entrants if name not in BUILT_INS]
            if error.code is not grpc.StatusCode.UNAVAILABLE or not others:
                raise
            raise InputError(f"{error} (the entrant {others[0]!r} needs one)") from None


@contextmanager
def calling_about(
    file: Path, server: str, token: str | None, lines: dict[str, int] | None = None
) -> Iterator[TournamentsStub]:
    """The server's objections are put down to the file and, if they name a team, its line."""
    try:
        with connect(server, token) as channel:
            yield TournamentsStub(channel)
    except ServerError as error:
        if error.code not in _PLAN_FAULTS:
            raise
        named = (n for name, n in (lines or {}).items() if str(error).startswith(repr(name[:80])))
        line = "".join(f"line {number}: " for number in named)
        raise InputError(f"{file}: {line}{error}") from None
