"""Record files, and the positions in them."""

import inspect
import json
import re
from collections.abc import Iterator
from contextlib import closing
from os import PathLike
from pathlib import Path

from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities_engine import InputError, View
from lost_cities_engine.agents.bot import Noted, Player
from lost_cities_engine.arena.faults import read_decision
from lost_cities_engine.game.record import Record

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")


def read_records(path: str | PathLike[str]) -> Iterator[Record]:
    """One record, JSON Lines or a JSON array, indented or not."""
    data = Path(path).read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise InputError(f"{path} is not a game record: it is not UTF-8 text") from None
    decoder, start, found = json.JSONDecoder(), 0, False
    while (gap := _BETWEEN_RECORDS.match(text, start)) and (start := gap.end()) < len(text):
        try:
            end = decoder.raw_decode(text, start)[1]
            record = Record.from_json(text[start:end])
        except json.JSONDecodeError as error:
            cause = f"not a game record: bad JSON ({error.msg.removesuffix(' at').lower()})"
            raise InputError(f"{path}, line {error.lineno}: {cause}") from None
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, start) + 1
            cause = str(error) if isinstance(error, InputError) else "not a game record"
            raise InputError(f"{path}, line {line}: {cause}") from None
        start, found = end, True
        yield record
    if not found:
        raise InputError(f"{path} holds no game record")


def load_record(path: str | PathLike[str], game: int | str = 1) -> Record:
    """A game by its place in the file, counted from 1, or by its id."""
    count = 0
    for count, record in enumerate(read_records(path), 1):
        if str(game) in (str(count), record.game_id):
            return record
    raise InputError(f"{path} has no game {game}; it holds games 1 to {count}")


def view_before(record: Record, move: int) -> View:
    """What the mover saw before that move, counted from 1 as in forfeits and analyses."""
    final = record.replay()
    last = final.version + (not final.terminal)  # a forfeit is a move that was never made
    if not 1 <= move <= last:
        raise InputError(f"the game has moves 1 to {last}, not {move}")
    state = final.at(move - 1)
    return state.view(state.current_player)


def ask(player: Player, record: Record, move: int) -> Noted:
    """A player's answer in that position, untimed and on this thread. What it raises is not caught.

    A class may keep state, so its instance first sees the seat's earlier positions.
    """
    from asyncio import Runner, wait_for

    view = view_before(record, move)
    player.check_rules(record.rules)
    bot, views = player.new_bot(), [view]
    if isinstance(player, PythonPlayer) and player.keeps_state:
        earlier = (view_before(record, number) for number in range(1, move))
        views[:0] = [other for other in earlier if other.seat == view.seat]

    answer: object = None
    with closing(Runner()) as runner:  # its loop starts only if the bot is async
        for shown in views:
            answer = bot(shown)
            if inspect.isawaitable(answer):
                answer = runner.run(wait_for(answer, None))
    return read_decision(view, answer)
