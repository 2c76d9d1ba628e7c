from typing import NamedTuple

import pytest

from tests.support.servers import Client, unique


class Pair(NamedTuple):
    operator: Client
    names: tuple[str, str]
    clients: tuple[Client, Client]

    async def start(self, games=1, **clock):
        """Connect both bots by hand and make a match. The first has seat 0 in its first game."""
        streams = [await client.stream(max_games=games) for client in self.clients]
        return await self.operator.match(*self.names, games, **clock), *streams


@pytest.fixture
def pair_on(dial):
    def pair_on(server, second_server=None):
        names = unique("ann"), unique("bob")
        hosts = zip((server, second_server or server), names, strict=True)
        clients = tuple(dial(host, server.issue(name)) for host, name in hosts)
        return Pair(dial(server, server.operator_token), names, clients)

    return pair_on


@pytest.fixture
def pair(pair_on, server):
    return pair_on(server)
