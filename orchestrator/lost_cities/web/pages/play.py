"""A game against a built-in, through the sessions that gRPC uses."""

import asyncio
import re
import secrets
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from starlette.responses import RedirectResponse, Response

from lost_cities.matches.identities import Role
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.matches.venue import Venue
from lost_cities.store.model import Game
from lost_cities.web import scenes
from lost_cities.web.rendering import as_json, forfeit_cause
from lost_cities.web.site import Visit
from lost_cities.web.visitors import set_cookie
from lost_cities_engine import Rules, View
from lost_cities_engine.game.cards import Card
from lost_cities_engine.game.rules import PRESETS
from lost_cities_engine.policy.file import shipped

_LAST_TABLE = "lost_cities_table"
_CHAMPION = "deep-cfr"
_HINTS = 3
_is_table_id = re.compile(r"web-[0-9a-f]{12}").fullmatch  # so no match game is played from here

_Small = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Choice(msgspec.Struct):
    opponent: Annotated[str, msgspec.Meta(min_length=1)] = _CHAMPION
    rules: str = "classic"
    starts: Literal["you", "opponent", "either"] = "you"


class _Move(msgspec.Struct):
    version: _Small
    action: _Small


class _Offer(msgspec.Struct):
    action: int
    kind: str
    card: Card | None
    words: str
    probability: float | None = None

    @classmethod
    def of(cls, view: View, action: int, probability: float | None = None) -> "_Offer":
        _, kind, card = view.action(action)
        words = view.rules.describe(kind, card)
        return cls(action, scenes.kind_name(kind), card, words, probability)


async def opponents(venue: Venue) -> list[str]:
    """The champion first, and the weakest last."""
    weakest_first = await venue.built_ins.names()
    return sorted(weakest_first, key=lambda name: name == _CHAMPION)[::-1]


async def lobby(visit: Visit) -> Response:
    unfinished = None
    with suppress(RefusalError):
        game, seat = await _observe(visit, visit.request.cookies.get(_LAST_TABLE, ""))
        if game.seats and not game.over:
            unfinished = game.session_id, game.seats[1 - seat].label
    return visit.page(
        "lobby.html",
        opponents=await opponents(visit.venue),
        chosen=visit.query(_Choice).opponent,
        presets=PRESETS,
        unfinished=unfinished,
    )


async def start(visit: Visit) -> Response:
    choice = await visit.form(_Choice)
    seat = {"you": 0, "opponent": 1, "either": secrets.randbelow(2)}[choice.starts]
    table_id, rules = f"web-{secrets.token_hex(6)}", Rules.preset(choice.rules)
    await visit.venue.sessions.new(visit.caller, table_id, rules, None, choice.opponent, seat)
    response = RedirectResponse(f"/play/{table_id}", 303)
    visit.site.visitors.remember_guest(visit.request, response)
    set_cookie(visit.request, response, _LAST_TABLE, table_id)
    return response


async def table(visit: Visit) -> Response:
    game, seat = await _observe(visit, visit.id)
    assert game.seats is not None
    rules, opponent = game.state.rules, game.seats[1 - seat]
    names = ["You" if at == seat else opponent.label for at in (0, 1)]
    setup = {"deck": scenes.Deck.of(rules), "names": names, "seat": seat}
    return visit.page(
        "play.html",
        game=game,
        opponent=opponent,
        replay_id=game.session_id if visit.caller.role is Role.GUEST else game.id,
        seat=seat,
        setup=setup | {"position": _position(game, seat)},
    )


async def position(visit: Visit) -> Response:
    return _json(as_json(_position(*await _observe(visit, visit.id))))


async def move(visit: Visit) -> Response:
    made = await visit.form(_Move)
    sessions, table_id = visit.venue.sessions, _checked(visit.id)
    game, seat = await sessions.act(visit.caller, table_id, made.version, (made.action,))
    return _json(as_json(_position(game, seat, since=made.version + 1)))


async def hint(visit: Visit) -> Response:
    game, seat = await _observe(visit, visit.id)
    view = game.state.view(seat)
    if game.over or not view.my_turn:
        raise RefusalError(Why.NOT_YOUR_TURN, "there is no move for you to make")
    advice = visit.site.hints.get(view.to_bytes(), lambda: asyncio.to_thread(_advice, view))
    return _json(await advice)


async def resign(visit: Visit) -> Response:
    game, _ = await _observe(visit, visit.id)
    await visit.venue.sessions.end(visit.caller, game.session_id)
    return RedirectResponse(f"/play/{game.session_id}", 303)


async def _observe(visit: Visit, table_id: str) -> tuple[Game, int]:
    try:
        game, seat = await visit.venue.sessions.observe(visit.caller, _checked(table_id))
    except RefusalError as refusal:
        raise _no_table() if refusal.why is Why.NOT_FOUND else refusal from None
    if game.seats is None:  # a practice table that a gRPC client gave such an id
        raise _no_table()
    return game, seat


def _checked(table_id: str) -> str:
    if not _is_table_id(table_id):
        raise _no_table()
    return table_id


def _no_table() -> RefusalError:
    message = "you have no such game: it is another browser's, or it was left idle and has expired"
    return RefusalError(Why.NOT_FOUND, message)


def _position(game: Game, seat: int, since: int | None = None) -> dict[str, object]:
    """`since` adds the scenes on the way here, so that the opponent is seen to move."""
    state, result = game.state, game.result
    view = state.view(seat)
    earlier = range(since or state.version, state.version)
    return {
        "scenes": [*map(scenes.seat_scene, [*(state.at(at).view(seat) for at in earlier), view])],
        "log": scenes.log_of(view),
        "offers": [] if result else [_Offer.of(view, action) for action in view.legal_actions()],
        "ending": result and {"winner": result.winner, "cause": forfeit_cause(game)},
    }


def _advice(view: View) -> str:
    (odds,) = shipped().policy.probabilities([view])
    best = sorted(view.legal_actions(), key=lambda action: -odds[action])[:_HINTS]
    offers = [_Offer.of(view, action, float(odds[action])) for action in best]
    return as_json({"version": view.version, "offers": offers})


def _json(text: str) -> Response:
    return Response(text, media_type="application/json")
