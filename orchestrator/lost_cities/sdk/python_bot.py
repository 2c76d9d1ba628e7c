"""Bots written as a Python function or class."""

import inspect
import itertools
import random
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from lost_cities_engine import InputError
from lost_cities_engine.agents.bot import Bot, Player
from lost_cities_engine.arena.faults import BotError

_module_numbers = itertools.count(1)
_bot_folders: list[str] = []


class PythonPlayer(Player):
    """A function of a View, or a class whose instances are such functions: one for each game."""

    def __init__(self, bot: Bot | Callable[[], Bot], name: str | None = None) -> None:
        self._bot: Any = bot
        self.keeps_state = inspect.isclass(bot)
        self.name = name or str(getattr(bot, "__name__", type(bot).__name__))

    def new_bot(self) -> Bot:
        bot: Bot = self._bot() if self.keeps_state else self._bot
        return bot


def load_python_bot(path: Path, name: str | None, seed: int | None) -> PythonPlayer:
    """Run the file and take `name`; by default `bot`, `Bot` or the only bot that it defines."""
    module = ModuleType(f"lost_cities_bot_{next(_module_numbers)}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    source = path.read_bytes()
    _import_from(str(path.resolve().parent))
    if seed is not None:
        random.seed(seed)
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        if isinstance(error, SyntaxError):
            cause = traceback.format_exception_only(error)[-1].strip()
            where = f"{Path(error.filename or path).name}:{error.lineno or 1}"
            raise InputError(f"cannot load {path}: {cause} ({where})") from None
        raise InputError(f"cannot load {path}: it {BotError.of(error)}") from None
    if seed is not None and "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)
    return PythonPlayer(_find_bot(module, path, name), str(path))


def _import_from(folder: str) -> None:
    """Let a bot import its neighbours, and not another bot's neighbours of the same names."""
    others = [other for other in _bot_folders if other != folder]
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        origin = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        theirs = (f"{other}/{package}{end}" for other in others for end in (".", "/"))
        if origin and origin.startswith(tuple(theirs)) and PathFinder.find_spec(package, [folder]):
            del sys.modules[name]
    _bot_folders[:] = [folder, *others]
    sys.path[:] = [entry for entry in sys.path if entry not in _bot_folders] + _bot_folders


def _find_bot(module: ModuleType, path: Path, name: str | None) -> Any:
    members = vars(module)
    if name is None:
        own = [
            key
            for key, value in members.items()
            if getattr(value, "__module__", None) == module.__name__
            and not key.startswith("_")
            and _is_bot(value)
        ]
        named = [key for key in ("bot", "Bot") if key in members and members[key] is not Bot]
        if not named and len(own) > 1:
            raise InputError(
                f"{path} defines {', '.join(own)}; name one of them `bot`, or give {path}:NAME"
            )
        name = next(iter(named + own), "bot")
    if name not in members:
        raise InputError(f"{path} has no function or class named `{name}`")
    if not _is_bot(members[name]):
        raise InputError(
            f"`{name}` in {path} must be a function of one View, "
            "or a class that needs no arguments and has __call__(self, view)"
        )
    return members[name]


def _is_bot(value: Any) -> bool:
    if inspect.isclass(value):
        return _accepts(value, 0) and any("__call__" in vars(base) for base in value.__mro__)
    return callable(value) and _accepts(value, 1)


def _accepts(function: Callable[..., object], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * arguments)
    except TypeError:
        return False
    except ValueError:  # compiled code need not have a signature
        pass
    return True
