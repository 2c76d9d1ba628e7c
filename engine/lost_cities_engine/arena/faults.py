"""What a bot can do wrong, in words that tell its author where to look."""

import reprlib
import sys
import sysconfig
import traceback
from pathlib import Path

from lost_cities_engine.agents.bot import Noted
from lost_cities_engine.game.cards import Action
from lost_cities_engine.game.errors import IllegalActionError
from lost_cities_engine.game.result import Reason
from lost_cities_engine.game.state import View

MAX_NOTE_LENGTH = 2_000
_MAX_CAUSE_LENGTH = 2_000
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
_OUR_PACKAGES = {"lost_cities", "lost_cities_engine"}


class BotError(Exception):
    """A fault that forfeits the game. The message follows the bot's name: "exited with code 1"."""

    def __init__(self, cause: str, reason: Reason = Reason.CRASHED) -> None:
        super().__init__(_storable(cause[:_MAX_CAUSE_LENGTH]))
        self.reason = reason

    @classmethod
    def of(cls, error: BaseException) -> "BotError":
        """Describe whatever a bot raised."""
        if isinstance(error, BotError):
            return error
        report = traceback.TracebackException.from_exception(error)
        summary = f"{type(error).__name__}: {report}".removesuffix(": ")[:500]
        return cls(f"raised {summary}{place(report.stack)}")

    @classmethod
    def illegal(cls, error: IllegalActionError) -> "BotError":
        return cls(f"played illegally: {error}", Reason.ILLEGAL_MOVES)

    @classmethod
    def late(cls, seconds: float, where: str = "") -> "BotError":
        return cls(f"did not answer within {seconds:g} s{where}", Reason.TIMEOUT)


def place(stack: traceback.StackSummary) -> str:
    """The innermost line that the bot's author wrote, as " (bot.py:12)", if there is one."""
    ours = (sys.modules[name].__path__[0] for name in _OUR_PACKAGES if name in sys.modules)
    elsewhere = ("<", *(f"{folder}/" for folder in (*_LIBRARIES, *ours)))
    for frame in reversed(stack):
        if not frame.filename.startswith(elsewhere):
            return f" ({Path(frame.filename).name}:{frame.lineno})"
    return ""


def read_decision(view: View, answer: object) -> Noted:
    """A bot's answer as a legal action and a note, which may be empty; or raise BotError."""
    action, note = answer if isinstance(answer, Noted) else (answer, "")
    if isinstance(action, bool) or not hasattr(action, "__index__"):
        hint = "return its .id" if isinstance(action, Action) else "it must be an action's id"
        raise BotError(f"answered {reprlib.repr(action)}; {hint}", Reason.ILLEGAL_MOVES)
    if not isinstance(note, str):
        raise BotError(f"gave {reprlib.repr(note)} as a note, not text", Reason.ILLEGAL_MOVES)
    try:
        return Noted(view.action(action).id, _storable(note[:MAX_NOTE_LENGTH]))
    except IllegalActionError as error:
        raise BotError.illegal(error) from None


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
