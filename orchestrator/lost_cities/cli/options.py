"""The options that several commands share."""

import math
from pathlib import Path

import click
import msgspec

from lost_cities_engine import PRESETS, InputError, Rules
from lost_cities_engine.arena.play import BOT_GAMES_AT_ONCE, MOVE_TIME

BOTS_HELP = """A bot is a built-in (random, discard-only, heuristic, deep-cfr), a policy file,
a Python file, or a command in quotes, such as "node bot.js"."""


def parse_rules(text: str) -> Rules:
    """A preset's name, or the fields that differ from `classic`, as `Rules.name` gives them."""
    if "=" not in text:
        return Rules.preset(text)
    pairs = (part.partition("=") for part in text.split(","))
    fields = {name.strip(): value.strip() for name, _, value in pairs}
    try:
        return msgspec.convert(fields, Rules, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"cannot read the rules {text!r}: {error}") from None


def finite(_context: click.Context, _option: click.Parameter, value: float) -> float:
    """An option's callback, since a FloatRange lets NaN through."""
    if not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number")
    return value


rules_option = click.option(
    "--rules",
    default="classic",
    metavar="PRESET",
    callback=lambda _context, _option, text: parse_rules(text),
    help=f"{' or '.join(PRESETS)}, or changes to classic such as n_colors=3,hand_size=5.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**64 - 1), help="Repeat a run exactly.  [default: random]"
)
fresh_deals_option = click.option(
    "--fresh-deals", is_flag=True, help="Deal anew for every game, in place of once for each pair."
)
move_time_option = click.option(
    "--move-time",
    type=click.FloatRange(0, 86_400),
    default=MOVE_TIME,
    metavar="SECONDS",
    callback=lambda context, option, value: finite(context, option, value) or None,
    help="A slower decision forfeits the game. 0 is no limit, for a debugger.",
)
at_once_option = click.option(
    "--at-once",
    type=click.IntRange(1, 4096),
    metavar="N",
    help=f"Games in progress at a time.  [default: {BOT_GAMES_AT_ONCE}; more between built-ins]",
)
records_option = click.option(
    "--records",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Save every game to this file, as JSON Lines.",
)
