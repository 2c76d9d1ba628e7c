"""Play a stretch of self-play, and work out each decision's regrets."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from lost_cities_engine.deep_cfr import networks
from lost_cities_engine.deep_cfr.networks import Network
from lost_cities_engine.deep_cfr.regrets import trace_back
from lost_cities_engine.deep_cfr.traversal import Traversal
from lost_cities_engine.game.rules import Rules

GREEDY = 1e4  # outputs scaled by this leave only the likeliest action
FLOOR, SLOPE = 0.25, 3.0


@dataclass
class Samples:
    """Decisions to learn from. `rows` is by colour and then sample, the rest by sample."""

    rules: Rules
    rows: Tensor
    cells: Tensor
    policy: Tensor
    actions: Tensor
    cards: Tensor
    traversing: Tensor
    returns: Tensor  # the margin still to come, after each of the two cards
    advantages: Tensor  # of every action, by the critic
    residuals: Tensor  # what the return adds to the critic's view of the action taken
    ratios: Tensor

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
        priority = (FLOOR + SLOPE * surprise).clamp(max=1)
        lots = torch.rand(len(priority), generator=rng).to(priority.device)
        keys, kept = (priority / (1 - lots)).topk(count * size + 1)
        for index in torch.randperm(count * size, generator=rng).view(count, size):
            weights = (keys[-1] / priority[kept[index]]).clamp(min=1)
            yield self.take(kept[index]), weights * (count / len(priority))


class Collector:
    """Runs one rule set's games. With a `rival`, only the traversers follow the policy."""

    def __init__(
        self, traversal: Traversal, device: torch.device, rival: Network | None = None
    ) -> None:
        self.traversal, self._rival = traversal, rival
        colors, games, columns = traversal.features.shape
        kind = networks.fastest_type(device)
        self._rows = torch.empty(
            colors, traversal.n_steps, games, columns, dtype=kind, device=device
        )

    @torch.no_grad()
    def collect(
        self, actor: Network, critic: Network, exploration: float, trace: float, refund: float
    ) -> Samples:
        traversal, rules, device = self.traversal, self.traversal.rules, self._rows.device
        traversal.restart_record()
        verdicts, swapped = [], {}
        for step in range(traversal.n_steps):
            drawing, traversing = traversal.drawing, self._traversing()
            self._rows[:, step] = rows = self._present()
            outputs = actor(rows)
            if self._rival is not None:
                outputs = outputs.where(traversing[:, None], self._rival(rows) * GREEDY)
            verdicts.append(critic(rows))
            traversal.advance(outputs.numpy(force=True), exploration, refund)
            if drawing:
                others = self._flagged(torch.from_numpy(traversal.swapped), ~traversing)
                swapped[step] = networks.value(critic(others))
        values = torch.stack(
            [*map(networks.value, verdicts), networks.value(critic(self._present()))]
        )
        record = {name: torch.from_numpy(a).to(device) for name, a in traversal.record().items()}

        # What followed each decision: for a deck draw, with the real card and with the other.
        after = values[1:, :, None].repeat(1, 1, 2)
        for step, other in swapped.items():
            after[step, :, 1] = other.where(record["cards"][step, :, 1] >= 0, values[step + 1])
        outcomes = record["rewards"][..., None] + record["signs"][..., None] * after

        flat = {name: tensor.flatten(0, 1) for name, tensor in record.items()}
        rows, verdict = self._rows.flatten(1, 2), torch.cat(verdicts, 1)
        policy, taken = flat["policy"], flat["actions"][:, None]
        advantages = networks.advantages(rules, verdict, flat["cells"], policy)
        expected = values[:-1].flatten() + advantages.gather(1, taken)[:, 0]
        fair = outcomes.flatten(0, 1) - networks.luck(rules, verdict, rows, flat["cards"])
        errors = fair.mean(1) - expected
        by_step = (errors.view_as(record["signs"]), record["signs"], record["ratios"])
        traced = trace_back(*(tensor.numpy(force=True) for tensor in by_step), trace)
        residuals = torch.from_numpy(traced).to(device).flatten()
        return Samples(
            rules,
            rows,
            flat["cells"],
            policy,
            flat["actions"],
            flat["cards"],
            flat["traversing"],
            returns=outcomes.flatten(0, 1) + (residuals - errors)[:, None],
            advantages=advantages,
            residuals=residuals,
            ratios=flat["ratios"],
        )

    def _traversing(self) -> Tensor:
        return torch.tensor(self.traversal.traversing, device=self._rows.device)

    def _present(self) -> Tensor:
        return self._flagged(torch.from_numpy(self.traversal.features), self._traversing())

    def _flagged(self, features: Tensor, traversing: Tensor) -> Tensor:
        rows = features.to(self._rows.device, self._rows.dtype)
        if self._rival is not None:  # the seats play differently, so the critic must know which
            rows[..., -1] = traversing
        return rows
