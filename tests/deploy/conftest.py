import shutil

import pytest

from tests.deploy.compose import checkout


@pytest.fixture
def project(tmp_path):
    if not shutil.which("docker-compose"):
        pytest.skip("no docker-compose on PATH; `. .ci/tools` puts one there")
    return checkout(tmp_path)
