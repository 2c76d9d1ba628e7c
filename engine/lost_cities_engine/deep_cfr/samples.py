"""Decisions to learn from, and how they are dealt into batches."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from lost_cities_engine.game.rules import Rules

LEAST_PRIORITY = 0.25
PRIORITY_PER_SURPRISE = 3.0


@dataclass
class Samples:
    """`rows` is by colour and then sample, the rest by sample. See also `Traversal.record`."""

    rules: Rules
    rows: Tensor
    cells: Tensor
    policy: Tensor
    actions: Tensor
    cards: Tensor
    ratios: Tensor
    traversing: Tensor
    learning: Tensor
    returns: Tensor  # the margin still to come, after each of the two cards
    advantages: Tensor  # of every action, by the critic
    residuals: Tensor  # what the return adds to the critic's view of the action taken

    def take(self, index: Tensor) -> "Samples":
        fields = {
            name: tensor.index_select(1 if name == "rows" else 0, index)
            for name, tensor in vars(self).items()
            if name != "rules"
        }
        return Samples(self.rules, **fields)

    def batches(
        self, count: int, size: int, rng: torch.Generator
    ) -> Iterator[tuple["Samples", Tensor]]:
        """Priority sampling: most decisions are foregone and teach little, so the surprising
        ones are preferred, and weights undo the preference."""
        surprise = 1 - self.policy.gather(1, self.actions[:, None])[:, 0]
        priority = (LEAST_PRIORITY + PRIORITY_PER_SURPRISE * surprise).clamp(max=1)
        lots = torch.rand(len(priority), generator=rng).to(priority.device)
        keys, kept = (priority / (1 - lots)).topk(count * size + 1)
        for index in torch.randperm(count * size, generator=rng).view(count, size):
            weights = (keys[-1] / priority[kept[index]]).clamp(min=1)
            yield self.take(kept[index]), weights * (count / len(priority))
