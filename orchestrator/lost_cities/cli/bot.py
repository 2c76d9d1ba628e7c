"""`lost-cities bot`."""

import click

from lost_cities.cli.bot_check import check
from lost_cities.cli.bot_new import new
from lost_cities.cli.bot_run import run


@click.group("bot", commands=[new, check, run])
def command() -> None:
    """Write, check and connect a bot."""
