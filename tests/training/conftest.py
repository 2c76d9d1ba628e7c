import pytest

from lost_cities.matches.built_ins import BuiltIns


@pytest.fixture
def built_ins(redis):
    return BuiltIns(redis)
