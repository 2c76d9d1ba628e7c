"""The TOML file that describes a tournament."""

import difflib
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec

from lost_cities.cli.sheets import read_roster, read_text, tidy
from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.v1.matches_pb2 import ClockConfig
from lost_cities.wire.messages import rules_to_wire
from lost_cities_engine import InputError, Rules
from lost_cities_engine.arena.plan import Format, Plan

_NAMES = (list[str], 'a list of names in quotes, such as ["heuristic", "random"]')
_TEXT, _COUNT = (str, "text in quotes"), (int, "a whole number")
_KEYS: dict[str, tuple[Any, str]] = {
    "name": _TEXT,
    "format": _TEXT,
    "games_per_pairing": _COUNT,
    "entrants": _NAMES,
    "entrants_file": _TEXT,
    "challengers": _NAMES,
    "rounds": _COUNT,
    "rules": (str | dict[str, Any], "a preset's name in quotes, or a table"),
    "clock": (dict[str, Any], "a table"),
}
_CLOCK_KEYS = dict.fromkeys(ClockConfig.DESCRIPTOR.fields_by_name, (float, "a number"))
_RULES_KEYS = dict.fromkeys(Rules.__struct_fields__, _COUNT)
_REQUIRED = ("name", "format", "games_per_pairing")


def read_plan(path: Path) -> pb.TournamentPlan:
    """Checked as far as it can be without a server. A mistake is named by its line or key."""
    text = read_text(path)
    try:
        return _plan(_checked(tomllib.loads(text), _KEYS), path.parent)
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply") from None
    except ValueError as error:  # ours, and TOML's
        raise InputError(f"{path}: {error}") from None


def _plan(found: dict[str, Any], folder: Path) -> pb.TournamentPlan:
    clock = _checked(found.get("clock", {}), _CLOCK_KEYS, "clock.")
    rules = _rules(found.get("rules", {}))
    if missing := [key for key in _REQUIRED if key not in found]:
        raise InputError(f"{missing[0]}: this key is missing")
    entrants = list(map(tidy, found.get("entrants", ())))
    if "entrants_file" in found:
        entrants += [team.name for team in read_roster(folder / found["entrants_file"]).teams]
    plan = Plan(
        tidy(found["name"]),
        Format.named(found["format"]),
        found["games_per_pairing"],
        tuple(entrants),
        tuple(map(tidy, found.get("challengers", ()))),
        found.get("rounds"),
        rules,
    )
    plan.check()
    fields = msgspec.structs.asdict(plan)
    return pb.TournamentPlan(
        config=rules_to_wire(fields.pop("rules")), clock=ClockConfig(**clock), **fields
    )


def _rules(given: str | dict[str, Any]) -> Rules:
    fields = {} if isinstance(given, str) else _checked(given, _RULES_KEYS, "rules.")
    try:
        return Rules.preset(tidy(given)) if isinstance(given, str) else Rules(**fields)
    except InputError as error:
        raise InputError(f"rules: {error}") from None


def _checked(
    table: dict[str, Any], keys: dict[str, tuple[Any, str]], prefix: str = ""
) -> dict[str, Any]:
    found = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key not in keys:
            raise InputError(f"{prefix}{written[:80]}: there is no such key; {_hint(key, keys)}")
        if key in found:
            raise InputError(f"{prefix}{key}: this key is given twice")
        try:
            found[key] = msgspec.convert(value, keys[key][0], strict=False)
        except msgspec.ValidationError:
            raise InputError(f"{prefix}{key}: give {keys[key][1]}, not {value!r:.80}") from None
    return found


def _hint(key: str, keys: Collection[str]) -> str:
    if key in _KEYS:
        return "move it above the first [table]"
    if key in _CLOCK_KEYS or key in _RULES_KEYS:
        return f"move it under [{'clock' if key in _CLOCK_KEYS else 'rules'}]"
    close = difflib.get_close_matches(key[:80], keys, n=1)
    return f"did you mean {close[0]}?" if close else f"there are {', '.join(keys)}"
