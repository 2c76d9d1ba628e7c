import asyncio
import json
import shlex
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from junitparser import JUnitXml

from lost_cities import Phase, Rules
from lost_cities.sdk.check import drill, positions
from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities.sdk.records import read_records, view_before
from lost_cities.sdk.template import bot as sound
from tests.support.servers import cli

FLAWED_CLIENT = [sys.executable, str(Path(__file__).with_name("flawed_client.py"))]


def examine(bot, rules=None, move_time=60):
    findings = positions.check_positions(PythonPlayer(bot), rules or Rules(), move_time)
    return {finding.name: finding for finding in findings}


def failures(findings):
    return {finding.name: finding for finding in findings if finding.passed is False}


def last_view(record):
    return view_before(record, len(record.actions) + 1)


def test_the_new_bot_passes_every_item_and_leaves_nothing_behind(tmp_path):
    cli("bot", "new", "bot.py", cwd=tmp_path)
    done = cli("bot", "check", "bot.py", "--json", "--junit", "out/check.xml", cwd=tmp_path)
    report = json.loads(done.stdout)
    names = [*positions.ITEMS, *drill.ITEMS]
    assert [(item["name"], item["status"]) for item in report["items"]] == [
        (name, "pass") for name in names
    ]
    assert report["passed"]
    (suite,) = JUnitXml.fromfile(str(tmp_path / "out/check.xml"))
    assert [case.name for case in suite if case.is_passed] == names
    assert {path.name for path in tmp_path.iterdir()} == {"bot.py", "out"}


def test_a_failure_is_named_saved_and_reported(tmp_path):
    (tmp_path / "bot.py").write_text(
        "def bot(view):\n"
        "    print('thinking')\n"
        "    assert view.turn_count < 9, 'too deep'\n"
        "    return view.legal_actions()[0]\n"
    )
    done = cli("bot", "check", "bot.py", "--junit", "check.xml", cwd=tmp_path, check=False)
    assert done.returncode == 3
    lines = {line[6:28].strip(): line for line in done.stdout.splitlines()}
    assert lines["the first move"].startswith("PASS")
    assert lines["dropped replies"].startswith("SKIP")
    for item in ("the last card", "a game on a server"):
        assert lines[item].startswith("FAIL")
        assert "AssertionError: too deep (bot.py:3)" in lines[item]
    assert "thinking" not in done.stdout
    records = list(read_records(tmp_path / "bot-check-failures.jsonl"))
    (suite,) = JUnitXml.fromfile(str(tmp_path / "check.xml"))
    assert len(records) == suite.failures == done.stdout.count("FAIL")
    for record in records:
        record.verify()
        assert last_view(record).turn_count >= 9


def takes_any_useful_pile(view):
    useful = [color for color, pile in enumerate(view.piles) if pile and view.can_play(pile[-1])]
    if view.phase is Phase.DRAW and useful and view.turn_count < 100:
        return 2 * view.rules.hand_size + 1 + useful[0]
    return sound(view)


def ignores_the_stall_rule(view):
    open_piles = [c for c, pile in enumerate(view.piles) if pile and c != view.pending_color]
    if view.phase is Phase.DRAW and open_piles:
        return 2 * view.rules.hand_size + 1 + open_piles[0]
    return sound(view)


def always_plays(view):
    if view.phase is Phase.DRAW:
        return view.draw_deck()
    return view.play(min(card for card in view.hand if view.can_play(card)))


@pytest.mark.parametrize(
    ("item", "bot", "cause"),
    [
        ("the first move", lambda view: view.history[-1] and sound(view), "IndexError"),
        ("the last card", lambda view: sound(view) + 0 // (view.deck_size - 1), "ZeroDivision"),
        ("nothing playable", always_plays, "ValueError"),
        ("the forbidden redraw", takes_any_useful_pile, "played illegally"),
        ("closed piles", ignores_the_stall_rule, "played illegally"),
    ],
)
def test_each_edge_catches_its_fault(item, bot, cause):
    finding = examine(bot)[item]
    assert finding.passed is False
    assert cause in finding.message
    finding.record.verify()
    view = last_view(finding.record)
    assert view.version == 0 or positions.EDGES[item](view) or item == "closed piles"


def test_a_fault_that_needs_a_long_game_fails_whole_games_alone():
    class Tires:
        calls = 0

        def __call__(self, view):
            self.calls += 1
            return sound(view) if self.calls < 30 else "pass"

    assert set(failures(examine(Tires).values())) == {"whole games"}


def test_a_bot_that_plans_its_whole_turn_is_never_handed_half_of_one():
    class Planner:
        async def __call__(self, view):
            await asyncio.sleep(0)
            if view.phase is Phase.DRAW:
                return self.draw
            self.draw = 2 * view.rules.hand_size
            return sound(view)

    assert all(finding.passed for finding in examine(Planner).values())


def test_timing_counts_the_card_and_the_draw_together(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def dawdler(view):
        clock[0] += 40 * (view.turn_count in (6, 7))
        return sound(view)

    (finding,) = failures(examine(dawdler, move_time=60).values()).values()
    assert finding.name == "timing"
    assert "took 80.00 s, of 60 s" in finding.message


def test_a_hang_fails_timing():
    finished = threading.Event()
    findings = examine(lambda view: finished.wait(), move_time=0.05)
    finished.set()
    assert "did not answer within 0.05 s" in findings["timing"].message
    assert len(failures(findings.values())) == len(positions.ITEMS)


def test_an_edge_that_the_rules_never_reach_is_skipped():
    rules = Rules(n_colors=1, n_ranks=4, n_handshakes=0, hand_size=1)
    assert examine(lambda view: view.legal_actions()[0], rules)["closed piles"].passed is None


@pytest.mark.parametrize(
    ("flaw", "failed", "cause"),
    [
        ("illegal", {"a game on a server"}, "illegal move number 3"),
        ("needs-receipts", {"dropped replies"}, "before the last move's receipt"),
        ("answers-once", {"cut streams", "a server restart"}, "the same thing twice"),
        ("retries-once", {"a server restart"}, "the server is gone"),
    ],
)
def test_each_drill_catches_its_fault(flaw, failed, cause, monkeypatch):
    monkeypatch.setattr(drill, "_STEP_SECONDS", 30)  # however busy the machine, hit the moment
    found = failures(drill.drill([*FLAWED_CLIENT, flaw], Rules(), move_time=60))
    if flaw == "needs-receipts":
        found.pop("cut streams", None)  # a cut may take a receipt with it, too
    assert set(found) == failed
    for finding in found.values():
        assert cause in finding.message
        finding.record.verify()


def test_a_bot_that_never_reconnects_loses_on_time():
    command = [*FLAWED_CLIENT, "never-reconnects"]
    with closing(drill.drill(command, Rules(), move_time=2, recovery=1)) as findings:
        assert next(findings).passed
        finding = next(findings)
    assert finding.passed is False
    assert "sent no legal move" in finding.message


def test_a_grpc_bot_that_exits_at_once_fails_with_its_stderr(tmp_path):
    command = shlex.join([sys.executable, "-c", "raise SystemExit('no licence')"])
    done = cli("bot", "check", "--grpc", command, "--json", cwd=tmp_path, check=False)
    first, *rest = json.loads(done.stdout)["items"]
    assert done.returncode == 3
    assert first["status"] == "fail"
    assert "no licence" in first["message"]
    assert {item["status"] for item in rest} == {"skip"}
