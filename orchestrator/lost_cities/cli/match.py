"""`lost-cities match`: a fixed number of games, in this process or on a server."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import click
import msgspec
from click.core import ParameterSource

from lost_cities.cli import options, playing
from lost_cities.cli.output import json_option, print_json, progress
from lost_cities.cli.summary import print_summary
from lost_cities_engine import InputError, Rules
from lost_cities_engine.arena.game import Game
from lost_cities_engine.arena.statistics import Summary, Tally, are_paired
from lost_cities_engine.game.record import Record


@click.command(epilog=f"{options.BOTS_HELP} On a server, it is a built-in or an identity's name.")
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option("--games", type=click.IntRange(1, 10**9), default=200, metavar="N", help="How many.")
@options.seed_option
@options.rules_option
@options.fresh_deals_option
@click.option("--adjust-luck", is_flag=True, help="Add the margin less the luck of the cards.")
@options.records_option
@options.move_time_option
@options.at_once_option
@click.option(
    "--server",
    is_flag=False,
    flag_value="",
    metavar="[HOST:PORT]",
    help="Play there, or with no address at LOST_CITIES_SERVER.  [default: in this process]",
)
@click.option("--token", envvar="LOST_CITIES_TOKEN", show_envvar=True, help="For the server.")
@json_option
def command(
    first: str,
    second: str,
    games: int,
    seed: int | None,
    rules: Rules,
    fresh_deals: bool,
    adjust_luck: bool,
    records: Path | None,
    move_time: float | None,
    at_once: int | None,
    server: str | None,
    token: str | None,
    as_json: bool,
) -> None:
    """Play games between two bots, and report from A's side with 95% intervals."""
    forfeits: list[str] = []
    luck_seed = playing.pick_seed(seed)
    luck = playing.luck_meter(rules, luck_seed) if adjust_luck else None
    if server is None:
        seed, paired = luck_seed, not fresh_deals
        with (
            progress("Playing", games) as update,
            playing.local_games(
                (first, second),
                rules,
                games,
                seed,
                paired=paired,
                move_time=move_time,
                at_once=at_once,
            ) as played,
        ):
            summary = _sum_up(playing.logged(played, records, forfeits), paired, luck, update)
    else:
        saved = _play_on_server(server, token, first, second, rules, games, seed, records)
        replayed = (Game.from_record(number, record) for number, record in enumerate(saved))
        with progress("Adding up", games) as update:
            logged = playing.logged(replayed, None, forfeits)
            summary = _sum_up(logged, are_paired(saved), luck, update)
    if as_json:
        setting = {"players": (first, second), "rules": rules.name, "seed": seed}
        print_json({**setting, **msgspec.structs.asdict(summary), "first_forfeits": forfeits})
    else:
        print_summary((first, second), rules, seed, summary)


def _sum_up(
    games: Iterable[Game],
    paired: bool,
    luck: Callable[[Game], float | None] | None,
    update: Callable[[int], None],
) -> Summary:
    tally = Tally(paired)
    for game in games:
        tally.add(game.result, game.seat, luck(game) if luck else None)
        update(game.number + 1)
    return tally.summary()


def _play_on_server(
    server: str,
    token: str | None,
    first: str,
    second: str,
    rules: Rules,
    games: int,
    seed: int | None,
    records: Path | None,
) -> list[Record]:
    from lost_cities.cli.remote import play_match

    context = click.get_current_context()
    for option in ("move_time", "at_once"):
        if context.get_parameter_source(option) is ParameterSource.COMMANDLINE:
            raise InputError(f"--{option.replace('_', '-')} is for matches without --server")
    address = server or os.environ.get("LOST_CITIES_SERVER")
    if not address:
        raise InputError("give --server an address, or set LOST_CITIES_SERVER")
    if records:
        records.touch()  # a bad path should fail before the match does any work
    with progress("Playing", games) as update:
        saved = play_match(address, token, first, second, rules, games, seed, update)
    if records:
        records.write_text("".join(f"{record.to_json()}\n" for record in saved), encoding="utf-8")
    return saved
