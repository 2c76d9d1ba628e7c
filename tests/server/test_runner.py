import asyncio
import threading
from contextlib import aclosing

import pytest

from lost_cities import Noted
from lost_cities.sdk.connection import ServerError
from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities.sdk.runner import Runner
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.game.result import Reason
from tests.support.servers import cli, unique
from tests.support.waiting import PATIENCE


def first_legal(view):
    return view.legal_actions()[0]


@pytest.fixture
def play(server, dial):
    """Run a player against `random`, and give what it heard and its own copy of the records."""

    async def play(player, games, on=server, **options):
        name = unique("runner")
        client, heard = dial(on, on.issue(name)), []
        match = await client.match(name, "random", games, move_seconds=PATIENCE)
        async with aclosing(Runner(player, client.token, on.address, **options).results()) as ends:
            while len(heard) < games:
                heard.append(await anext(ends))
        return heard, await client.finished(match)

    return play


async def test_an_agent_plays_in_batches(play):
    heard, records = await play(built_in("heuristic"), 40, max_games=16)
    assert {game.game_id: game.result for game in heard} == {r.game_id: r.result for r in records}
    assert sum(game.result.points(game.seat) for game in heard) > 30


async def test_a_class_gets_an_instance_a_game_and_may_be_async(play):
    class Counting:
        decisions = 0

        async def __call__(self, view):
            await asyncio.sleep(0)
            self.decisions += 1
            return Noted(first_legal(view), str(self.decisions))

    _, records = await play(PythonPlayer(Counting), 4, max_games=4)
    for record in records:
        counted = "\n".join(record.notes.values()).split()
        assert counted == [str(n + 1) for n in range(len(counted))]
        assert len(counted) > 20


async def test_a_slow_game_does_not_hold_up_the_others(play):
    other_game_ended = threading.Event()

    def bot(view):
        if view.seat == 0:
            assert other_game_ended.wait(PATIENCE)
        elif view.deck_size < 4:
            other_game_ended.set()
        return first_legal(view)

    heard, _ = await play(PythonPlayer(bot), 2, max_games=2)
    assert [game.result.reason for game in heard] == [Reason.COMPLETED] * 2


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: {}["api key"], "KeyError: 'api key'"),
        (lambda: 99, "action 99"),
        (exit, "SystemExit"),
    ],
)
async def test_a_fault_forfeits_one_game_and_its_cause_stays_private(play, fault, cause):
    lines = []
    player = PythonPlayer(lambda view: first_legal(view) if view.seat else fault())
    _, (lost, played) = await play(player, 2, report=lines.append)
    assert (lost.result.winner, lost.result.reason) == (1, Reason.CRASHED)
    assert cause in lost.notes[0]
    assert cause not in lost.result.detail
    assert any(lost.game_id in line and "move 1" in line and cause in line for line in lines)
    assert not played.result.forfeited


async def test_it_plays_through_a_restart_without_being_asked_twice(play, own_server):
    asked = []

    def bot(view):
        asked.append(view)
        if len(asked) == 30:
            own_server.kill()
            own_server.start()
        return first_legal(view)

    heard, _ = await play(PythonPlayer(bot), 3, on=own_server, max_games=2)
    assert [game.result.reason for game in heard] == [Reason.COMPLETED] * 3
    assert len(set(asked)) == len(asked)


async def test_it_plays_on_when_a_restore_takes_the_game_back(play, own_server, tmp_path):
    asked = []

    def bot(view):
        asked.append(view.version)
        if len(asked) == 5:
            cli("backup", tmp_path / "backup", "--data-dir", own_server.folder)
        elif len(asked) == 15:
            own_server.kill()
            own_server.folder = tmp_path / "restored"
            cli("restore", tmp_path / "backup", "--data-dir", own_server.folder)
            own_server.start()
        return first_legal(view)

    (heard,), _ = await play(PythonPlayer(bot), 1, on=own_server)
    assert heard.result.reason is Reason.COMPLETED
    assert asked != sorted(asked)


async def test_a_wrong_token_ends_it(server):
    with pytest.raises(ServerError, match="token is unknown"):
        await anext(Runner(built_in("random"), "wrong", server.address).results())
