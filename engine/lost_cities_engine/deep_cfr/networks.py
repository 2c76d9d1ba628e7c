"""The torch twin of policy/network.pyx, and how its outputs are read.

Rows are indexed by colour, then position, so that pooling adds whole slabs.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lost_cities_engine.deep_cfr.traversal import COLUMN_BITS
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.policy import features
from lost_cities_engine.policy.file import Weights
from lost_cities_engine.policy.network import POOLING, weight_shapes


class Network(nn.Module):
    """Keeps float32 weights, and computes in the type of its input."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.weights = nn.ParameterDict({name: torch.tensor(w) for name, w in weights.items()})

    def forward(self, rows: Tensor) -> Tensor:
        weights = {name: weight.to(rows.dtype) for name, weight in self.weights.items()}
        first = weights["input"]
        # A policy reads only the leading columns of a critic's rows.
        hidden = (rows.flatten(0, 1)[:, : len(first)] @ first).relu_()
        for (own, pool, spread), (pool_bias, spread_bias) in zip(
            weights["blocks"], weights["biases"], strict=True
        ):
            summary = torch.addmm(pool_bias, _pool(hidden, len(rows)), pool, alpha=POOLING).relu_()
            change = _spread(hidden @ own, torch.addmm(spread_bias, summary, spread))
            hidden = hidden + change.relu_()
        outputs = (hidden @ weights["output"]).float() + self.weights["output_bias"]
        return torch.unflatten(outputs, 0, rows.shape[:2])

    def export(self) -> dict[str, NDArray[np.float32]]:
        return {name: weight.numpy(force=True).copy() for name, weight in self.weights.items()}


def fresh_weights(rules: Rules, width: int, blocks: int, seed: int) -> tuple[Weights, Weights]:
    """A uniform policy, and a critic that expects nothing."""
    rng = np.random.default_rng(seed)

    def fresh(inputs: int, outputs: int) -> Weights:
        shapes = weight_shapes(inputs, outputs, width, blocks)
        spread = {"input": (2 / inputs) ** 0.5, "blocks": (0.5 / width) ** 0.5}
        return {
            name: rng.normal(0, spread.get(name, 0), shape).astype(np.float32)
            for name, shape in shapes.items()
        }

    ranks = rules.n_ranks
    return (
        fresh(features.policy_inputs(ranks), features.policy_outputs(ranks)),
        fresh(features.critic_inputs(ranks), features.critic_outputs(ranks)),
    )


def fastest_type(device: torch.device) -> torch.dtype:
    """bfloat16 is about three times as fast where the hardware has it, and slow elsewhere."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def by_action(rules: Rules, outputs: Tensor, cells: Tensor) -> Tensor:
    """Each action id's output. The deck's is 0, and an illegal action's means nothing."""
    scores = _pick(outputs, cells)
    scores[:, 2 * rules.hand_size] = 0
    return scores


def log_policy(rules: Rules, outputs: Tensor, cells: Tensor) -> Tensor:
    return by_action(rules, outputs, cells).masked_fill(cells < 0, -1e4).log_softmax(1)


def value(outputs: Tensor) -> Tensor:
    """The critic's estimate of the margin that the mover has still to gain, in stakes."""
    return outputs[..., -1].sum(0)


def advantages(rules: Rules, outputs: Tensor, cells: Tensor, policy: Tensor) -> Tensor:
    """What each action adds to the critic's value. The policy's own mix adds nothing."""
    scores = by_action(rules, outputs, cells)
    return scores - (scores * policy).sum(1, keepdim=True)


def luck(rules: Rules, outputs: Tensor, rows: Tensor, cards: Tensor) -> Tensor:
    """What drawing each card adds to the critic's value; exactly 0 on average over the deck."""
    first_input = features.policy_inputs(rules.n_ranks)
    deck = rows[..., first_input : first_input + rules.n_ranks + 1].float()
    worth = outputs[..., features.policy_outputs(rules.n_ranks) : -1]
    mean = (worth * deck).sum(0).sum(1) / deck.sum(0).sum(1).clamp(min=1)
    return (_pick(worth, cards) - mean[:, None]) * (cards >= 0)


def _pick(outputs: Tensor, cells: Tensor) -> Tensor:
    cells = cells.clamp(min=0)
    columns = (cells >> COLUMN_BITS) * outputs.shape[2] + (cells & (1 << COLUMN_BITS) - 1)
    return outputs.transpose(0, 1).flatten(1).gather(1, columns.long())


# In bfloat16, torch's own sum over the colours takes as long as a matrix product. These two
# functions add slabs instead; each is the other's derivative.
def _add_slabs(rows: Tensor, colors: int) -> Tensor:
    total, *others = rows.chunk(colors)
    total = total + others.pop() if others else total.clone()
    for slab in others:
        total += slab
    return total


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, colors: int) -> Tensor:
        ctx.colors = colors
        return _add_slabs(rows, colors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return torch.cat([gradients[0]] * ctx.colors), None


class _Spread(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, shared: Tensor) -> Tensor:
        ctx.colors = len(rows) // len(shared)
        ctx.mark_dirty(rows)
        rows.view(-1, *shared.shape).add_(shared)
        return rows

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        return gradients[0], _add_slabs(gradients[0], ctx.colors)


_pool: Any = _Pool.apply
_spread: Any = _Spread.apply
