"""`lost-cities compare`: play until the evidence is enough."""

import math
import time
from contextlib import closing
from pathlib import Path

import click
import msgspec

from lost_cities.cli import options, playing
from lost_cities.cli.junit import Check, write_junit
from lost_cities.cli.output import json_option, plus_minus, print_json, progress, say
from lost_cities.cli.summary import print_summary
from lost_cities_engine import Rules
from lost_cities_engine.arena.sequential import SequentialTest, Verdict, margin_to_test
from lost_cities_engine.arena.statistics import Tally

# 1 and 2 are taken by bad input and bad usage.
EXIT_CODES = {Verdict.BETTER: 0, Verdict.WORSE: 3, Verdict.UNDECIDED: 4}
_PASSED = {Verdict.BETTER: True, Verdict.WORSE: False, Verdict.UNDECIDED: None}
# These assume a number of games that was fixed beforehand.
_FIXED_SAMPLE_FIELDS = ("win_rate_interval", "margin_error", "adjusted_margin_error")


@click.command(epilog=options.BOTS_HELP)
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option(
    "--alpha",
    type=click.FloatRange(0, 0.5, min_open=True),
    default=0.05,
    metavar="P",
    callback=options.finite,
    help="The most that equal bots risk being called better or worse.",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    default=1.0,
    metavar="POINTS",
    callback=options.finite,
    help="Stop undecided once any gap is shown to be smaller.",
)
@click.option(
    "--max-games",
    type=click.IntRange(2, 10**9),
    default=20_000,
    metavar="N",
    help="Stop undecided after so many.",
)
@options.seed_option
@options.rules_option
@options.fresh_deals_option
@click.option(
    "--adjust-luck/--no-adjust-luck",
    default=True,
    help="Take the cards' luck out of margins: far fewer games, for under a millisecond each.",
)
@options.records_option
@options.move_time_option
@options.at_once_option
@click.option(
    "--junit",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write a JUnit report: better passes, worse fails, undecided is skipped.",
)
@json_option
def command(
    first: str,
    second: str,
    alpha: float,
    tolerance: float,
    max_games: int,
    seed: int | None,
    rules: Rules,
    fresh_deals: bool,
    adjust_luck: bool,
    records: Path | None,
    move_time: float | None,
    at_once: int | None,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Play until A is shown to be better or worse than B, by mean margin.

    Exits with 0 for better, 3 for worse and 4 for undecided.
    """
    started, seed = time.monotonic(), playing.pick_seed(seed)
    test, tally = SequentialTest(alpha, tolerance), Tally(not fresh_deals)
    forfeits: list[str] = []
    meter = playing.luck_meter(rules, seed) if adjust_luck else None
    terms = {"paired": not fresh_deals, "move_time": move_time, "at_once": at_once}
    if junit:
        junit.touch()  # a bad path should fail before the games are played
    with (
        progress("Comparing", None) as update,
        playing.local_games((first, second), rules, max_games // 2 * 2, seed, **terms) as played,
        closing(playing.logged(played, records, forfeits)) as games,
    ):
        for pair in zip(games, games, strict=True):
            margin = 0.0
            for game in pair:
                luck = meter(game) if meter else None
                tally.add(game.result, game.seat, luck)
                margin += margin_to_test(rules, game.result, game.seat, luck) / 2
            test.add(margin)
            update(2 * test.pairs, plus_minus(test.margin, _error(test)))
            if test.finished:
                break
    summary, conclusion = tally.summary(), _conclusion(first, second, test, alpha, tolerance)
    if junit:
        check = Check(
            f"{first} is better than {second}",
            _PASSED[test.verdict],
            "\n".join([conclusion, *forfeits]),
            time.monotonic() - started,
        )
        write_junit(junit, "lost-cities compare", [check])
    if as_json:
        totals = msgspec.structs.asdict(summary)
        print_json(
            {
                "verdict": test.verdict,
                "difference": test.margin,
                "difference_error": _error(test),
                "alpha": alpha,
                "within_tolerance": test.level,
                "players": (first, second),
                "rules": rules.name,
                "seed": seed,
                **{key: value for key, value in totals.items() if key not in _FIXED_SAMPLE_FIELDS},
                "first_forfeits": forfeits,
            }
        )
    else:
        print_summary((first, second), rules, seed, summary, errors=False)
        say(conclusion)
    raise SystemExit(EXIT_CODES[test.verdict])


def _error(test: SequentialTest) -> float | None:
    return test.error if math.isfinite(test.error) else None


def _conclusion(
    first: str, second: str, test: SequentialTest, alpha: float, tolerance: float
) -> str:
    gap = f"{plus_minus(test.margin, _error(test))} points a game"
    sure = f"{100 * (1 - alpha):g}% confidence"
    if test.verdict is not Verdict.UNDECIDED:
        return f"{first} is {test.verdict} than {second}: {gap}, at {sure}."
    if test.level:
        return f"Undecided: {gap}. At {sure}, any gap is under {tolerance:g}."
    return f"Undecided: {gap}. A higher --max-games may settle it."
