"""Play a stretch of self-play, and work out what each decision was worth."""

import torch
from torch import Tensor

from lost_cities_engine.deep_cfr import networks
from lost_cities_engine.deep_cfr.networks import Network
from lost_cities_engine.deep_cfr.regrets import trace_back
from lost_cities_engine.deep_cfr.samples import Samples
from lost_cities_engine.deep_cfr.traversal import Traversal

GREEDY = 1e4  # outputs scaled by this leave only the likeliest action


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
        """The samples share their memory with the next call's."""
        verdicts, values, swapped = self._play(actor, critic, exploration, refund)
        rules, rows = self.traversal.rules, self._rows.flatten(1, 2)
        steps = self.traversal.record()
        record = {
            key: torch.from_numpy(a).to(rows.device).flatten(0, 1) for key, a in steps.items()
        }
        rewards, signs, cards = record.pop("rewards"), record.pop("signs"), record["cards"]

        # What followed each decision, twice: after a deck draw, with each of the two cards.
        real = values[1:].flatten()
        after = torch.stack([real, swapped.flatten().where(cards[:, 1] >= 0, real)], 1)
        outcomes = rewards[:, None] + signs[:, None] * after

        # The critic's errors. Its luck has mean zero, so taking that out only removes noise.
        advantages = networks.advantages(rules, verdicts, record["cells"], record["policy"])
        expected = values[:-1].flatten() + advantages.gather(1, record["actions"][:, None])[:, 0]
        errors = (outcomes - networks.luck(rules, verdicts, rows, cards)).mean(1) - expected

        traced = trace_back(
            errors.view_as(swapped).numpy(force=True), steps["signs"], steps["ratios"], trace
        )
        residuals = torch.from_numpy(traced).to(rows.device).flatten()
        returns = outcomes + (residuals - errors)[:, None]
        return Samples(
            rules, rows, returns=returns, advantages=advantages, residuals=residuals, **record
        )

    def _play(
        self, actor: Network, critic: Network, exploration: float, refund: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The critic's outputs for every decision; then, by step and game, its values of the
        positions, the last included, and of those that the deck swaps led to."""
        traversal = self.traversal
        traversal.restart_record()
        verdicts = []
        swapped = torch.zeros(traversal.n_steps, traversal.n_games, device=self._rows.device)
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
        values = [networks.value(verdict) for verdict in (*verdicts, critic(self._present()))]
        return torch.cat(verdicts, 1), torch.stack(values), swapped

    def _traversing(self) -> Tensor:
        return torch.tensor(self.traversal.traversing, device=self._rows.device)

    def _present(self) -> Tensor:
        return self._flagged(torch.from_numpy(self.traversal.features), self._traversing())

    def _flagged(self, features: Tensor, traversing: Tensor) -> Tensor:
        rows = features.to(self._rows.device, self._rows.dtype)
        if self._rival is not None:  # the seats play differently, so the critic must know which
            rows[..., -1] = traversing
        return rows
