"""A short run of the harness, and bugs that it must find. `python -m tests.faults` runs longer."""

import random

import pytest

from tests.deploy.hosts import NEEDS, UNFIT
from tests.faults import harness
from tests.faults.faults import KINDS, Fault, volleys

pytestmark = pytest.mark.skipif(UNFIT, reason=NEEDS)

OUTAGE = [[Fault("kill Redis", 3)]]


@pytest.mark.timeout(900)  # its workers give way to whatever else the machine is doing
async def test_every_kind_of_fault_leaves_the_history_whole(tmp_path):
    report = await harness.run(tmp_path, volleys(random.Random(0), len(KINDS)))
    assert report.violations == []
    assert report.faults.keys() == KINDS.keys()
    assert report.accepted_moves > 500
    assert report.struck_running_clocks > 0


@pytest.mark.parametrize(
    "names",
    [["stall commits", "stall news", "fill Redis"], ["kill the proxy", "freeze the proxy"]],
    ids=["behind", "before"],
)
async def test_a_fault_on_either_side_of_sound_servers_costs_no_bot_its_clock(tmp_path, names):
    """Each strikes running clocks alone, and outlasts a bot's whole allowance."""
    report = await harness.run(tmp_path, [[Fault(name, 2.5)] for name in names])
    assert report.violations == []


@pytest.mark.parametrize(
    ("plant", "violation"),
    [("lost_writes", "lost"), ("wall_clock", "timeout"), ("double_count", "miscounted")],
)
async def test_the_harness_finds_a_planted_bug(tmp_path, plant, violation):
    report = await harness.run(tmp_path, OUTAGE, plant)
    assert violation in {line.partition(":")[0] for line in report.violations}
