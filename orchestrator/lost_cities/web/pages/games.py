"""One game: public cards only while it is live, then its replay, analysis and record."""

import asyncio
from itertools import accumulate

from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from lost_cities.matches import dealing
from lost_cities.matches.identities import ANONYMOUS
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.model import Game
from lost_cities.web import scenes
from lost_cities.web.charts import Axis, Chart
from lost_cities.web.rendering import as_json, forfeit_cause, render, shown_name
from lost_cities.web.site import Site, Visit
from lost_cities_engine.agents.bot import UnsupportedRulesError
from lost_cities_engine.arena.analysis import analyze

_LIVE_LOG = 12
_LIVE_SECONDS = 0.25
_MARKED = 6


async def page(visit: Visit) -> Response:
    game = await visit.venue.matches.game(visit.caller, visit.id)
    if game.result is None:
        _check_public(visit)
        setup = _setup(game) | {"position": _live_position(game)}
        return visit.page("watch.html", game=game, setup=setup)
    positions = await visit.site.replays.get(game.id, lambda: asyncio.to_thread(_replay, game))
    notes = (await visit.venue.games.records([game], visit.caller.name))[0].notes
    setup = _setup(game) | {"notes": notes, "seat": game.seat_of(visit.caller.name) or 0}
    return visit.page("replay.html", game=game, id=visit.id, setup=setup, positions=positions)


async def feed(visit: Visit) -> Response:
    matches, game_id = visit.venue.matches, visit.id
    await matches.game(visit.caller, game_id)
    _check_public(visit)

    async def read() -> str:
        return as_json(_live_position(await matches.game(ANONYMOUS, game_id)))

    return visit.follow(("game", game_id), read, _LIVE_SECONDS)


async def analysis(visit: Visit) -> Response:
    game = await visit.venue.matches.game(visit.caller, visit.id)
    if game.result is None:
        raise RefusalError(Why.WRONG_STATE, "a game is analysed when it is over")
    return HTMLResponse(await visit.site.studies.get(game.id, lambda: _study(visit.site, game)))


async def record(visit: Visit) -> Response:
    found = await visit.venue.matches.record(visit.caller, visit.id)
    headers = {"content-disposition": f'attachment; filename="{found.game_id}.jsonl"'}
    return Response(found.to_json() + "\n", headers=headers, media_type="application/jsonl")


def _check_public(visit: Visit) -> None:
    if not dealing.is_server_id(visit.id):
        raise RefusalError(Why.WRONG_STATE, "that game is not over, and only match games are shown")


def _setup(game: Game) -> dict[str, object]:
    return {"deck": scenes.Deck.of(game.state.rules), "names": _names(game)}


def _names(game: Game) -> list[str]:
    return [shown_name(seat) for seat in game.seats or ()]


def _live_position(game: Game) -> dict[str, object]:
    view, result = game.state.view(0), game.result
    return {
        "scene": scenes.public_scene(view),
        "log": scenes.log_of(view, _LIVE_LOG),
        "ending": result and {"winner": result.winner, "cause": forfeit_cause(game)},
    }


def _replay(game: Game) -> Markup:
    state = game.state
    shown = [scenes.open_scene(state.at(version)) for version in range(state.version + 1)]
    return render("parts/data.html", name="positions", data=[shown, scenes.log_of(state.view(0))])


async def _study(site: Site, game: Game) -> str:
    if not game.state.version:
        return render("parts/no_analysis.html", why="No move was made")
    try:
        found = await site.analyst.do(analyze, game.record())
    except UnsupportedRulesError as error:
        return render("parts/no_analysis.html", why=str(error))
    luck = list(accumulate(found.move_luck, initial=found.deal_luck))
    rest = [margin - fortune for margin, fortune in zip(found.expected, luck, strict=True)]
    across = Axis.over([0, game.state.version], least_span=5, rounded=False)
    return render(
        "parts/analysis.html",
        game=game,
        names=_names(game),
        analysis=found,
        chart=Chart(across, Axis.over([0, *found.expected, *luck, *rest], least_span=20)),
        expected=list(enumerate(found.expected)),
        luck=list(enumerate(luck)),
        rest=list(enumerate(rest)),
        mistakes=found.mistakes[:_MARKED],
    )
