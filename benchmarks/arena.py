"""Local play: the game loop, the bridge, PettingZoo, luck adjustment, `compare` and start-up."""

import random
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.figure import Figure, per_cpu_second
from lost_cities.sdk.environment import env
from lost_cities.sdk.players import load_player
from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities_engine import PRESETS, Rules, View
from lost_cities_engine.agents.bot import Player
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.arena.luck import game_luck
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.arena.sequential import SequentialTest, Verdict
from lost_cities_engine.policy.file import shipped

NODE_BOT = shlex.join(["node", str(Path(__file__).parents[1] / "examples" / "bridge_bot.js")])


def trivial(view: View) -> int:
    return view.legal_actions()[0]


def decisions(player: Player, games: int) -> int:
    """Play `random`, and count the player's own decisions."""
    played = list(play_games(player, built_in("random"), Rules(), games))
    assert not any(game.result.forfeited for game in played)
    return sum(game.state.version for game in played) // 2


def heuristic_games() -> int:
    agent = built_in("heuristic")
    return sum(1 for _ in play_games(agent, agent, Rules(), 1024))


def bridge_rate() -> float:
    with closing(load_player(NODE_BOT)) as player:
        decisions(player, 20)
        start = time.perf_counter()
        return decisions(player, 300) / (time.perf_counter() - start)


def environment_steps() -> int:
    game, steps = env(), 0
    for _ in range(50):
        game.reset()
        for _agent in game.agent_iter():
            seen, _, over, _, _ = game.last()
            game.step(None if over else seen["action_mask"].argmax())
            steps += 1
    return steps


def luck(label: str, count: int) -> Iterator[Figure]:
    agent = built_in("deep-cfr")
    games = list(play_games(agent, agent, PRESETS[label], count, paired=False))
    start = time.process_time()
    adjusted = [g.result.margin(0) - game_luck(shipped().critic, g.state, 0) for g in games]
    milliseconds = 1e3 * (time.process_time() - start) / count
    saving = statistics.variance(g.result.margin(0) for g in games) / statistics.variance(adjusted)
    least, most = (10, 15) if label == "classic" else (None, None)
    yield Figure(f"Luck adjustment, deep-cfr with itself, {label}", saving, "x fewer games", least)
    yield Figure(f"Luck adjustment's cost, {label}", milliseconds, "ms a game", most=most)


def false_verdicts(runs: int = 1000, pairs: int = 2000) -> float:
    """The share of A/A comparisons that name a winner, on margins resampled from real games."""
    games = play_games(built_in("random"), built_in("random"), Rules(), 20_000)
    margins = [game.result.margin(game.seat) for game in games]
    means = [(one + other) / 2 for one, other in zip(margins[::2], margins[1::2], strict=True)]
    means += [-mean for mean in means]
    wrong = 0
    for _ in range(runs):
        test = SequentialTest(alpha=0.05)
        for mean in random.choices(means, k=pairs):
            test.add(mean)
            if test.verdict is not Verdict.UNDECIDED:
                wrong += 1
                break
    return wrong / runs


def seconds_to_run(*words: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "lost_cities", *words], check=True, capture_output=True
        )
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(5))


def run() -> Iterator[Figure]:
    cost = 1e6 / per_cpu_second(partial(decisions, PythonPlayer(trivial), 500))
    yield Figure("A trivial bot's decision, with `random`'s and all else", cost, "µs", most=5)
    yield Figure("heuristic with itself", per_cpu_second(heuristic_games), "games/s")
    yield Figure("A Node bot through the bridge", bridge_rate(), "decisions/s", least=5_000)
    yield Figure("PettingZoo, with observations", per_cpu_second(environment_steps), "steps/s")
    yield from luck("classic", 2000)
    yield from luck("six-colors", 600)
    yield Figure("False verdicts in A/A comparisons", 100 * false_verdicts(), "%", most=5)
    yield Figure("lost-cities --help", seconds_to_run("--help"), "s", most=0.3)
    yield Figure(
        "lost-cities match, 200 games", seconds_to_run("match", "heuristic", "random"), "s"
    )
