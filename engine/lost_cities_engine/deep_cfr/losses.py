"""What each network is fitted to. Every function gives one loss per sample."""

import torch
from torch import Tensor

from lost_cities_engine.deep_cfr import networks
from lost_cities_engine.deep_cfr.networks import Network
from lost_cities_engine.deep_cfr.regrets import match_regrets
from lost_cities_engine.deep_cfr.samples import Samples
from lost_cities_engine.game.rules import Rules

LEASH = 0.03  # the price, in stakes, of a nat of distance from the policy that played


def critic_loss(critic: Network, batch: Samples) -> Tensor:
    """Value, advantage and luck should add up to the return."""
    outputs = critic(batch.rows)
    advantages = networks.advantages(batch.rules, outputs, batch.cells, batch.policy)
    expected = networks.value(outputs)[:, None] + advantages.gather(1, batch.actions[:, None])
    luck = networks.luck(batch.rules, outputs, batch.rows, batch.cards)
    return (expected + luck - batch.returns).square().mean(1)


def regret_loss(actor: Network, batch: Samples, mass: float) -> Tensor:
    """The advantage network holds the positive cumulative regrets, divided by their sum."""
    regrets = batch.advantages.scatter_add(1, batch.actions[:, None], batch.residuals[:, None])
    regrets -= (regrets * batch.policy).sum(1, keepdim=True)
    policy, instant, cells = (t.numpy(force=True) for t in (batch.policy, regrets, batch.cells))
    target = torch.from_numpy(match_regrets(policy, instant, cells, mass)).to(regrets.device)
    return imitation_loss(actor, batch.rules, batch.rows, batch.cells, target)


def imitation_loss(
    network: Network, rules: Rules, rows: Tensor, cells: Tensor, target: Tensor
) -> Tensor:
    return -(target * networks.log_policy(rules, network(rows), cells)).sum(1)


def polish_loss(actor: Network, batch: Samples, temperature: float) -> Tensor:
    """A policy gradient with a bonus for entropy. The critic speaks for every action, and the
    return corrects it on the one that was taken."""
    log_odds = networks.log_policy(batch.rules, actor(batch.rows), batch.cells)
    log_old = batch.policy.clamp(min=1e-20).log()
    taken = batch.actions[:, None]
    ratio = (log_odds - log_old).gather(1, taken)[:, 0].clamp(max=1).exp() * batch.ratios
    cost = temperature * log_odds + LEASH * (log_odds - log_old) - batch.advantages
    odds = log_odds.clamp(min=-40).exp() * (batch.cells >= 0)
    return (odds * cost).sum(1) - ratio * batch.residuals
