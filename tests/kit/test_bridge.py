import json
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from lost_cities import GameState, Rules
from lost_cities.sdk.bridge import encode_position
from lost_cities.sdk.players import load_player
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.arena.faults import BotError
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.game.result import Reason
from tests.support.rule_sets import finished_game
from tests.support.waiting import running, wait_until

VIEW = GameState.deal(Rules(), 0).view(0)
SCRIPT = """
import json, os, subprocess, sys, time
def note_pid(pid=os.getpid()):
    with open("pids", "a") as file:
        print(pid, file=file)
note_pid()
for line in sys.stdin:
    position = json.loads(line)
    answer = {{"action": position["actions"][0]["id"]}}
    answer["note"] = os.environ.get("LOST_CITIES_BOT_SEED")
    if {when}:
        {fault}
    print(json.dumps(answer), flush=True)
"""


@pytest.fixture
def command(write):
    def command(fault="pass", when="position['game'] == 2"):
        script = write("child.py", SCRIPT.format(fault=fault, when=when))
        return shlex.join([sys.executable, "-S", script])

    return command


def pids():
    return list(map(int, Path("pids").read_text().split())) if Path("pids").exists() else []


def test_one_child_plays_a_whole_match_and_leaves_notes(command):
    with closing(load_player(command(), seed=7)) as player:
        games = list(play_games(player, built_in("random", 0), Rules(), 6, seed=0))
    assert not any(game.result.forfeited for game in games)
    assert games[0].notes[0] == "7"
    assert [running(pid) for pid in pids()] == [False]


@pytest.mark.parametrize(
    ("fault", "reason", "cause"),
    [
        ("raise KeyError('oops')", Reason.CRASHED, "exited with code 1 before answering; its std"),
        ("sys.exit('no model')", Reason.CRASHED, "no model"),
        ("os.kill(os.getpid(), 9)", Reason.CRASHED, "was killed"),
        ("print('thinking...')", Reason.ILLEGAL_MOVES, "printed 'thinking..."),
        ("os.write(1, b'\\xff\\n')", Reason.ILLEGAL_MOVES, "printed"),
        ("answer['action'] = 99", Reason.ILLEGAL_MOVES, "action 99 is not legal"),
        ("answer['action'] = '1'", Reason.ILLEGAL_MOVES, 'in place of {"action": ID}'),
        ("while True: print(end='x' * 9999)", Reason.ILLEGAL_MOVES, "a line of over 1 MB"),
        ("time.sleep(999)", Reason.TIMEOUT, "did not answer within 3 s"),
    ],
)
def test_a_fault_costs_one_game(command, fault, reason, cause):
    with closing(load_player(command(fault))) as player:
        games = list(play_games(player, built_in("random", 0), Rules(), 4, seed=0, move_time=3))
        wait_until(lambda: not running(pids()[0]))
    assert [game.result.forfeited for game in games] == [False, True, False, False]
    assert games[1].result.reason is reason
    assert games[1].result.detail.startswith("game 2, move 3: ")
    assert cause in games[1].result.detail


def test_much_stderr_is_passed_on_and_blocks_nothing(command, capsys):
    with closing(load_player(command("sys.stderr.write('log ' * 99_999)", "True"))) as player:
        assert player.new_bot()(VIEW).action == 0
    assert "log log" in capsys.readouterr().err


def test_a_stuck_game_holds_up_no_other_and_close_ends_it_all(command):
    fault = "note_pid(subprocess.Popen(['sleep', '999']).pid); time.sleep(999)"
    player = load_player(command(fault, "position['game'] == 1"))
    with ThreadPoolExecutor(9) as threads, closing(player):
        stuck = threads.submit(player.new_bot(), VIEW)
        wait_until(lambda: len(pids()) == 2)
        views = [finished_game(Rules(), 1).at(n).view(n // 2 % 2) for n in range(100)]
        answers = threads.map(lambda view: player.new_bot()(view).action, views)
        assert list(answers) == [view.legal_actions()[0] for view in views]
        assert not stuck.done()
    with pytest.raises(BotError):
        stuck.result()
    wait_until(lambda: not any(map(running, pids())))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_match_leaves_no_child(command, number):
    bot = command("time.sleep(999)", "True")
    match = subprocess.Popen(
        [sys.executable, "-m", "lost_cities", "match", bot, "random", "--move-time", "900"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(pids)
    match.send_signal(number)
    assert b"Traceback" not in match.communicate(timeout=60)[1]
    assert not any(map(running, pids()))


def test_no_shell_reads_the_command():
    player = load_player("echo $HOME; touch made")
    with closing(player), pytest.raises(BotError, match=r"printed '\$HOME; touch made'"):
        player.new_bot()(VIEW)
    assert not Path("made").exists()


def test_a_position_names_nothing_hidden():
    view = finished_game(Rules(), 3).at(40).view(0)
    line = encode_position(view, 1)
    assert {encode_position(view.sample(seed).view(0), 1) for seed in range(5)} == {line}
    assert json.loads(line)["hand"] == [list(card) for card in view.hand]
