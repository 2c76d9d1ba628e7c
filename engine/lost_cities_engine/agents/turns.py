"""Laying a card shows a seat nothing new, so it can choose its draw in the same breath."""

from collections.abc import Sequence

from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.game.cards import Phase
from lost_cities_engine.game.state import View


def whole_turns(agent: Agent, views: Sequence[View]) -> list[tuple[int, ...]]:
    """For each view, the one or two actions that finish the turn."""
    turns: list[tuple[int, ...]] = [(action,) for action in agent.decide(views)]
    drawing = {
        index: view.after(turns[index][0])
        for index, view in enumerate(views)
        if has_draw_to_come(view)
    }
    if drawing:
        for index, draw in zip(drawing, agent.decide(list(drawing.values())), strict=True):
            turns[index] += (draw,)
    return turns


def has_draw_to_come(view: View) -> bool:
    return view.phase is Phase.CARD and view.deck_size > 0
