"""`lost-cities tournament enrol`."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from lost_cities.cli.output import json_option, print_json, warn
from lost_cities.cli.remote import server_options
from lost_cities.cli.sheets import csv_bytes, read_roster
from lost_cities.cli.tournament_run import calling_about, file_argument
from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities_engine import InputError


@click.command()
@file_argument
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new CSV file for the tokens, which only you can read.  [default: print them]",
)
@server_options
@json_option
def enrol(file: Path, out: Path | None, server: str, token: str | None, as_json: bool) -> None:
    """Make an identity for each team in a CSV file, and give its rows back with their tokens.

    The file needs a column headed name or team. A team that has a token keeps it.
    """
    headers, teams = read_roster(file)
    with ExitStack() as stack:
        # Opened first: tokens are shown once, so there must be somewhere to put them.
        target = stack.enter_context(_new_private_file(out)) if out else None
        with calling_about(file, server, token, {team.name: team.line for team in teams}) as stub:
            tokens = stub.Enrol(pb.EnrolRequest(names=[team.name for team in teams])).tokens
        issued = list(zip(teams, tokens, strict=True))
        sheet = csv_bytes([*headers, "token"], [[*team.cells, new] for team, new in issued])
        if target:
            target.write(sheet)
    if as_json:
        print_json({"teams": [{"name": team.name, "token": new or None} for team, new in issued]})
    elif not out:
        click.echo(sheet, nl=False)
    warn(f"Enrolled {sum(map(bool, tokens))} of {len(teams)}. Tokens are shown only this once.")
    if known := [team.name for team, new in issued if not new]:
        warn(f"These keep the tokens that they have (see `token rotate`): {', '.join(known)}")


@contextmanager
def _new_private_file(path: Path) -> Iterator[BinaryIO]:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise InputError(f"{path} exists, and may hold tokens; choose another name") from None
    with os.fdopen(descriptor, "wb") as file:
        try:
            yield file
        finally:
            if not file.tell():
                path.unlink()
