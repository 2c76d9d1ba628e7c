"""The referee's decisions, as pure functions from a stored game to a changed copy of it."""

from typing import Protocol

from msgspec.structs import replace

from lost_cities.matches import limits
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.arena_time import TOLERANCE_MS
from lost_cities.store.model import Game
from lost_cities_engine import GameState, IllegalActionError
from lost_cities_engine.game.result import Reason, Result

# A built-in that has not moved by then has lost its server, and another takes over.
RESCUE_MS = 2_000


class Attempt(Protocol):
    """The parts of a Move that matter only when there is a note or a strike."""

    @property
    def note(self) -> str: ...
    @property
    def move_id(self) -> int: ...


def move(
    game: Game,
    seat: int,
    version: int,
    actions: tuple[int, ...],
    arrived: int,
    now: int,
    attempt: Attempt | None = None,
) -> Game:
    """Take an action or a whole turn for the seat, charging its clock up to `arrived`."""
    state = game.state
    if game.result is not None or version != state.version or seat != state.current_player:
        raise _out_of_turn(game, version)
    clock = game.clock
    if clock is not None and arrived > game.due and (late := lapse(game, arrived, now)).result:
        raise RefusalError(Why.GAME_OVER, f"the game is over: {late.result.detail}", late)
    try:
        state = _after(state.copy(), actions)
    except IllegalActionError as error:
        raise _illegal(game, seat, str(error), attempt.move_id if attempt else 0) from None
    moved = replace(game)
    moved.state = state
    if attempt is not None and attempt.note:
        _add_note(moved, version, attempt.note)
    if state.terminal:
        if game.seats is not None:
            moved.result = Result.completed(state)
    elif clock is not None:
        moved.last_illegal = None
        if (overrun := arrived - game.waiting_since - TOLERANCE_MS) > 0:
            moved.time_left = max(0, moved.time_left - overrun)
        if state.current_player != seat:
            banks = game.banks
            if moved.time_left < banks[seat]:
                moved.banks = (banks[0], moved.time_left) if seat else (moved.time_left, banks[1])
            moved.time_left = clock.move_ms + banks[1 - seat]
        start_clock(moved, now)
    elif state.version > limits.TABLE_ACTIONS:
        raise RefusalError(Why.OVER_LIMIT, f"a table ends at {limits.TABLE_ACTIONS} actions")
    return moved


def start_clock(game: Game, now: int) -> None:
    """Start waiting for the mover of a game that is about to be stored."""
    assert game.seats is not None
    game.waiting_since = now
    built_in = game.seats[game.state.current_player].built_in
    game.due = now + (RESCUE_MS if built_in else TOLERANCE_MS + game.time_left)


def time_left(game: Game, now: int) -> int:
    if now <= game.waiting_since:  # the usual case: the turn is sent as soon as it is stored
        return game.time_left
    return max(0, game.time_left - (now - game.waiting_since))


def lapse(game: Game, at: int, now: int) -> Game:
    """What becomes of a game that has heard nothing by that time."""
    mover = game.mover
    if mover is None or game.clock is None or at <= game.due:
        return game
    if mover.built_in:
        again = replace(game)
        start_clock(again, now)
        return again
    waited, had = (at - game.waiting_since) / 1000, game.time_left / 1000
    cause = f"sent no legal move for {waited:.1f} s, with {had:.1f} s on its clock"
    return forfeit(game, game.state.current_player, Reason.TIMEOUT, cause)


def forfeit(game: Game, seat: int, reason: Reason, cause: str, note: str = "") -> Game:
    assert game.seats is not None
    if game.result is not None:
        return game
    lost = replace(game)
    detail = f"at move {game.state.version + 1}, {game.seats[seat].name} {cause}"
    lost.result = Result.forfeit(game.state, seat, reason, detail)
    if note and seat == game.state.current_player:
        _add_note(lost, game.state.version, note)
    return lost


def already_made(state: GameState, seat: int, version: int, actions: tuple[int, ...]) -> bool:
    """Whether the seat took just those actions from that position, so that this is a resend."""
    if version >= state.version or version // 2 % 2 != seat:
        return False
    try:
        past = _after(state.at(version), actions)
    except IllegalActionError:
        return False
    return past.version <= state.version and past == state.at(past.version)


def _after(state: GameState, actions: tuple[int, ...]) -> GameState:
    state.push(actions[0])
    if len(actions) > 1:
        if not state.version & 1:
            raise IllegalActionError("a draw can follow only a play or a discard")
        if not state.terminal:  # with no deck, the first card ends the game
            state.push(actions[1])
    return state


def _out_of_turn(game: Game, version: int) -> RefusalError:
    if game.result is not None:
        return RefusalError(Why.GAME_OVER, f"the game is over: {game.result.detail}".strip(": "))
    if version != game.state.version:
        message = f"the game is at state_version {game.state.version}, not {version}"
        return RefusalError(Why.STALE_VERSION, message)
    return RefusalError(Why.NOT_YOUR_TURN, "it is the other seat's turn")


def _illegal(game: Game, seat: int, message: str, move_id: int) -> RefusalError:
    """Only a match counts strikes: elsewhere nobody is kept waiting."""
    if game.state.terminal:
        return RefusalError(Why.GAME_OVER, message)
    identity = (game.state.version, move_id)
    if game.clock is None or (move_id and game.last_illegal == identity):
        return RefusalError(Why.ILLEGAL_ACTION, message)
    struck = replace(game)
    struck.last_illegal = identity
    struck.strikes = (game.strikes[0] + (seat == 0), game.strikes[1] + (seat == 1))
    if struck.strikes[seat] >= limits.STRIKES:
        cause = f"made illegal move number {limits.STRIKES}: {message}"
        struck = forfeit(struck, seat, Reason.ILLEGAL_MOVES, cause)
    return RefusalError(Why.ILLEGAL_ACTION, message, struck)


def _add_note(game: Game, version: int, note: str) -> None:
    """A long note is cut short, since refusing it would cost the move."""
    seat, used = version // 2 % 2, list(game.note_lengths)
    if note := note[: min(limits.NOTE_LENGTH, limits.NOTES_PER_SEAT_LENGTH - used[seat])]:
        used[seat] += len(note)
        game.new_note, game.note_lengths = (version, note), (used[0], used[1])
