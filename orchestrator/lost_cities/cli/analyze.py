"""`lost-cities analyze`: why did I lose?"""

from pathlib import Path

import click
import msgspec

from lost_cities.cli.output import json_option, print_json, print_table, say
from lost_cities.cli.recorded import game_option, outcome, record_argument, seat_names
from lost_cities.sdk.records import load_record
from lost_cities_engine.arena.analysis import analyze


@click.command()
@record_argument
@game_option
@click.option(
    "--top", type=click.IntRange(1), default=5, metavar="N", help="Moves to list for each seat."
)
@json_option
def command(file: Path, game: str, top: int, as_json: bool) -> None:
    """Separate the luck of the cards from the decisions, and list the costliest moves."""
    record = load_record(file, game)
    analysis = analyze(record)
    if as_json:
        about = {"game_id": record.game_id, "players": record.players, "result": record.result}
        print_json(about | msgspec.structs.asdict(analysis))
        return
    names = seat_names(record)
    parts = {
        "Moving first": analysis.start,
        "Luck of the deal": analysis.deal_luck,
        f"Luck of {names[0]}'s draws": analysis.draw_luck[0],
        f"Luck of {names[1]}'s draws": analysis.draw_luck[1],
        f"{names[0]}'s decisions": analysis.decisions[0],
        f"{names[1]}'s decisions": 0 - analysis.decisions[1],
        "Hidden hands, and our error": analysis.unexplained,
        "Expected margin" if record.result.forfeited else "Margin": analysis.expected[-1],
    }
    say(f"{record.game_id}: {outcome(record)}\n")
    print_table(
        ["", f"For {names[0]}"], [(label, f"{points:+.1f}") for label, points in parts.items()]
    )
    for seat, name in enumerate(names):
        rows = [
            (mistake.move, mistake.played, mistake.preferred, f"{mistake.cost:.1f}")
            for mistake in analysis.mistakes
            if mistake.seat == seat
        ]
        if rows:
            title = f"\n{name}'s costliest moves, by what it could know:"
            print_table(["Move", "Played", "deep-cfr prefers", "Cost"], rows[:top], title)
        else:
            say(f"\ndeep-cfr finds no fault with {name}'s moves.")
