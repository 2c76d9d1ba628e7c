"""The fuzz targets on the ordinary build. `python -m tests.fuzz` runs them under sanitizers."""

import pytest

from tests.fuzz.targets import TARGETS, run_case

CASES = 300


@pytest.mark.parametrize("target", TARGETS)
def test_spoilt_input_is_refused_cleanly_or_is_fit_to_use(target):
    accepted = sum(run_case(target, "plain", number) for number in range(CASES))
    assert accepted > CASES / 10, "too few inputs got past the parser to try what follows it"
    assert accepted < CASES or target == "encodings"
