"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each matrix's gradients."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
MEMORY = 0.99
WEIGHT_DECAY = 0.02
STEPS_PER_LOOK = 2
STEPS_PER_BASIS = 40


class Soap(nn.Module):
    """A module, so that its state is saved and moved as a network's is. `pace` scales rates."""

    steps: Tensor

    def __init__(self, weights: Iterable[Tensor], pace: float = 1.0) -> None:
        super().__init__()
        self.weights, self._pace = list(weights), pace
        self.moments = nn.ModuleList(_Moments(weight.shape) for weight in self.weights)
        self.register_buffer("steps", torch.tensor(0))

    @torch.no_grad()
    def step(self, gradients: Iterable[Tensor], rate: float) -> None:
        self.steps += 1
        step = int(self.steps)
        rate *= self._pace * (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step) * min(1, step / 30)
        for weight, gradient, moments in zip(self.weights, gradients, self.moments, strict=True):
            weight.mul_(1 - rate * WEIGHT_DECAY).sub_(moments(gradient, step), alpha=rate)


class _Moments(nn.Module):
    """Of a matrix or a stack of them. `mean` and `square` are kept in the rotated basis."""

    mean: Tensor
    square: Tensor
    left: Tensor
    right: Tensor
    left_basis: Tensor
    right_basis: Tensor

    def __init__(self, shape: torch.Size) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("square", torch.zeros(shape))
        for side, size in (("left", shape[-2]), ("right", shape[-1])):
            self.register_buffer(side, torch.zeros(*shape[:-2], size, size))
            self.register_buffer(f"{side}_basis", torch.eye(size).repeat(*shape[:-2], 1, 1))

    def forward(self, gradient: Tensor, step: int) -> Tensor:
        rotated = self.left_basis.mT @ gradient @ self.right_basis
        self.mean.lerp_(rotated, 1 - MOMENTUM)
        self.square.lerp_(rotated.square_(), 1 - MEMORY)
        update = self._unrotate(self.mean / self.square.add(1e-20).sqrt_())
        if step % STEPS_PER_LOOK == 0:
            self.left.lerp_(gradient @ gradient.mT, 1 - MEMORY)
            self.right.lerp_(gradient.mT @ gradient, 1 - MEMORY)
        if step % STEPS_PER_BASIS == 0 or step in (4, 12):
            left, right = _eigenvectors(self.left), _eigenvectors(self.right)
            turn_left, turn_right = left.mT @ self.left_basis, self.right_basis.mT @ right
            self.mean.copy_(turn_left @ self.mean @ turn_right)
            self.square.copy_(turn_left.square() @ self.square @ turn_right.square())
            self.left_basis.copy_(left)
            self.right_basis.copy_(right)
        return update

    def _unrotate(self, rotated: Tensor) -> Tensor:
        return self.left_basis @ rotated @ self.right_basis.mT


def _eigenvectors(covariance: Tensor) -> Tensor:
    # The ridge keeps the solver steady where units are dead and whole rows are zero.
    scaled = covariance / covariance.amax((-2, -1), keepdim=True).clamp(min=1e-30)
    scaled.diagonal(0, -2, -1).add_(1e-7)
    vectors: Tensor = torch.linalg.eigh(scaled).eigenvectors
    return vectors
