"""What the commands that look into one recorded game have in common."""

from pathlib import Path

import click

from lost_cities_engine.game.record import Record

record_argument = click.argument("file", metavar="RECORD", type=click.Path(path_type=Path))
game_option = click.option(
    "--game", default="1", metavar="N|ID", help="Which game, if the file holds several."
)


def seat_names(record: Record) -> tuple[str, str]:
    """The players' names, told apart even when a bot played itself."""
    first, second = record.players
    return (first, second) if first != second else (f"{first} (first)", f"{second} (second)")


def outcome(record: Record) -> str:
    result, names = record.result, seat_names(record)
    if result.winner not in (0, 1):
        return f"A tie at {result.scores[0]}."
    winner, loser = result.winner, 1 - result.winner
    if result.forfeited:
        return f"{names[winner]} won by forfeit ({result.detail or result.reason})."
    return (
        f"{names[winner]} beat {names[loser]}, {result.scores[winner]} to {result.scores[loser]}."
    )
