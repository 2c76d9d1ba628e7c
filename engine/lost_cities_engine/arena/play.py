"""Matches in this process. Every game that is played without a server starts here."""

import random
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from itertools import islice, repeat

from lost_cities_engine.agents.bot import Agent, Player
from lost_cities_engine.arena.game import Game
from lost_cities_engine.arena.room import Room
from lost_cities_engine.game.rules import Rules

MOVE_TIME = 10.0
AGENT_GAMES_AT_ONCE = 256
BOT_GAMES_AT_ONCE = 16


def play_games(
    first: Player,
    second: Player,
    rules: Rules,
    games: int,
    *,
    seed: int | None = None,
    paired: bool = True,
    move_time: float | None = MOVE_TIME,
    at_once: int | None = None,
) -> Generator[Game, None, None]:
    """Yield the games in order. Starts alternate; if `paired`, each deal is played twice running.

    `seed` fixes the deals. A bot forfeits a game by raising, by an answer that is not a legal
    action, or by taking over `move_time` seconds; with None it runs on this thread, untimed.
    An Agent is trusted: it is never timed, and what it raises ends the match.
    """
    first.check_rules(rules)
    second.check_rules(rules)
    only_agents = isinstance(first, Agent) and isinstance(second, Agent)
    at_once = at_once or (AGENT_GAMES_AT_ONCE if only_agents else BOT_GAMES_AT_ONCE)
    deals = enumerate(islice(_deal_seeds(seed, paired), games))
    # Small rounds come first, so that a slow or broken bot shows itself early.
    size = at_once if only_agents else min(2, at_once)
    with ExitStack() as cleanup:
        room = Room((first, second), None if only_agents else move_time, cleanup)
        while numbered_deals := list(islice(deals, size)):
            yield from room.play(rules, numbered_deals)
            size = min(2 * size, at_once)


def _deal_seeds(seed: int | None, paired: bool) -> Iterator[int]:
    rng = random.Random(None if seed is None else f"deals {seed}")
    while True:
        yield from repeat(rng.getrandbits(64), 2 if paired else 1)
