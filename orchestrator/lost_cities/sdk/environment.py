"""Lost Cities as a PettingZoo AEC environment. It needs the `pettingzoo` extra."""

from typing import Any, ClassVar, Literal

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from lost_cities_engine import PRESETS, GameState, InputError, Rules, View
from lost_cities_engine.agents.planes import action_mask, observation, observation_size
from lost_cities_engine.game.text import position_text

_SEATS = {"player_0": 0, "player_1": 1}
_AGENTS = tuple(_SEATS)


class LostCitiesEnv(AECEnv):  # type: ignore[misc]
    """An agent acts twice running, to lay and to draw. The stall rule makes every game end.

    The only reward comes at the end: +1, 0 or -1 for "win", or the points for "margin".
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "lost_cities_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: Rules = PRESETS["classic"],
        reward: Literal["win", "margin"] = "win",
        render_mode: Literal["ansi", "human"] | None = None,
    ) -> None:
        super().__init__()
        if reward not in ("win", "margin"):
            raise InputError(f'reward is "win" or "margin", not {reward!r}')
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f'render_mode is "ansi", "human" or None, not {render_mode!r}')
        self.rules, self.render_mode, self._reward = rules, render_mode, reward
        self.possible_agents = list(_AGENTS)
        self.action_spaces = {agent: spaces.Discrete(rules.n_actions) for agent in _AGENTS}
        self.observation_spaces = {agent: _observation_space(rules) for agent in _AGENTS}
        self._deals = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._deals = np.random.default_rng(seed)
        deal = self._deals.bit_generator.random_raw()
        self._game = GameState.deal(self.rules, deal, stall_rule=True)
        self.agents, self.agent_selection = list(_AGENTS), _AGENTS[0]
        self.rewards = dict.fromkeys(_AGENTS, 0)
        self._cumulative_rewards = dict.fromkeys(_AGENTS, 0)
        self.terminations = dict.fromkeys(_AGENTS, self._game.terminal)
        self.truncations = dict.fromkeys(_AGENTS, False)
        self.infos: dict[str, dict[str, int]] = {agent: {} for agent in _AGENTS}

    def step(self, action: Any) -> None:
        """An action that the mask rules out raises IllegalActionError and changes nothing."""
        game = self._game
        if game.terminal or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        game.push(action)
        self.agent_selection = _AGENTS[game.current_player]
        if game.terminal:
            for agent, seat in _SEATS.items():
                margin = game.score(seat) - game.score(1 - seat)
                self.rewards[agent] = margin if self._reward == "margin" else int(np.sign(margin))
                self.terminations[agent] = True
                self.infos[agent] = {"score": game.score(seat), "margin": margin}
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Any]:
        view = self.view(agent)
        return {"observation": observation(view), "action_mask": action_mask(view)}

    def view(self, agent: str) -> View:
        """What a bot takes, so that any bot or built-in can be an opponent."""
        return self._game.view(_SEATS[agent])

    def render(self) -> str | None:
        text = position_text(self._game.view(self._game.current_player), with_rules=False)
        if self.render_mode == "human":
            print(text, end="\n\n")
        return text if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to release."""


def _observation_space(rules: Rules) -> spaces.Dict:
    return spaces.Dict(
        observation=spaces.Box(0, 3 * rules.n_cards, (observation_size(rules),), np.int16),
        action_mask=spaces.Box(0, 1, (rules.n_actions,), np.int8),
    )


env = LostCitiesEnv  # the name that PettingZoo's own environments use
