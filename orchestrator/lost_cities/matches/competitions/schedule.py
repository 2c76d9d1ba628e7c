"""From pairs of entrants to matches, and from matches' totals back to meetings."""

from collections.abc import Iterable, Mapping, Sequence

from lost_cities.matches import dealing
from lost_cities.matches.competitions.desk import Desk
from lost_cities.matches.identities import OPERATOR
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.books import Writes
from lost_cities.store.matches import MatchStore
from lost_cities.store.model import Match
from lost_cities.store.tallies import decode_totals
from lost_cities.store.tournaments import Entry, Pairing, Tournament
from lost_cities_engine.arena.pairings import BYE, Pair
from lost_cities_engine.arena.standings import Meeting


async def find(desk: Desk, id_or_name: str) -> Entry:
    """By id, or the latest of that name."""
    found = await desk.tournaments.entries([id_or_name]) if dealing.is_server_id(id_or_name) else []
    if not found and (id := await desk.tournaments.latest_named(id_or_name)):
        found = await desk.tournaments.entries([id])
    if not found:
        raise RefusalError(Why.NOT_FOUND, f"there is no tournament {id_or_name[:100]!r}")
    return found[0]


def next_round(tournament: Tournament, pairs: Iterable[Pair]) -> list[Pairing]:
    """Move the tournament on to a round of these pairs, and return its pairings."""
    tournament.round += 1
    round, games = tournament.round, tournament.plan.games_per_pairing
    return [
        Pairing(round, max(pair), BYE)
        if BYE in pair
        else Pairing(round, *pair, games, dealing.derived_id(tournament.id, round, *pair))
        for pair in pairs
    ]


def match_ids(pairings: Iterable[Pairing]) -> list[str]:
    return [pairing.match_id for pairing in pairings if pairing.match_id]


def is_called_off(tournament: Tournament, pairing: Pairing) -> bool:
    return pairing.first in tournament.withdrawn or pairing.second in tournament.withdrawn


async def open_matches(
    desk: Desk, writes: Writes, tournament: Tournament, pairings: Sequence[Pairing]
) -> None:
    """In the same write as the schedule, so that neither is ever there without the other."""
    seats, terms = tournament.seats, (tournament.plan.rules, tournament.clock, OPERATOR.name)
    matches = [
        Match(p.match_id, (seats[p.first], seats[p.second]), p.games, *terms, group=tournament.id)
        for p in pairings
        if p.match_id
    ]
    await MatchStore(writes).add(matches, desk.time.now)


async def expected_games(desk: Desk, tournament: Tournament, pairings: Sequence[Pairing]) -> int:
    plan = tournament.plan
    called_off = [pairing for pairing in pairings if is_called_off(tournament, pairing)]
    begun = await desk.matches.store.progress(match_ids(called_off))
    lost = sum(p.games for p in called_off) - sum(progress.started for progress in begun)
    pairs = (len(plan.entrants) - len(tournament.withdrawn)) // 2
    to_pair = (plan.round_count - tournament.round) * pairs * plan.games_per_pairing
    return sum(pairing.games for pairing in pairings) - lost + to_pair - tournament.voided


def meetings(pairings: Iterable[Pairing], tallies: Mapping[bytes, bytes]) -> list[Meeting]:
    return [
        Meeting(p.round, p.first, p.second, decode_totals(tallies.get(p.match_id.encode(), b"[]")))
        for p in pairings
    ]
