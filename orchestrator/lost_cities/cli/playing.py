"""What the commands that play games between two bots have in common."""

import math
import random
import secrets
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from pathlib import Path

import click
import msgspec

from lost_cities.cli.output import plus_minus, say, warn
from lost_cities.sdk.players import load_player
from lost_cities_engine import PRESETS, InputError, Rules
from lost_cities_engine.agents.bot import Player
from lost_cities_engine.arena.game import Game
from lost_cities_engine.arena.play import BOT_GAMES_AT_ONCE, MOVE_TIME
from lost_cities_engine.arena.statistics import Summary

FORFEITS_SHOWN = 10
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


def pick_seed(seed: int | None) -> int:
    """Every local run has a seed, which it prints, so that any of them can be repeated."""
    return secrets.randbelow(10**9) if seed is None else seed


@contextmanager
def local_players(specs: Iterable[str], rules: Rules, seed: int) -> Iterator[list[Player]]:
    """Load the bots and close them afterwards. Meanwhile, what they print goes to stderr."""
    seeds = random.Random(f"bots {seed}")
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, signal.default_int_handler)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        players = [
            stack.enter_context(closing(load_player(spec, seeds.getrandbits(32)))) for spec in specs
        ]
        for player in players:
            player.check_rules(rules)
        yield players


def logged(
    games: Iterable[Game], records: Path | None, forfeits: list[str]
) -> Generator[Game, None, None]:
    """Pass the games on, saving each, and reporting and keeping the first few forfeits."""
    with ExitStack() as stack:
        file = stack.enter_context(records.open("w", encoding="utf-8")) if records else None
        for game in games:
            if file:
                file.write(game.record().to_json() + "\n")
            if game.result.forfeited and len(forfeits) < FORFEITS_SHOWN:
                forfeits.append(game.result.detail or game.result.reason)
                warn(f"Forfeit: {forfeits[-1]}")
            yield game


def luck_meter(rules: Rules, seed: int) -> Callable[[Game], float | None] | None:
    """Seat 0's luck in a game, by the shipped critic; None if that does not cover the rules."""
    from lost_cities_engine.arena.luck import game_luck
    from lost_cities_engine.policy.file import shipped

    policy = shipped()
    if not policy.covers(rules):
        warn(f"No critic covers these rules ({rules.name}), so the results are raw.")
        return None
    return lambda game: (
        None if game.result.forfeited else game_luck(policy.critic, game.state, seed)
    )


def print_summary(
    names: tuple[str, str], rules: Rules, seed: int | None, summary: Summary, *, errors: bool = True
) -> None:
    """Without `errors`, the intervals are left out: they assume a fixed number of games."""
    deals = "paired deals" if summary.paired else "fresh deals"
    seeded = "" if seed is None else f", seed {seed}"
    games = f"{summary.games:,} game{'s' * (summary.games != 1)}"
    say(f"{names[0]} against {names[1]}: {games}, {rules.name}, {deals}{seeded}")
    low, high = summary.win_rate_interval
    lines = {
        "Won, tied, lost": f"{summary.wins:,}, {summary.ties:,}, {summary.losses:,}",
        "Win rate": f"{summary.win_rate:.1%}" + f" ({low:.1%} to {high:.1%})" * errors,
    }
    if summary.mean_margin is not None:
        lines["Mean score"] = f"{summary.mean_score:.1f} to {summary.mean_opponent_score:.1f}"
        lines["Margin"] = plus_minus(summary.mean_margin, summary.margin_error if errors else None)
    if summary.adjusted_margin is not None:
        error = summary.adjusted_margin_error if errors else None
        lines["Margin less luck"] = plus_minus(summary.adjusted_margin, error)
    if summary.forfeits or summary.opponent_forfeits:
        lines["Forfeits"] = (
            f"{summary.forfeits:,} by {names[0]}, {summary.opponent_forfeits:,} by {names[1]} "
            "(losses, left out of the margin)"
        )
    for label, value in lines.items():
        say(f"  {label:<18}{value}")
