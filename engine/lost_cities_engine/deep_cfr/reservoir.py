"""The memory that the strategy network is fitted from."""

import torch
from torch import Tensor, nn

from lost_cities_engine.deep_cfr.samples import Samples
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.policy.features import policy_inputs


class Reservoir(nn.Module):
    """Past decisions under one rule set. Iteration t's share is in proportion to t: Linear CFR."""

    rows: Tensor
    cells: Tensor
    policy: Tensor
    iterations: Tensor

    def __init__(self, rules: Rules, size: int) -> None:
        super().__init__()
        self.rules = rules
        shape = (rules.n_colors, size, policy_inputs(rules.n_ranks))
        self.register_buffer("rows", torch.zeros(shape, dtype=torch.bfloat16))
        self.register_buffer("cells", torch.zeros(size, rules.n_actions, dtype=torch.int16))
        self.register_buffer("policy", torch.zeros(size, rules.n_actions))
        self.register_buffer("iterations", torch.tensor(0))

    def add(self, samples: Samples, rng: torch.Generator) -> None:
        """Only the seats that do not explore reach a position as often as the policy does."""
        faithful = (~samples.traversing).nonzero()[:, 0]
        if len(faithful) == 0:
            return
        self.iterations += 1
        lots = torch.rand(len(self.cells), generator=rng)
        slots = (lots < 2 / (int(self.iterations) + 1)).nonzero()[:, 0].to(faithful.device)
        picked = faithful[torch.randint(len(faithful), slots.shape, generator=rng)]
        self.rows[:, slots] = samples.rows[:, picked, : self.rows.shape[2]].bfloat16()
        self.cells[slots], self.policy[slots] = samples.cells[picked], samples.policy[picked]

    def draw(self, count: int, rng: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """Rows, cells and policies."""
        index = torch.randint(len(self.cells), (count,), generator=rng).to(self.cells.device)
        return self.rows.index_select(1, index), self.cells[index], self.policy[index]
