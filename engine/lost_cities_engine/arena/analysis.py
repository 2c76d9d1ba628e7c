"""Why a game ended as it did: the cards, and each seat's decisions."""

import random

import msgspec

from lost_cities_engine.agents.bot import UnsupportedRulesError
from lost_cities_engine.arena.luck import itemized_luck
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.state import GameState, View
from lost_cities_engine.policy.file import PolicyFile, shipped

WORLDS = 64
LEAST_COST = 0.5  # points; the critic cannot tell smaller gaps apart


class Mistake(msgspec.Struct, frozen=True):
    """A move that the policy would not have made, judged only by what the seat could know."""

    move: int  # counted from 1, so `record.actions[move - 1]` is the action
    seat: int
    played: str
    preferred: str
    preferred_action: int
    cost: float  # in points of final margin


class Analysis(msgspec.Struct, frozen=True):
    """Points are seat 0's, except that each seat's `decisions` are its own.

    `start + luck + decisions[0] - decisions[1] + unexplained` is `expected[-1]`, which in a
    completed game is the margin.
    """

    expected: list[float]  # the final margin as seen, with both hands, after 0, 1, 2... moves
    move_luck: list[float]  # for each move; 0 for all but draws from the deck
    start: float  # what moving first is worth, over a sample of other deals
    deal_luck: float
    draw_luck: tuple[float, float]  # of each seat's draws
    luck: float  # the deal and all draws
    decisions: tuple[float, float]  # against the policy's, by what each seat could know
    unexplained: float  # how guesses about the hidden hands came out, and the critic's error
    mistakes: list[Mistake]  # of both seats, the costliest first


def analyze(record: Record, policy: PolicyFile | None = None) -> Analysis:
    """Judge a game by a policy, the shipped one unless given. A record always gives the same."""
    policy = policy or shipped()
    if not policy.covers(record.rules):
        raise UnsupportedRulesError(f"no policy or critic covers these rules ({record.rules.name})")
    final = record.replay()
    positions = [final.at(version) for version in range(final.version + 1)]
    expected = policy.critic.values(positions).tolist()
    luck = itemized_luck(policy.critic, final, 0)
    departures = _departures(policy, positions[:-1], record.actions)
    draws, decisions = [0.0, 0.0], [0.0, 0.0]
    for position, fortune in zip(positions, luck.moves, strict=False):
        draws[position.current_player] += fortune
    for departure in departures:
        decisions[departure.seat] -= departure.cost
    return Analysis(
        expected=expected,
        move_luck=luck.moves,
        start=expected[0] - luck.deal,
        deal_luck=luck.deal,
        draw_luck=(draws[0], draws[1]),
        luck=luck.total,
        decisions=(decisions[0], decisions[1]),
        unexplained=expected[-1] - expected[0] - sum(draws) - decisions[0] + decisions[1],
        mistakes=[departure for departure in departures if departure.cost >= LEAST_COST],
    )


def _departures(
    policy: PolicyFile, positions: list[GameState], actions: tuple[int, ...]
) -> list[Mistake]:
    views = [state.view(state.current_player) for state in positions]
    departures = []
    for view, action, odds in zip(views, actions, policy.policy.probabilities(views), strict=True):
        played, preferred = view.action(action), view.action(odds.argmax())
        if (played.kind, played.card) == (preferred.kind, preferred.card):
            continue
        cost = _worth(policy, view, preferred.id) - _worth(policy, view, played.id)
        made, better = (view.rules.describe(a.kind, a.card) for a in (played, preferred))
        departures.append(Mistake(view.version + 1, view.seat, made, better, preferred.id, cost))
    return sorted(departures, key=lambda departure: -departure.cost)


def _worth(policy: PolicyFile, view: View, action: int) -> float:
    """The seat's mean margin after the action, over worlds that are the same for every action."""
    rng = random.Random(view.to_bytes())
    worlds = [view.sample(rng.getrandbits(64)) for _ in range(WORLDS)]
    for world in worlds:
        world.push(action)
    return float(policy.critic.values(worlds).mean()) * (1 - 2 * view.seat)
