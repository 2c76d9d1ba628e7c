"""`lost-cities tournament`."""

from collections.abc import Iterator
from typing import BinaryIO

import click
import msgspec

from lost_cities.cli import tables
from lost_cities.cli.messages import plain
from lost_cities.cli.output import json_option, print_json, print_table, say
from lost_cities.cli.remote import server_options
from lost_cities.cli.sheets import csv_bytes, tidy
from lost_cities.cli.tournament_enrol import enrol
from lost_cities.cli.tournament_run import check, run, show_status, start, write_records
from lost_cities.sdk.connection import connect
from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.v1.tournaments_pb2_grpc import TournamentsStub
from lost_cities_engine import InputError

_VOIDED_AT_ONCE = 1_000

_tournament_argument = click.argument(
    "ref",
    metavar="TOURNAMENT",
    callback=lambda _context, _argument, text: pb.TournamentRef(tournament=tidy(text)),
)


@click.group("tournament", commands=[run, start, check, enrol])
def command() -> None:
    """Run tournaments from a file. TOURNAMENT is a name or an id.

    Anyone may read a tournament; changes need the operator's token.
    """


@command.command("list")
@server_options
@json_option
def list_tournaments(server: str, token: str | None, as_json: bool) -> None:
    """Show every tournament, newest first."""
    found: list[pb.Tournament] = []
    with connect(server, token) as channel:
        page = TournamentsStub(channel).ListTournaments
        while more := page(pb.ListTournamentsRequest(start=len(found))).tournaments:
            found += more
    if as_json:
        print_json({"tournaments": list(map(plain, found))})
    elif not found:
        say("No tournaments yet. Start one with `lost-cities tournament run FILE`.")
    else:
        rows = [
            (t.name, t.id, t.format, t.state, f"{t.finished:,}", tables.moment(t.created_at))
            for t in found
        ]
        print_table(("Name", "Id", "Format", "State", "Games", "Started"), rows)


@command.command()
@_tournament_argument
@click.option("--crosstable", is_flag=True, help="Add every pair's score.")
@server_options
@json_option
def standings(
    ref: pb.TournamentRef, crosstable: bool, server: str, token: str | None, as_json: bool
) -> None:
    """Show the standings as they are now, and who is offline."""
    with connect(server, token) as channel:
        report = TournamentsStub(channel).GetStandings(ref)
    if as_json:
        print_json(plain(report))
        return
    tables.print_standings(report)
    if crosstable:
        tables.print_crosstable(report)


@command.command()
@_tournament_argument
@click.option("--forfeits", is_flag=True, help="Only those that were forfeited.")
@server_options
@json_option
def games(
    ref: pb.TournamentRef, forfeits: bool, server: str, token: str | None, as_json: bool
) -> None:
    """List the finished games, with the cause of each forfeit."""
    with connect(server, token) as channel:
        every = _games(TournamentsStub(channel), ref)
        found = (game for game in every if not forfeits or game.reason != "completed")
        if as_json:
            print_json({"games": list(map(plain, found))})
            return
        for game in found:
            scores = " to ".join(map(str, game.scores))
            ending = scores if game.reason == "completed" else game.detail
            say(f"{game.game_id}  {' v '.join(game.players)}: {ending}{' (void)' * game.void}")


@command.command()
@_tournament_argument
@click.option(
    "--format",
    type=click.Choice(["csv", "json", "jsonl"], case_sensitive=False),
    help="Standings as csv or json, or records as jsonl.  [default: by --out's suffix, or csv]",
)
@click.option("--out", type=click.File("wb", lazy=True), default="-", help="Where to write.")
@server_options
def export(
    ref: pb.TournamentRef, format: str | None, out: BinaryIO, server: str, token: str | None
) -> None:
    """Export the standings, or the records of the games that count."""
    format = format or str(out.name).rpartition(".")[2].lower()
    with connect(server, token) as channel:
        stub = TournamentsStub(channel)
        report = plain(stub.GetStandings(ref))
        if format == "jsonl":
            write_records(stub, ref, out)
        elif format == "json":
            out.write(msgspec.json.format(msgspec.json.encode(report)) + b"\n")
        else:
            rows = [
                [round(cell, 4) if isinstance(cell, float) else cell for cell in row.values()]
                for row in report["standings"]
            ]
            out.write(csv_bytes(list(report["standings"][0]), rows))


@command.command()
@_tournament_argument
@server_options
@json_option
def pause(ref: pb.TournamentRef, server: str, token: str | None, as_json: bool) -> None:
    """Start no more games for now. Those under way are played out."""
    with connect(server, token) as channel:
        show_status(TournamentsStub(channel).PauseTournament(ref), as_json)


@command.command()
@_tournament_argument
@server_options
@json_option
def resume(ref: pb.TournamentRef, server: str, token: str | None, as_json: bool) -> None:
    """Go on after a pause."""
    with connect(server, token) as channel:
        show_status(TournamentsStub(channel).ResumeTournament(ref), as_json)


@command.command()
@_tournament_argument
@server_options
@json_option
def cancel(ref: pb.TournamentRef, server: str, token: str | None, as_json: bool) -> None:
    """End a tournament early, for good. Its games and standings are kept."""
    with connect(server, token) as channel:
        show_status(TournamentsStub(channel).CancelTournament(ref), as_json)


@command.command()
@_tournament_argument
@click.argument("entrant")
@server_options
@json_option
def withdraw(
    ref: pb.TournamentRef, entrant: str, server: str, token: str | None, as_json: bool
) -> None:
    """Take an entrant out. Outside a Swiss, its games stop counting for its opponents."""
    request = pb.WithdrawEntrantRequest(tournament=ref.tournament, entrant=tidy(entrant))
    with connect(server, token) as channel:
        show_status(TournamentsStub(channel).WithdrawEntrant(request), as_json)


@command.command()
@_tournament_argument
@click.argument("game_ids", metavar="[GAME]...", nargs=-1)
@click.option("--no-shows", is_flag=True, help="Every game that was forfeited by being offline.")
@server_options
@json_option
def void(
    ref: pb.TournamentRef,
    game_ids: tuple[str, ...],
    no_shows: bool,
    server: str,
    token: str | None,
    as_json: bool,
) -> None:
    """Stop finished games from counting, and replay them on fresh deals."""
    if not game_ids and not no_shows:
        raise click.UsageError("give games' ids, or --no-shows")
    with connect(server, token) as channel:
        stub, ids = TournamentsStub(channel), list(game_ids)
        if no_shows:
            ids += [g.game_id for g in _games(stub, ref) if g.reason == "no_show" and not g.void]
        if not ids:
            raise InputError("no game was forfeited by being offline")
        for at in range(0, len(ids), _VOIDED_AT_ONCE):
            some = ids[at : at + _VOIDED_AT_ONCE]
            status = stub.VoidGames(pb.VoidGamesRequest(tournament=ref.tournament, game_ids=some))
    show_status(status, as_json)


def _games(stub: TournamentsStub, ref: pb.TournamentRef) -> Iterator[pb.TournamentGame]:
    request = pb.ListTournamentGamesRequest(tournament=stub.GetTournament(ref).id)
    while page := stub.ListTournamentGames(request).games:
        yield from page
        request.start += len(page)
