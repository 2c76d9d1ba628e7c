"""Fixtures that pytest finds by itself. Every pytest run imports this, so it loads no gRPC."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from lost_cities.sdk.local_server import LocalServer


@pytest.fixture
def lost_cities_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator["LocalServer"]:
    """An empty Lost Cities server on a free loopback port, stopped when the test ends."""
    from lost_cities.sdk.local_server import LocalServer

    with LocalServer(tmp_path_factory.mktemp("lost-cities-server")) as server:
        yield server
