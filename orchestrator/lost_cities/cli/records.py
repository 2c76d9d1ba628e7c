"""`lost-cities records`."""

import click

from lost_cities.cli.remote import server_options
from lost_cities.sdk.connection import connect
from lost_cities.v1 import matches_pb2 as pb
from lost_cities.v1.matches_pb2_grpc import MatchesStub


@click.command("records")
@click.option("--game", metavar="ID", help="One game.")
@click.option("--match", metavar="ID", help="A match's finished games.")
@click.option("--player", metavar="NAME", help="Every finished game of a bot or a built-in.")
@server_options
def command(
    game: str | None, match: str | None, player: str | None, server: str, token: str | None
) -> None:
    """Print records as JSON Lines, for `verify`, `replay` and `analyze`."""
    if sum(choice is not None for choice in (game, match, player)) != 1:
        raise click.UsageError("give one of --game, --match and --player")
    with connect(server, token) as channel:
        stub = MatchesStub(channel)
        if game is not None:
            click.echo(stub.GetRecord(pb.RecordRef(game_id=game)).json)
            return
        request = pb.ListRecordsRequest(match_id=match or "")
        if player is not None:
            request.player = player
        for record in stub.ListRecords(request):
            click.echo(record.json)
