"""Templates, which escape everything, and the ways that they write values."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

import jinja2
import msgspec
from markupsafe import Markup

from lost_cities.matches.identities import Role
from lost_cities.store.model import Game, Seat
from lost_cities_engine.game.cards import COLOR_NAMES

_NOTHING = "–"


def render(template: str, **values: Any) -> Markup:
    return Markup(_templates.get_template(template).render(values))


def as_json(value: object, **_: object) -> str:
    return msgspec.json.encode(value).decode()


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:].removesuffix(".") + "."


def shown_name(seat: Seat) -> str:
    """A guest's games are shown to that guest alone."""
    return "You" if seat.name.startswith("~") else seat.label


def forfeit_cause(game: Game) -> str:
    assert game.seats is not None and game.result is not None
    detail = game.result.detail
    for seat in game.seats:
        if seat.name.startswith("~"):
            detail = detail.replace(seat.name, "you")
    return detail


def _signed(value: float | None, digits: int = 1) -> str:
    if value is None:
        return _NOTHING
    return f"{value:+z,.{digits}f}".replace("-", "−")


def _number(value: float | None, digits: int = 0) -> str:
    return _NOTHING if value is None else f"{value:z,.{digits}f}".replace("-", "−")


def _percent(share: float | None, digits: int = 0) -> str:
    return _NOTHING if share is None else f"{100 * share:.{digits}f}%"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%-d %b %Y, %H:%M} UTC"


def _bot_url(name: str) -> str:
    """In the query, since a browser would resolve a name such as `..` in the path."""
    return f"/bot?{urlencode({'name': name})}"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("lost_cities.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.policies["json.dumps_function"] = as_json
_templates.globals.update(Role=Role, COLOR_NAMES=COLOR_NAMES)
_templates.filters.update(
    signed=_signed,
    number=_number,
    percent=_percent,
    counted=_counted,
    moment=_moment,
    bot_url=_bot_url,
    sentence=sentence,
    shown_name=shown_name,
    forfeit_cause=forfeit_cause,
)
