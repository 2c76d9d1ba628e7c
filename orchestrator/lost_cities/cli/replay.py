"""`lost-cities replay`: step through a recorded game, or hand one of its positions to a bot."""

import os
import re
import sys
import termios
import tty
from contextlib import ExitStack, suppress
from pathlib import Path

import click
from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from lost_cities.cli import playing
from lost_cities.cli.output import console, json_option, print_json, printable, say
from lost_cities.cli.recorded import game_option, outcome, record_argument, seat_names
from lost_cities.sdk.records import ask, load_record, view_before
from lost_cities_engine import GameState, InputError
from lost_cities_engine.arena.faults import BotError
from lost_cities_engine.game.cards import COLOR_NAMES
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.text import faces, position_text

_STYLES = ("yellow", "bright_blue", "default", "green", "red", "magenta", "dark_orange", "grey58")
_WHOLE_GAME = 10**9
_KEYS = {
    1: ("\x1b[C", "\x1bOC", " ", "\n", "n", "l"),
    -1: ("\x1b[D", "\x1bOD", "\x7f", "p", "h"),
    10: ("\x1b[B", "\x1bOB", "j"),
    -10: ("\x1b[A", "\x1bOA", "k"),
    _WHOLE_GAME: ("\x1b[F", "\x1bOF", "\x1b[4~", "G"),
    -_WHOLE_GAME: ("\x1b[H", "\x1bOH", "\x1b[1~", "g"),
}
_STEPS = {key: step for step, keys in _KEYS.items() for key in keys}
_KEY = re.compile(r"\x1b[\[O]\d*.|.", re.DOTALL)
_QUIT = {"q", "\x1b", "\x04"}
_HELP = "→ next   ← back   ↓ ↑ ten moves   g G start, end   q quit"


@click.command()
@record_argument
@game_option
@click.option(
    "--move", type=click.IntRange(1), metavar="N", help="Start at the position before this move."
)
@click.option(
    "--ask",
    "bot",
    metavar="BOT",
    help="Show this bot's answer at --move, or where the game was forfeited. Debuggers work.",
)
@json_option
def command(file: Path, game: str, move: int | None, bot: str | None, as_json: bool) -> None:
    """Step through a recorded game with the arrow keys. In a pipe, list its moves."""
    record = load_record(file, game)
    final = record.replay()
    if move is not None:
        view_before(record, move)
    if bot is not None:
        if move is None and final.terminal:
            raise InputError("--ask needs a --move, since nobody forfeited this game")
        _ask(bot, record, move or final.version + 1, as_json)
    elif as_json:
        moves = [_move_as_json(record, final, index) for index in range(final.version)]
        about = {"game_id": record.game_id, "players": record.players, "result": record.result}
        print_json({**about, "moves": moves[(move or 1) - 1 :]})
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _browse(record, final, (move or 1) - 1)
    elif move is not None:
        console().print(_board(record, final, move - 1))
    else:
        for index in range(final.version):
            say(_move_line(record, final, index))
        say(outcome(record))


def _browse(record: Record, final: GameState, version: int) -> None:
    # Not click.getchar, which drops the keys that arrive between its calls.
    keyboard = sys.stdin.fileno()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(termios.tcsetattr, keyboard, termios.TCSADRAIN, termios.tcgetattr(keyboard))
        tty.setcbreak(keyboard)
        screen = stack.enter_context(console().screen())
        while True:
            screen.update(Group(_board(record, final, version), Text(f"\n{_HELP}", "dim")))
            keys = _KEY.findall(os.read(keyboard, 4096).decode(errors="replace"))
            if not keys or not _QUIT.isdisjoint(keys):
                return
            for key in keys:
                version = min(max(version + _STEPS.get(key, 0), 0), final.version)


def _board(record: Record, final: GameState, version: int) -> Group:
    state, rules, names = final.at(version), record.rules, seat_names(record)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in ("", "A holds", "A's expedition", "Pile", "B's expedition", "B holds"):
        table.add_column(header, overflow="fold")
    for color in range(rules.n_colors):
        held = [faces(rules, (c for c in state.hand(seat) if c.color == color)) for seat in (0, 1)]
        laid = [
            f"{faces(rules, cards)} ({state.expedition_scores(seat)[color]:+})" if cards else ""
            for seat in (0, 1)
            for cards in [state.expeditions(seat)[color]]
        ]
        pile = faces(rules, state.piles[color])
        table.add_row(
            COLOR_NAMES[color], held[0], laid[0], pile, laid[1], held[1], style=_STYLES[color]
        )
    scores = (f"{'AB'[seat]}: {names[seat]} {state.score(seat):+}" for seat in (0, 1))
    heading = f"{record.game_id}   {'   '.join(scores)}   deck: {state.deck_size}\n"
    last = f"Last: {_move_line(record, final, version - 1)}" if version else ""
    ended = version == final.version
    coming = outcome(record) if ended else f"Next: {_move_line(record, final, version)}"
    return Group(Text(printable(heading), "bold"), table, Text(printable(f"\n{last}\n{coming}")))


def _move_as_json(record: Record, final: GameState, index: int) -> dict[str, object]:
    seat, kind, card = final.history[index]
    words = record.rules.describe(kind, card)
    if card is None:
        words += f" ({record.rules.card_name(final.at(index).deck[0])})"
    note = record.notes.get(index)
    return {
        "move": index + 1,
        "seat": seat,
        "action": record.actions[index],
        "text": words,
        "note": note,
    }


def _move_line(record: Record, final: GameState, index: int) -> str:
    move = _move_as_json(record, final, index)
    name = seat_names(record)[final.history[index].seat]
    return f"{index + 1}. {name}: {move['text']}" + (f" - {move['note']}" if move["note"] else "")


def _ask(spec: str, record: Record, move: int, as_json: bool) -> None:
    view = view_before(record, move)
    with playing.local_players([spec], record.rules, 0) as (player,):
        try:
            action, note = ask(player, record, move)
        except BotError as error:
            raise InputError(printable(f"move {move}: {spec} {error}")) from None
    words = record.rules.describe(*view.action(action)[1:])
    if as_json:
        print_json({"move": move, "seat": view.seat, "action": action, "text": words, "note": note})
    else:
        say(position_text(view, with_rules=False))
        say(f"\n{spec} answers {action}: {words}" + (f" - {note}" if note else ""))
