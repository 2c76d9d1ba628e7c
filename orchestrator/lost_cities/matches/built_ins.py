"""The agents that the server itself can seat."""

import asyncio

from redis.asyncio import Redis

from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.model import Seat
from lost_cities_engine import Rules
from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.agents.lookup import BUILT_INS, built_in


class BuiltIns:
    def __init__(self, redis: Redis) -> None:
        self._agents: dict[Seat, Agent] = {}

    async def names(self) -> list[str]:
        return list(BUILT_INS)

    async def claims(self, name: str) -> bool:
        """Whether the name means a built-in, and so cannot be an identity's."""
        return name.partition("@")[0].lower() in BUILT_INS

    async def seat(self, name: str, rules: Rules) -> Seat:
        """The built-in as a new game should record it, if it can play those rules."""
        if name not in BUILT_INS:
            known = ", ".join(await self.names())
            raise RefusalError(Why.NOT_FOUND, f"no built-in is named {name[:80]!r}; try {known}")
        seat = Seat(name, built_in=True)
        (await self.agent(seat)).check_rules(rules)
        return seat

    async def agent(self, seat: Seat) -> Agent:
        if seat not in self._agents:
            self._agents[seat] = await asyncio.to_thread(built_in, seat.name)
        return self._agents[seat]
