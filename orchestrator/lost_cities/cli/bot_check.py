"""`lost-cities bot check`: the entry test for a tournament, and a CI step."""

import shlex
import sys
import textwrap
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import click

from lost_cities.cli import options, playing
from lost_cities.cli.junit import Check, write_junit
from lost_cities.cli.output import json_option, print_json, printable, say
from lost_cities.sdk.check import drill, positions
from lost_cities.sdk.check.finding import Finding
from lost_cities_engine import InputError, Rules
from lost_cities_engine.arena.play import MOVE_TIME

EXIT_FAILED = 3  # 1 and 2 are taken by bad input and bad usage
_STATUS = {True: "pass", False: "fail", None: "skip"}
_COLORS = {True: "green", False: "red", None: "yellow"}
_NAME_WIDTH = 2 + max(map(len, (*positions.ITEMS, *drill.ITEMS)))
_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command(epilog=options.BOTS_HELP)
@click.argument("bot")
@click.option(
    "--grpc",
    "speaks_grpc",
    is_flag=True,
    help="BOT is a command that connects by itself, to LOST_CITIES_SERVER with LOST_CITIES_TOKEN. "
    "It takes the drill only.",
)
@options.rules_option
@click.option(
    "--move-time",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=MOVE_TIME,
    metavar="SECONDS",
    callback=options.finite,
    help="The allowance for a turn.",
)
@click.option(
    "--records",
    type=_FILE,
    default="bot-check-failures.jsonl",
    help="Where failing games go, if there are any.",
)
@click.option("--junit", type=_FILE, help="Write a JUnit report.")
@json_option
def check(
    bot: str,
    speaks_grpc: bool,
    rules: Rules,
    move_time: float,
    records: Path,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Try a bot in awkward positions, time it, then drill it on a server whose link fails.

    Exits with 0 if no item fails, and otherwise with 3.
    """
    for path in filter(None, (records, junit)):
        path.parent.mkdir(parents=True, exist_ok=True)
    stdout = sys.stdout  # while a bot is loaded, sys.stdout is stderr
    done: list[tuple[Finding, float]] = []
    started = time.monotonic()
    with closing(_findings(bot, speaks_grpc, rules, move_time)) as findings:
        for finding in findings:
            done.append((finding, time.monotonic() - started))
            started = time.monotonic()
            if not as_json:
                click.echo(_line(finding), stdout)
    saved = [finding.record for finding, _ in done if finding.record]
    if saved:
        records.write_text("".join(f"{game.to_json()}\n" for game in saved), encoding="utf-8")
    if junit:
        checks = [Check(one.name, one.passed, one.message, seconds) for one, seconds in done]
        write_junit(junit, f"lost-cities bot check {bot}", checks)
    failed = sum(finding.passed is False for finding, _ in done)
    if as_json:
        items = [_as_json(finding, seconds) for finding, seconds in done]
        where = printable(records) if saved else None
        print_json({"bot": printable(bot), "passed": not failed, "items": items, "records": where})
    elif failed:
        say(f"{failed} of {len(done)} items failed.")
        if saved:
            say(f"See the first failing game with: lost-cities replay {shlex.quote(str(records))}")
    else:
        say(f"{bot} is ready to play.")
    raise SystemExit(EXIT_FAILED if failed else 0)


def _findings(bot: str, speaks_grpc: bool, rules: Rules, move_time: float) -> Generator[Finding]:
    with playing.local_players([] if speaks_grpc else [bot], rules, positions.SEED) as players:
        for player in players:
            yield from positions.check_positions(player, rules, move_time)
            player.close()
        run = [sys.executable, "-P", "-m", "lost_cities", "bot", "run", "--", bot]
        yield from drill.drill(_words(bot) if speaks_grpc else run, rules, move_time)


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot read the command {command!r}: {str(error).lower()}") from None
    if not words:
        raise InputError('with --grpc, give a command in quotes, such as "node bot.js"')
    return words


def _line(finding: Finding) -> str:
    status = click.style(_STATUS[finding.passed].upper(), _COLORS[finding.passed])
    message = textwrap.indent(printable(finding.message), " " * (_NAME_WIDTH + 6)).lstrip()
    return f"{status}  {finding.name:<{_NAME_WIDTH}}{message}"


def _as_json(finding: Finding, seconds: float) -> dict[str, object]:
    return {
        "name": finding.name,
        "status": _STATUS[finding.passed],
        "message": finding.message,
        "seconds": round(seconds, 3),
        "game_id": finding.record and finding.record.game_id,
    }
