"""`lost-cities bot run`."""

import asyncio
import signal
from contextlib import aclosing, closing, suppress

import click
import msgspec

from lost_cities.cli.options import BOTS_HELP
from lost_cities.cli.output import say, warn
from lost_cities.cli.remote import server_options
from lost_cities.sdk.players import load_player
from lost_cities.sdk.runner import Finished, Runner
from lost_cities_engine.agents.bot import Agent

_BATCHED_GAMES = 64


@click.command(epilog=BOTS_HELP)
@click.argument("bot")
@server_options
@click.option(
    "--at-once",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="Games to take at once, each decided on its own thread.  "
    f"[default: 1; {_BATCHED_GAMES} for a built-in or a policy]",
)
@click.option("--version", default="", metavar="LABEL", help="The ladder rates each separately.")
@click.option("--games", type=click.IntRange(1), metavar="N", help="Stop after this many.")
@click.option("--json", "as_json", is_flag=True, help="Print each result as a line of JSON.")
def run(
    bot: str,
    server: str,
    token: str | None,
    at_once: int | None,
    version: str,
    games: int | None,
    as_json: bool,
) -> None:
    """Connect a bot as the token's identity, and play the games that it is given.

    It reconnects by itself, and runs until interrupted.
    """
    with closing(load_player(bot)) as player:
        max_games = at_once or (_BATCHED_GAMES if isinstance(player, Agent) else 1)
        runner = Runner(
            player, token or "", server, max_games=max_games, version=version, report=warn
        )
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's `&` ignores it
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        with suppress(KeyboardInterrupt):
            asyncio.run(_play(runner, games, as_json))


async def _play(runner: Runner, games: int | None, as_json: bool) -> None:
    count = 0
    async with aclosing(runner.results()) as results:
        async for game in results:
            say(msgspec.json.encode(game._asdict()).decode() if as_json else _in_words(game))
            count += 1
            if count == games:
                return


def _in_words(game: Finished) -> str:
    result, seat = game.result, game.seat
    outcome = {1: "won", 0.5: "tied", 0: "lost"}[result.points(seat)]
    score = f"{result.scores[seat]} to {result.scores[1 - seat]}"
    how = f"by forfeit: {result.detail}" if result.forfeited else score
    return f"{game.game_id}  against {game.opponent}: {outcome} {how}"
