import shutil
from pathlib import Path

import pytest

from lost_cities import GameState, Rules
from lost_cities.sdk.players import load_player
from lost_cities_engine import InputError
from lost_cities_engine.policy.file import SHIPPED

VIEW = GameState.deal(Rules(), 0).view(0)


def answer(spec, seed=None):
    return load_player(spec, seed).new_bot()(VIEW)


@pytest.mark.parametrize(
    "source",
    [
        "def other(view): return 1\ndef bot(view): return 3",
        "from lost_cities import Bot\ndef choose(view): return 3\ndef helper(a, b): ...",
        "class Bot:\n  def __call__(self, view): return 3",
        "from dataclasses import dataclass\n@dataclass\nclass Mine:\n  n: 'int' = 3\n"
        "  def __call__(self, view): return self.n",
        "\ufeffbot = lambda view: 3\r\nif __name__ == '__main__': 1 / 0\r\n",
    ],
)
def test_a_python_files_bot_is_found(write, source):
    assert answer(write("my bot.py", source)) == 3


def test_a_name_picks_among_bots(write):
    write("two.py", "def a(view): return 1\ndef b(view): return 3")
    assert (answer("two.py:a"), answer("two.py:b")) == (1, 3)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "no function or class named `bot`"),
        ("def a(view): ...\ndef b(view): ...", "defines a, b; name one of them `bot`"),
        ("def bot(): ...", "must be a function of one View"),
        ("class Bot: ...", "has __call__"),
        ("\ndef bot(:", r"SyntaxError.*\(b.py:2\)"),
        ("\nimport not_installed", r"No module named 'not_installed' \(b.py:2\)"),
        ("raise SystemExit(2)", "raised SystemExit"),
        ("\0", "null bytes"),
    ],
)
def test_a_bad_python_file_is_explained(write, source, cause):
    with pytest.raises(InputError, match=cause):
        load_player(write("lost_cities/b.py", source))


def test_two_versions_keep_their_own_neighbours(write):
    for version in (1, 3):
        write(f"v{version}/tuning.py", f"ACTION = {version}")
        write(f"v{version}/bot.py", "import tuning\ndef bot(view): return tuning.ACTION")
    players = [load_player(f"v{version}/bot.py") for version in (1, 3, 1)]
    assert [player.new_bot()(VIEW) for player in players] == [1, 3, 1]


def test_a_seed_reaches_the_global_generators(write):
    write("r.py", "import random, numpy\nbot = lambda _: (random.random(), numpy.random.rand())")
    assert answer("r.py", 1) == answer("r.py", 1)
    assert set(answer("r.py", 1)).isdisjoint(answer("r.py", 2))


def test_a_policy_file_is_known_by_its_contents():
    shutil.copy(SHIPPED, "trained")
    assert answer("trained") == answer("deep-cfr")
    assert load_player("trained").name == "trained"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("heuristc", "not a file, a command or a built-in .*heuristic"),
        ("missing.py", "not a file"),
        ("", "not a file"),
        ("node 'bot.js", "no closing quotation"),
        ("bot.js", '"node bot.js"'),
        ("cut.safetensors", "corrupt"),
    ],
)
def test_a_bad_spec_is_explained(spec, cause):
    Path("bot.js").touch()
    Path("cut.safetensors").write_bytes(SHIPPED.read_bytes()[:999])
    with pytest.raises(InputError, match=cause):
        load_player(spec)
