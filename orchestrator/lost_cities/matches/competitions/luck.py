"""Measures the luck in tournaments' finished games, with the CPU time that play leaves over."""

import asyncio
from collections import defaultdict

import structlog

from lost_cities.matches.backroom import Backroom
from lost_cities.matches.competitions.critic import measure_luck
from lost_cities.matches.competitions.desk import POLL_SECONDS, Desk
from lost_cities.matches.competitions.scorekeeper import first_players_seat
from lost_cities.store.books import Writes
from lost_cities.store.model import Game
from lost_cities.store.tournaments import Entry
from lost_cities_engine import InputError, Rules
from lost_cities_engine.arena.totals import Totals
from lost_cities_engine.policy.file import shipped

log = structlog.get_logger()

_BATCH = 256
_NICENESS = 10
_CLAIM_SECONDS = 3


async def pin_critic(desk: Desk, rules: Rules) -> tuple[str, str]:
    """The digest of a critic that the store will keep through upgrades; or none, and why."""
    file = await asyncio.to_thread(shipped)
    if not file.covers(rules):
        return "", f"No critic covers these rules ({rules.name}), so the results are raw."
    await desk.built_ins.policies.store.keep(file.digest, file.to_bytes())
    return file.digest, ""


class LuckKeeper:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._backroom = desk, Backroom(_NICENESS)

    async def run(self) -> None:
        desk = self._desk
        while True:
            waiting = await desk.tournaments.unadjusted()
            ours = [id for id in waiting if await desk.books.claim(id, _CLAIM_SECONDS)]
            for entry in await desk.tournaments.entries(ours):
                await self._adjust_some(entry)
            if not ours:
                await asyncio.sleep(POLL_SECONDS)

    async def _adjust_some(self, entry: Entry) -> None:
        desk, store, tournament = self._desk, self._desk.tournaments, entry.tournament
        stop, note = entry.ended, tournament.luck_note
        measured: list[tuple[Game, float]] = []
        if not note:
            stop = min(stop, entry.adjusted + _BATCH)
            games = await desk.games.load_ids(
                await store.game_ids(tournament.id, entry.adjusted, stop)
            )
            played = [game for game in games if game.result and not game.result.forfeited]
            try:
                measured = list(zip(played, await self._measure(entry, played), strict=True))
            except (InputError, LookupError) as error:
                note = f"Later games are not adjusted, since the pinned critic is unusable: {error}"
                log.warning("critic unusable", tournament=tournament.id, error=str(error))

        async def change(writes: Writes) -> None:
            (now,) = await store.entries([tournament.id])
            if now.adjusted != entry.adjusted:
                return
            marks = await store.marks(tournament.id, [game.id for game, _ in measured])
            parts = defaultdict(list)
            for game, luck in measured:
                if game.result and not marks[game.id][0]:
                    seat = first_players_seat(game.id)
                    parts[game.match_id].append(Totals.of_luck(game.result, seat, luck))
            await desk.tallies.add(writes, tournament.id, parts)
            store.note_luck(writes, now, stop, {game.id: luck for game, luck in measured})
            if note != now.tournament.luck_note:
                now.tournament.luck_note = note
                store.save(writes, now.tournament)

        await desk.books.revise(change)

    async def _measure(self, entry: Entry, games: list[Game]) -> list[float]:
        if not games:
            return []
        critic = await self._desk.built_ins.policies.store.file(entry.tournament.critic)
        states = [game.state.to_bytes() for game in games]
        return await self._backroom.do(measure_luck, critic, states)
