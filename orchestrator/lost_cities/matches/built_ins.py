"""The agents that the server itself can seat."""

import asyncio
from collections import OrderedDict

from redis.asyncio import Redis

from lost_cities.matches.policies import UNTRAINED, Policies
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.model import Seat
from lost_cities.store.policies import Lineage, PolicyStore, policy_name
from lost_cities_engine import Rules
from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.agents.lookup import BUILT_INS, built_in
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.policy.file import PolicyFile

_AGENTS_KEPT = 64


class BuiltIns:
    """A name is looked up in Redis for each new game. A version never changes, so it is cached."""

    def __init__(self, redis: Redis) -> None:
        self.policies = Policies(PolicyStore(redis))
        self._agents: OrderedDict[Seat, Agent] = OrderedDict()
        self._loading = asyncio.Lock()

    async def describe(self) -> list[Lineage]:
        """Every built-in, retired or not. Those that are not trained have no versions."""
        return [*map(Lineage, UNTRAINED), *await self.policies.lineages()]

    async def names(self) -> list[str]:
        """Those that can be played by their bare names."""
        return [one.name for one in await self.describe() if one.current or not one.versions]

    async def claims(self, name: str) -> bool:
        """Whether the name means a built-in, and so cannot be an identity's."""
        bare = policy_name(name)
        return bare in BUILT_INS or await self.policies.store.exists(bare)

    async def seat(self, name: str, rules: Rules) -> Seat:
        """The built-in as a new game should record it, if it can play those rules."""
        seat = Seat(name, built_in=True)
        if name not in UNTRAINED:
            lineage, version = await self.policies.find(name)
            seat = Seat(lineage.name, True, str(version.number))
            if version.retired:
                raise RefusalError(Why.WRONG_STATE, f"{seat.label} is retired")
        (await self.agent(seat)).check_rules(rules)
        return seat

    async def agent(self, seat: Seat) -> Agent:
        """The very version that the seat names, even if it has since been retired."""
        agents = self._agents
        if seat not in agents:
            async with self._loading:  # a burst of new games loads it once
                if seat not in agents:
                    agents[seat] = await self._load(seat)
                if len(agents) > _AGENTS_KEPT:
                    agents.popitem(last=False)
        agents.move_to_end(seat)
        return agents[seat]

    async def _load(self, seat: Seat) -> Agent:
        if seat.name in UNTRAINED:
            return built_in(seat.name)
        _, version = await self.policies.find(seat.label)
        data = await self.policies.store.file(version.digest)
        return NeuralAgent(await asyncio.to_thread(PolicyFile.from_bytes, data), seat.label)
