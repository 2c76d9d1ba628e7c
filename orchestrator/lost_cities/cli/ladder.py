"""`lost-cities ladder`."""

import click
from google.protobuf.empty_pb2 import Empty

from lost_cities.cli.messages import plain
from lost_cities.cli.options import parse_rules
from lost_cities.cli.output import json_option, print_json, print_table, say
from lost_cities.cli.remote import server_options
from lost_cities.cli.tables import moment
from lost_cities.sdk.connection import connect
from lost_cities.v1 import ladder_pb2 as pb
from lost_cities.v1.identities_pb2 import IdentityRef
from lost_cities.v1.ladder_pb2_grpc import LadderStub
from lost_cities.wire.messages import rules_to_wire


@click.group("ladder")
def command() -> None:
    """Run and read the standing ladder. Changes need the operator's token."""


@command.command()
@click.option("--rules", metavar="PRESET", help="Each has its own ratings.  [at first: classic]")
@click.option("--anchor", metavar="BUILT-IN", help="It is rated 1500.  [at first: heuristic]")
@click.option(
    "--games-per-hour",
    type=click.IntRange(1, 1_000_000),
    help="The most for each player.  [at first: 120]",
)
@click.option(
    "--clock",
    type=(float, float),
    metavar="MOVE BANK",
    help="Seconds for each turn, and to spare in each game.  [at first: 10 60]",
)
@server_options
@json_option
def start(
    rules: str | None,
    anchor: str | None,
    games_per_hour: int | None,
    clock: tuple[float, float] | None,
    server: str,
    token: str | None,
    as_json: bool,
) -> None:
    """Pair whoever is online, until stopped. Terms that are not given stay as they were."""
    request = pb.StartLadderRequest(anchor=anchor, games_per_hour=games_per_hour)
    if rules:
        request.config.CopyFrom(rules_to_wire(parse_rules(rules)))
    if clock:
        request.clock.move_seconds, request.clock.bank_seconds = clock
    with connect(server, token) as channel:
        _show(LadderStub(channel).StartLadder(request), as_json)


@command.command()
@server_options
@json_option
def stop(server: str, token: str | None, as_json: bool) -> None:
    """Make no more pairings. The ratings are kept."""
    with connect(server, token) as channel:
        _show(LadderStub(channel).StopLadder(Empty()), as_json)


@command.command()
@server_options
@json_option
def show(server: str, token: str | None, as_json: bool) -> None:
    """Show the rating of each version of each player, and who is benched."""
    with connect(server, token) as channel:
        _show(LadderStub(channel).GetLadder(Empty()), as_json)


@command.command()
@click.argument("name")
@server_options
@json_option
def unbench(name: str, server: str, token: str | None, as_json: bool) -> None:
    """Let a benched bot play again at once."""
    with connect(server, token) as channel:
        _show(LadderStub(channel).Unbench(IdentityRef(name=name)), as_json)


@command.command()
@click.argument("name")
@server_options
@json_option
def history(name: str, server: str, token: str | None, as_json: bool) -> None:
    """Show a player's rating over time."""
    with connect(server, token) as channel:
        found = LadderStub(channel).GetRatingHistory(IdentityRef(name=name))
    if as_json:
        print_json(plain(found))
    elif not found.points:
        say(f"{name} has no rated games.")
    else:
        rows = [(moment(p.at), p.version or None, _rating(p), f"{p.games:,}") for p in found.points]
        print_table(("When", "Version", "Rating", "Games"), rows)


def _rating(rated: pb.Rating | pb.RatingPoint) -> str:
    return f"{rated.rating:.0f} ± {rated.error:.0f}"


def _show(board: pb.LadderBoard, as_json: bool) -> None:
    if as_json:
        print_json(plain(board))
        return
    if not board.rules:
        say("There is no ladder yet. The operator starts it with `lost-cities ladder start`.")
        return
    pace = f"running at up to {board.games_per_hour:,} games an hour each"
    say(f"Ladder: {board.rules}, {pace if board.running else 'stopped'}, {board.games:,} rated")
    rows = [
        (
            r.rank,
            r.name,
            r.version or None,
            _rating(r),
            f"{r.games:,}",
            f"{r.score:.1%}",
            f"{r.forfeits:,}",
            "anchor" if r.anchor else "online" if r.online else "",
        )
        for r in board.ratings
    ]
    if rows:
        print_table(("#", "Player", "Version", "Rating", "Games", "Score", "Forfeits", ""), rows)
        say("Ranked by the low end of each 95% interval, which is relative to the anchor.")
    for bot in board.benched:
        say(f"{bot.name} is benched until {moment(bot.until)} or a new version: it {bot.reason}.")
