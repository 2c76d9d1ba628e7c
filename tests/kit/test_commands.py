import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from junitparser import JUnitXml

from lost_cities import Record, Rules
from lost_cities.sdk.records import load_record, read_records, view_before
from lost_cities_engine import InputError
from lost_cities_engine.game.deal import deal_from_secret
from lost_cities_engine.game.result import Result

EXAMPLES = Path(__file__).parents[2] / "examples"
CHATTY = """
    import random
    from lost_cities import Noted
    print("loading")
    def bot(view):
        print("thinking")
        return Noted(random.choice(view.legal_actions()), "[bold]mine\\x1b[2J")
"""


@pytest.fixture
def report(run):
    return lambda *words, code=0: json.loads(run(*words, "--json", code=code).stdout)


@pytest.fixture
def games(run, write):
    run("match", write("c.py", CHATTY), "heuristic", "--games", 3, "--seed", 0, "--records", "g")
    return "g"


def test_a_seeded_match_repeats_whatever_the_bot_prints(report, write, monkeypatch):
    monkeypatch.setenv("LOST_CITIES_SERVER", "not an address")
    words = "match", write("c.py", CHATTY), "random", "--games", 10
    first = report(*words)
    assert first == report(*words, "--seed", first["seed"])
    assert first["games"] == first["wins"] + first["ties"] + first["losses"] == 10


def test_adjusting_luck_narrows_the_interval_and_changes_no_result(report):
    words = "match", "deep-cfr", "heuristic", "--games", 40, "--seed", 0, "--fresh-deals"
    raw, adjusted = report(*words), report(*words, "--adjust-luck")
    assert (raw["mean_margin"], raw["paired"]) == (adjusted["mean_margin"], False)
    assert adjusted["adjusted_margin_error"] < 0.7 * raw["margin_error"]


def test_rules_with_no_critic_give_raw_results_and_say_so(run):
    done = run("match", "random", "random", "--rules", "n_ranks=5", "--adjust-luck", "--json")
    assert "No critic covers" in done.stderr
    assert json.loads(done.stdout)["adjusted_margin"] is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("match nobody random", "'nobody' is not a file"),
        ("match random random --rules huge", "no rules named 'huge'"),
        ("match random random --rules colors=3", "unknown field `colors`"),
        ("match random random --rules n_colors=99", "n_colors must be"),
        ("match deep-cfr random --rules n_ranks=3", "not trained for"),
        ("match random random --records no/where", "No such file"),
        ("match random random --server", "LOST_CITIES_SERVER"),
        ("compare random random --junit no/where", "No such file"),
        ("verify missing", "No such file"),
        ("analyze g --game 9", "holds games 1 to 3"),
        ("replay g --move 999", "has moves 1 to"),
        ("replay g --ask random", "needs a --move"),
        ("bot new c.py", "exists already"),
        ("bot new bot.js", "name its file bot.py"),
    ],
)
def test_bad_input_gets_one_line(run, games, words, cause, monkeypatch):
    monkeypatch.delenv("LOST_CITIES_SERVER", raising=False)
    (line,) = run(*words.split(), code=1).stderr.splitlines()
    assert cause in line


def test_the_first_bots_beat_random(run, report):
    run("bot", "new", "first.py")
    for bot in ("first.py", shlex.join(["node", str(EXAMPLES / "bridge_bot.js")])):
        result = report("match", bot, "random", "--games", 20, "--seed", 0)
        assert result["win_rate"] >= 0.9
        assert result["forfeits"] == 0


def test_the_search_example_departs_from_the_heuristic(report):
    bot = EXAMPLES / "search_bot.py"
    result = report("match", bot, "heuristic", "--games", 8, "--seed", 0, "--records", "g")
    assert result["forfeits"] == 0
    assert any(record.notes for record in read_records("g"))


@pytest.mark.parametrize(
    ("bots", "verdict", "code", "counts"),
    [
        (("heuristic", "random"), "better", 0, (0, 0)),
        (("random", "heuristic"), "worse", 3, (1, 0)),
        (("discard-only", "discard-only"), "undecided", 4, (0, 1)),
    ],
)
def test_compare_gives_a_verdict_an_exit_code_and_a_report(report, bots, verdict, code, counts):
    words = "compare", *bots, "--seed", 0, "--junit", "j.xml", "--records", "g", "--no-adjust-luck"
    result = report(*words, code=code)
    assert result["verdict"] == verdict
    assert result["games"] == len(list(read_records("g"))) <= 400
    (suite,) = JUnitXml.fromfile("j.xml")
    assert (suite.tests, suite.failures, suite.skipped) == (1, *counts)


