import pytest

from tests.faults.cluster import has_haproxy


@pytest.fixture
def folder(tmp_path):
    """For a Cluster."""
    if not has_haproxy():
        pytest.skip("this needs Linux and haproxy, which `make test` installs")
    return tmp_path
