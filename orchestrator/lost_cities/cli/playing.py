"""Playing games in this process, for the commands that do."""

import random
import secrets
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from lost_cities.cli.output import warn
from lost_cities.sdk.players import load_player
from lost_cities_engine import Rules
from lost_cities_engine.agents.bot import Player
from lost_cities_engine.arena.game import Game
from lost_cities_engine.arena.play import play_games

FORFEITS_SHOWN = 10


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


@contextmanager
def local_games(
    specs: tuple[str, str], rules: Rules, games: int, seed: int, **terms: Any
) -> Iterator[Iterator[Game]]:
    """Load the two bots, and yield their games. The terms are those of `play_games`."""
    with (
        local_players(specs, rules, seed) as (one, other),
        closing(play_games(one, other, rules, games, seed=seed, **terms)) as played,
    ):
        yield played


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