def test_crashing_in_lost_games_does_not_make_a_bot_better(report, write):
    source = """
        from lost_cities_engine.agents.lookup import built_in
        def bot(view):
            assert view.deck_size > 2 or view.my_score >= view.opponent_score
            return built_in("heuristic")(view)
    """
    result = report("compare", write("quitter.py", source), "heuristic", "--seed", 0, code=3)
    assert result["mean_margin"] > 0 > result["difference"]
    assert "raised AssertionError (quitter.py:4)" in result["first_forfeits"][0]


def test_verify_checks_the_hash_and_the_score(run, report):
    secret = bytes(range(32))
    state = deal_from_secret(Rules(), secret)
    while not state.terminal:
        state.push(state.legal_actions()[0])
    record = Record.of(state, "g1", ("a", "b"), Result.completed(state), secret)
    Path("good").write_text(record.to_json())
    assert report("verify", "good", "--hash", record.deal_hash.upper())["hashed"] == 1
    assert "no game has the hash 00" in run("verify", "good", "--hash", "00", code=1).stdout
    forged = [
        msgspec.structs.replace(record, game_id="g2"),
        msgspec.structs.replace(record, result=Result(0, record.result.reason, (999, 0))),
    ]
    Path("bad").write_text("\n".join(each.to_json() for each in forged))
    hash_failure, score_failure = report("verify", "good", "bad", code=1)["failures"]
    assert "published hash" in hash_failure
    assert "bad, game 2 (g1): the moves score" in score_failure


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda records: "\n\n".join(map(json.dumps, records)),
        lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
        lambda records: json.dumps(records, indent=1),
    ],
)
def test_records_are_read_however_they_were_saved(games, saved, encoding):
    records = list(map(json.loads, Path(games).read_text().splitlines()))
    Path("other").write_text(saved(records), encoding, newline="\r\n")
    assert list(read_records("other")) == list(read_records(games))


@pytest.mark.parametrize("tail", ['{"format": 1, "ga', "{}", '{"a":' * 99_999, "9" * 9_999])
def test_a_damaged_record_is_named_by_its_line_and_spares_those_before(games, tail):
    Path(games).write_text(Path(games).read_text() + tail)
    assert load_record(games, "game-3") == load_record(games, 3)
    with pytest.raises(InputError, match="g, line 4: not a game record"):
        list(read_records(games))


def test_analyze_lists_the_costliest_moves(run, report, games):
    worst = next(m for m in report("analyze", games)["mistakes"] if m["seat"] == 0)
    assert f"{worst['move']}   {worst['played']}" in run("analyze", games).stdout
    asked = report("replay", games, "--move", worst["move"], "--ask", "deep-cfr")
    assert asked["text"] == worst["preferred"]


def test_notes_stay_text(run, games):
    for words in ((), ("--move", 1)):
        assert "[bold]mine\\x1b[2J" in run("replay", games, *words).stdout


def test_a_forfeit_can_be_handed_back_to_its_bot(run, write):
    source = """
        class Bot:
            calls = 0
            async def __call__(self, view):
                self.calls += 1
                assert self.calls < 5, f"at {view.version}"
                return view.legal_actions()[0]
    """
    done = run("match", write("b.py", source), "random", "--games", 1, "--records", "g")
    assert "game 1, move 9: b.py raised AssertionError: at 8 (b.py:6)" in done.stderr
    assert view_before(load_record("g"), 9).version == 8
    with pytest.raises(AssertionError, match="at 8"):
        run("replay", "g", "--ask", "b.py")


def test_replay_follows_the_keys_in_a_terminal(games):
    ours, theirs = pty.openpty()
    replay = subprocess.Popen(
        [sys.executable, "-m", "lost_cities", "replay", games],
        stdin=theirs,
        stdout=theirs,
        env={**os.environ, "TERM": "xterm"},
    )
    try:
        for shown, keys in ((b"Next: 1.", b"\x1b[B\x1b[C"), (b"Next: 12.", b"G"), (b"beat", b"q")):
            screen = b""
            while shown not in screen:
                screen += os.read(ours, 9999)
            os.write(ours, keys)
        assert replay.wait(60) == 0
    finally:
        replay.kill()
        os.close(ours)
        os.close(theirs)
