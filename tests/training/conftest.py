import pytest

from lost_cities.matches.built_ins import BuiltIns
from lost_cities.store.connection import connect
from lost_cities.store.own_redis import own_redis


@pytest.fixture
async def redis(tmp_path):
    """An empty Redis, with no server."""
    async with own_redis(tmp_path) as url, connect(url) as client:
        yield client


@pytest.fixture
def built_ins(redis):
    return BuiltIns(redis)
