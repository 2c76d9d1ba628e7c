"""From what a user types to a Player."""

import shlex
import shutil
from pathlib import Path

from lost_cities_engine import InputError
from lost_cities_engine.agents.bot import Player
from lost_cities_engine.agents.lookup import BUILT_INS, built_in


def load_player(spec: str, seed: int | None = None) -> Player:
    """A built-in's name, a policy file, `FILE.py`, `FILE.py:NAME` or a command. Close it after use.

    The seed goes to a built-in, to the global generators that a Python file may use, or to a
    command as LOST_CITIES_BOT_SEED.
    """
    if spec in BUILT_INS:
        return built_in(spec, seed)
    player = _load(spec, seed)
    player.name = spec.encode(errors="replace").decode()
    return player


def _load(spec: str, seed: int | None) -> Player:
    file, _, name = spec.rpartition(":")
    if not (file.lower().endswith(".py") and name.isidentifier()):
        file, name = spec, ""
    if _is_file(file) and file.lower().endswith(".py"):
        from lost_cities.sdk.python_bot import load_python_bot

        return load_python_bot(Path(file), name or None, seed)
    if _is_file(spec) and _looks_like_policy(Path(spec)):
        from lost_cities_engine.agents.neural import NeuralAgent
        from lost_cities_engine.policy.file import PolicyFile

        return NeuralAgent(PolicyFile.load(Path(spec)))
    from lost_cities.sdk.bridge import Bridge

    return Bridge(_command(spec), seed)


def _is_file(spec: str) -> bool:
    try:
        return Path(spec).is_file()
    except OSError:  # a command can be longer than any file name
        return False


def _looks_like_policy(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".safetensors" or file.read(9)[4:] == b"\0\0\0\0{"


def _command(spec: str) -> list[str]:
    if _is_file(spec):
        if program := shutil.which(Path(spec).absolute()):
            return [str(program)]
        raise InputError(
            f"{spec} is not a Python file, a policy or a program; "
            f'to run it, give the whole command in quotes, such as "node {spec}"'
        )
    try:
        words = shlex.split(spec)
    except ValueError as error:
        raise InputError(f"cannot read the command {spec!r}: {str(error).lower()}") from None
    if not words or not shutil.which(words[0]):
        raise InputError(
            f"{spec!r} is not a file, a command or a built-in ({', '.join(BUILT_INS)})"
        )
    return words
