"""`lost-cities bot new`: a working bot to start from."""

import shlex
from importlib.resources import files
from pathlib import Path

import click

from lost_cities.cli.output import say
from lost_cities_engine import InputError


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), default="bot.py")
def new(file: Path) -> None:
    """Write a short, working bot to FILE, which is bot.py unless given."""
    if file.suffix != ".py":
        raise InputError(f"the bot is in Python, so name its file {file.stem}.py")
    if file.exists():
        raise InputError(f"{file} exists already")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(files("lost_cities.sdk").joinpath("template.py").read_bytes())
    say(f"Wrote {file}. Now try:\n  lost-cities match {shlex.quote(str(file))} random")
