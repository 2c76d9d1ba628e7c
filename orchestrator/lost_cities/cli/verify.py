"""`lost-cities verify`: check records with no server."""

from pathlib import Path

import click

from lost_cities.cli.output import json_option, print_json, say
from lost_cities.sdk.records import read_records
from lost_cities_engine import InputError


@click.command()
@click.argument(
    "files", metavar="RECORD...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--hash",
    "published",
    metavar="HEX",
    help="The deal's hash as you saw it before the first move. A game must have it.",
)
@json_option
def command(files: tuple[Path, ...], published: str | None, as_json: bool) -> None:
    """Check that each deal matches its published hash, and that the moves give the result.

    A file holds one record or many. Exits with 1 if any fails.
    """
    games = hashed = 0
    failures, missing = [], published.strip().lower() if published is not None else None
    for path in files:
        for number, record in enumerate(read_records(path), 1):
            games += 1
            hashed += record.deal_hash is not None
            missing = None if record.deal_hash == missing else missing
            try:
                record.verify()
            except InputError as error:
                failures.append(f"{path}, game {number} ({record.game_id}): {error}")
    if missing is not None:
        failures.append(f"no game has the hash {missing}")
    if as_json:
        print_json({"ok": not failures, "games": games, "hashed": hashed, "failures": failures})
    elif failures:
        say("\n".join(f"FAILED {failure}" for failure in failures))
    else:
        say(f"OK: the moves give the result in {games:,} game{'s' * (games != 1)}.")
        if hashed:
            say(f"The deal matches its hash in {hashed:,} of them.")
        if hashed < games:
            say(f"No hash to check in {games - hashed:,} of them: only refereed deals have one.")
    if failures:
        raise SystemExit(1)
